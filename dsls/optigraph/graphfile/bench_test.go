package graphfile_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/optigraph/graphfile"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// BenchmarkRead reads and builds a random graph of a million nodes and 16 million edges, from memory.
func BenchmarkRead(b *testing.B) {
	const nodes, edges = 1 << 20, 1 << 24
	for _, c := range []struct{ name, top, line string }{
		{"tabs", "# edges\n", "%[1]d\t%[2]d\n"},
		{"weights", "", "%d %d 0.%d\n"},
		{"texts", "source,target\n", "user%[1]d,user%[2]d\n"},
		{"market", fmt.Sprintln(market+"coordinate pattern general\n", nodes, nodes, edges), "%[1]d %[2]d\n"},
	} {
		b.Run(c.name, func(b *testing.B) {
			text, random := []byte(c.top), rand.New(rand.NewPCG(1, 2))
			for range edges {
				text = fmt.Appendf(text, c.line, 1+random.IntN(nodes), 1+random.IntN(nodes), random.IntN(100))
			}
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				testkit.Must(graphfile.Read(b.Context(), c.name, bytes.NewReader(text), options{}))
			}
		})
	}
}
