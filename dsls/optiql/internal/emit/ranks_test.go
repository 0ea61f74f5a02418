package emit_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	. "github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/emit"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exchange"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// As TestRandomQueries, over tables in uneven parts. Few bytes count as many, so that each exchange goes both ways.
func TestRandomQueriesAcrossRanks(t *testing.T) {
	defer func(gather, broadcast int) { exchange.FewToGather, exchange.FewToBroadcast = gather, broadcast }(exchange.FewToGather, exchange.FewToBroadcast)
	count := *queries / 5
	if testing.Short() {
		count /= 10
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if seed%3 == 0 {
				defer emit.AsIfLarge()()
			}
			few := []int{-1, -1, -1, 30, 100, 300, 1 << 20}[seed%7]
			exchange.FewToGather, exchange.FewToBroadcast = few, few
			target := "interp"
			if seed%(*native*4) == 77%(*native*4) {
				target = "c"
			}
			err := kiln.Simulate([]int{2, 3, 3, 1, 4, 2, 3, 2, 3, 3, 2}[seed%11], func(w *kiln.World) error {
				q, _ := randomQuery(seed, 1, w)
				c, err := q.Compile(t.Context(), kiln.Target(target), kiln.Verify())
				if err != nil {
					return err
				}
				var failures []error
				for data := range uint64(3) {
					q, args := randomQuery(seed, data+1, w)
					if err := q.checkAcross(t.Context(), w, c, args, data != 1); err != nil {
						failures = append(failures, fmt.Errorf("data %d: %w\n%s", data, err, c.Plan()))
					}
				}
				return errors.Join(append(failures, c.Close())...)
			})
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func (q relation) checkAcross(ctx context.Context, w *kiln.World, c *Compiled, args Args, whole bool) error {
	run := c.Run
	if !whole {
		run = func(ctx context.Context, args Args) (*table.Table, error) {
			p, err := c.RunPartitioned(ctx, args)
			if err != nil {
				return nil, err
			}
			return p.Part().(*table.Table), nil
		}
	}
	result, err := run(ctx, args)
	if err != nil {
		return err
	}
	all, err := kiln.AllGather(ctx, w, q.texts(result))
	switch {
	case err != nil:
		return err
	case !whole:
		return q.check(slices.Concat(all...))
	case !slices.Equal(all[w.Rank()], all[0]):
		return fmt.Errorf("rank %d has %q, but rank 0 has %q", w.Rank(), all[w.Rank()], all[0])
	}
	return q.check(all[0])
}
