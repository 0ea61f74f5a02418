package tpch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

// withIdleRank partitions the tables over ranks 0 and 2 of three.
func withIdleRank(db Database, w *kiln.World) (_ Database, err error) {
	var halves [2]Database
	if err := kiln.Simulate(2, func(w *kiln.World) error { halves[w.Rank()] = db.Share(w); return nil }); err != nil {
		return nil, err
	}
	db = maps.Clone(db)
	for name, source := range halves[w.Rank()/2] {
		if p, ok := source.(*table.Partitioned); ok {
			part := p.Part()
			if w.Rank() == 1 {
				part, err = table.Empty(p.Fields())
			}
			db[name] = table.Partition(w, part)
		}
	}
	return db, err
}

func (db Database) check(ctx context.Context, number int, want Answer, opts ...kiln.Option) error {
	got, err := db.Query(number).Run(ctx, opts...)
	if err == nil {
		err = want.Check(got)
	}
	if err != nil {
		return fmt.Errorf("Q%d: %w", number, err)
	}
	return nil
}

func TestAcrossRanks(t *testing.T) {
	t.Parallel()
	db, err := Generate(0.0003)
	if err != nil {
		t.Fatal(err)
	}
	for number := 1; number <= Queries; number++ {
		want, err := db.Query(number).Run(t.Context(), kiln.Target("interp"))
		if err != nil {
			t.Fatal(err)
		}
		sizes := []int{3}
		if number == 1 || number == 3 || number == 6 {
			sizes = []int{1, 2, 3}
		}
		for _, ranks := range sizes {
			err := kiln.Simulate(ranks, func(w *kiln.World) (err error) {
				shared := db.Share(w)
				if ranks == 3 {
					if shared, err = withIdleRank(db, w); err != nil {
						return err
					}
				}
				return shared.check(t.Context(), number, AnswerOf(want), kiln.Target("interp"))
			})
			if err != nil {
				t.Errorf("on %d ranks: %v", ranks, err)
			}
		}
	}
}

// Two processes get the published answers from compiled code.
func TestUnderMPI(t *testing.T) {
	t.Parallel()
	dir := testenv.Data(t, "tpch")
	testenv.MPICH.Run(t, 2, func(t *testing.T) {
		w, err := kiln.Join(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		whole, readErr := Read(t.Context(), dir)
		byRowGroups, shareErr := ReadShare(t.Context(), w, dir) // there are so few that a rank has none
		err = errors.Join(readErr, shareErr)
		for i, db := range []Database{whole.Share(w), whole.Share(w), byRowGroups} {
			number := []int{1, 3, 6}[i]
			want, missing := ReadAnswer(dir, number)
			if err = cmp.Or(err, missing); err == nil {
				err = db.check(t.Context(), number, want)
			}
		}
		if err := errors.Join(err, w.Close()); err != nil || w.Size() != 2 {
			t.Fatalf("on %d ranks: %v", w.Size(), err)
		}
	})
}
