package serial_test

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/serial"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// A Tick takes 48 bytes in memory, of which 12 are padding in four places.
type Tick struct {
	Time   int64
	Side   uint8
	Venue  uint32
	Price  float64
	Flags  uint16
	Size   float32
	Traded bool
	Order  uint64
}

func ticks(n int) []Tick {
	r, xs := rand.New(rand.NewPCG(1, 1)), make([]Tick, n)
	for i := range xs {
		xs[i] = Tick{1.7e18 + int64(i)*1000, uint8(r.IntN(3)), r.Uint32N(5000), 100 * r.Float64(), uint16(r.Uint32()), r.Float32(), r.IntN(2) == 0, r.Uint64N(1 << 40)}
	}
	return xs
}

type Person struct {
	ID     uint64
	Name   string
	Email  string
	Age    uint8
	Active bool
	Scores []float32
	Tags   []string
}

func people(n int) []Person {
	r, xs := rand.New(rand.NewPCG(2, 2)), make([]Person, n)
	word := func(least, most int) string {
		return string(bytes.Repeat([]byte{'a' + byte(r.IntN(26))}, least+r.IntN(most-least+1)))
	}
	for i := range xs {
		p := Person{ID: r.Uint64N(1 << 40), Name: word(5, 20), Email: word(15, 30), Age: uint8(r.IntN(90)), Active: r.IntN(2) == 0}
		for range r.IntN(9) {
			p.Scores = append(p.Scores, r.Float32())
		}
		for range r.IntN(4) {
			p.Tags = append(p.Tags, word(3, 10))
		}
		xs[i] = p
	}
	return xs
}

// A Linked goes through a shadow.
type Linked struct {
	ID     uint64
	When   time.Time
	Note   *string
	Counts map[string]int32
}

func linked(n int) []Linked {
	xs := make([]Linked, n)
	for i, p := range people(n) {
		xs[i] = Linked{p.ID, time.Unix(int64(p.ID>>10), 0).UTC(), &p.Name, map[string]int32{}}
		for k, tag := range p.Tags {
			xs[i].Counts[tag] = int32(k)
		}
	}
	return xs
}

func BenchmarkFlat(b *testing.B) {
	for _, n := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			records, back := ticks(n), make([]Tick, n)
			compareWithGob(b, records)
			timed(b, "copy", n, func() { copy(back, records) })
			data := testkit.Must(binary.Append(nil, binary.LittleEndian, records))
			timed(b, "binary/encode", n, func() { testkit.Must(binary.Append(data[:0], binary.LittleEndian, records)) })
			timed(b, "binary/decode", n, func() { testkit.Must(binary.Decode(data, binary.LittleEndian, back)) })
		})
	}
}

func BenchmarkNested(b *testing.B) {
	for _, n := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) { compareWithGob(b, people(n)) })
	}
}

func BenchmarkShadowed(b *testing.B) { compareWithGob(b, linked(10_000)) }

// compareWithGob reuses every buffer, destination, encoder and decoder. So gob sends its types only once.
func compareWithGob[T any](b *testing.B, records []T) {
	ctx, n, back := b.Context(), len(records), make([]T, len(records))
	for _, threads := range slices.Compact([]int{1, runtime.GOMAXPROCS(0)}) {
		c := testkit.Must(serial.New[T](ctx, kiln.Threads(threads)))
		data := testkit.Must(c.Encode(ctx, nil, records))
		timed(b, fmt.Sprint("serial", threads, "/encode"), n, func() { testkit.Must(c.Encode(ctx, data[:0], records)) })
		timed(b, fmt.Sprint("serial", threads, "/decode"), n, func() { testkit.Must(c.Decode(ctx, back[:0], data)) })
		if decoded := testkit.Must(c.Decode(ctx, nil, data)); !bytes.Equal(testkit.Must(c.Encode(ctx, nil, decoded)), data) {
			b.Fatal("the records did not come back")
		}
	}

	var stream bytes.Buffer
	encoder, decoder, back := gob.NewEncoder(&stream), gob.NewDecoder(&stream), make([]T, n)
	check(encoder.Encode(records))
	check(decoder.Decode(&back))
	check(encoder.Encode(records))
	data := slices.Clone(stream.Bytes())
	timed(b, "gob/encode", n, func() {
		stream.Reset()
		check(encoder.Encode(records))
	})
	timed(b, "gob/decode", n, func() {
		stream = *bytes.NewBuffer(data)
		check(decoder.Decode(&back))
	})
}

func timed(b *testing.B, name string, records int, run func()) {
	b.Run(name, func(b *testing.B) {
		run()
		for b.Loop() {
			run()
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
	})
}
