package random

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

var acrossCount = flag.Int("across", testenv.ByDepth(3, 8), "how many programs to run on three ranks")

// deal returns a rank's part of xs. Each slice is cut at places of its own, which may leave a rank nothing.
func deal[T any](xs []T, r *rand.Rand, w *kiln.World) []T {
	ends := []int{0, len(xs)}
	for range w.Size() - 1 {
		ends = append(ends, min(r.IntN(len(xs)*5/4+1), len(xs)))
	}
	slices.Sort(ends)
	return slices.Clone(xs[ends[w.Rank()]:ends[w.Rank()+1]])
}

func checkAcross(t *testing.T, tr trial) error {
	reference, err := compile(t.Context(), []trial{tr}, kiln.Target("interp"))
	if err != nil {
		return err
	}
	var expected []outcome
	for _, length := range lengths(tr.seed, tr.program.nesting()) {
		if o := reference.run(t.Context(), 0, newInput(tr.seed, length)); !isTrap(o.err, kiln.OutOfMemory) {
			expected = append(expected, o)
		}
	}
	return kiln.Simulate(3, func(w *kiln.World) (failure error) {
		opts := []kiln.Option{kiln.Across(w, 1), kiln.Verify(), kiln.Threads(1 + w.Rank()%2)}
		if tr.seed%4 == 3 {
			opts = append(opts, kiln.NoFusion())
		}
		v, err := compile(t.Context(), []trial{tr}, opts...)
		if err != nil {
			return err
		}
		r := rand.New(rand.NewPCG(uint64(tr.seed), 0))
		for _, want := range expected {
			in := want.in
			in.Ints, in.Floats, in.Records, in.Rows = deal(in.Ints, r, w), deal(in.Floats, r, w), deal(in.Records, r, w), deal(in.Rows, r, w)
			got := v.run(t.Context(), 0, in)
			if got.in = want.in; w.Rank() > 0 {
				want.output = ""
			}
			if err := disagreement(got, want); err != nil && failure == nil {
				failure = fmt.Errorf("on rank %d at length %d %w", w.Rank(), len(want.in.Ints), err)
			}
		}
		return errors.Join(failure, v.Close())
	})
}

func TestRandomProgramsAcrossRanks(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	t.Parallel()
	wrong := func(err error) bool { return err != nil && !errors.Is(err, kiln.ErrNotDistributable) }
	refused := 0
	for seed := *firstSeed; seed < *firstSeed+*acrossCount; seed++ {
		tr := trial{programs.Example(seed), seed}
		switch err := checkAcross(t, tr); {
		case wrong(err):
			if *shrinking {
				tr.program = shrink(tr.program, func(less *term) bool { return wrong(checkAcross(t, trial{less, seed})) })
			}
			t.Errorf("%v\n%d %v", checkAcross(t, tr), seed, tr.program)
		case err != nil:
			refused++
		}
	}
	if t.Logf("%d of %d were refused", refused, *acrossCount); refused > *acrossCount*2/3 {
		t.Error("too few programs ran")
	}
}
