package kiln_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kiln-dsl/kiln"
)

func TestCheckpoints(t *testing.T) {
	t.Parallel()
	for _, n := range []int{1, 3} {
		dir := t.TempDir()
		err := kiln.Simulate(n, func(w *kiln.World) error {
			if got, found, err := kiln.LoadCheckpoint[[]int](t.Context(), w, dir); got != nil || found || err != nil {
				t.Errorf("before a save: %v, %v, %v", got, found, err)
			}
			if err := kiln.SaveCheckpointParts(t.Context(), w, dir, upTo(w.Rank()+2)); err != nil {
				return err
			}
			got, found, err := kiln.LoadCheckpoint[[]int](t.Context(), w, dir)
			if !found || len(got) != w.Rank()+2 || got[len(got)-1] != w.Rank()+1 {
				t.Errorf("rank %d of %d has %v, %v", w.Rank(), n, got, found)
			}
			return err
		})
		if err == nil {
			err = os.Truncate(must(filepath.Glob(filepath.Join(dir, "*.0")))[0], 9)
		}
		if err == nil {
			err = kiln.Simulate(n, func(w *kiln.World) error {
				if got, found, err := kiln.LoadCheckpoint[[]int](t.Context(), w, dir); got != nil || found || err == nil {
					t.Errorf("with the file of rank 0 truncated, rank %d has %v, %v, %v", w.Rank(), got, found, err)
				}
				return nil
			})
		}
		if err != nil {
			t.Error(err)
		}
	}
}
