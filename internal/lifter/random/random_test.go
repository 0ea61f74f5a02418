package random

import (
	"cmp"
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/oracle"
	"github.com/kiln-dsl/kiln/internal/oracle/trial"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

var (
	firstSeed = flag.Int("seed", 0, "the seed of the first function")
	count     = flag.Int("functions", testenv.ByDepth(4, 20), "how many functions to run")
	targets   = flag.String("targets", strings.Join(oracle.Targets(), ","), "what to compare with Go")
	shrinking = flag.Bool("shrink", true, "shrink a function that fails")
	show      = flag.Bool("show", false, "print the functions that are refused, or lose a panic")
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestRandomFunctions(t *testing.T) {
	var samples []sample
	for seed := *firstSeed; seed < *firstSeed+*count; seed++ {
		s := sample{generate(seed), seed}
		if _, _, err := analyse(s.source); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, s.source)
		}
		samples = append(samples, s)
	}
	var total trial.Verdict
	refused, lossy := 0, 0
	for batch := range slices.Chunk(samples, 100) {
		for i, v := range try(t, batch, *targets) {
			total.Calls, total.Longer, total.Skipped = total.Calls+v.Calls, total.Longer+v.Longer, total.Skipped+v.Skipped
			total.Panics, total.Vanished = total.Panics+v.Panics, total.Vanished+v.Vanished
			if v.Refusal != "" {
				refused++
			}
			lossy += min(v.Vanished, 1)
			s, report := batch[i], t.Errorf
			if v.Fault == "" {
				if report = t.Logf; !*show || kind(v) == "" {
					continue
				}
			}
			if *shrinking {
				s, v = shrink(t, s, v)
			}
			report("seed %d on %s: %s\n%v", s.seed, v.Target, cmp.Or(v.Fault, v.Refusal, v.Example), s)
		}
	}
	t.Logf("%d functions, %d refused; %d calls, %d long, %d skipped; %d panics, %d vanished, in %d functions",
		*count, refused, total.Calls, total.Longer, total.Skipped, total.Panics, total.Vanished, lossy)
	if *count >= 20 && (refused*5 > *count || total.Panics*3 > total.Calls || total.Skipped*5 > total.Calls || lossy*5 > *count) {
		t.Error("too much was refused, skipped or cut short by a panic, or too many panics vanished")
	}
}
