package kiln_test

import (
	"errors"
	"testing"

	"github.com/kiln-dsl/kiln"
)

func TestSimulateReturnsTheCause(t *testing.T) {
	t.Parallel()
	for _, cause := range []error{errors.New("the cause"), nil} {
		err := kiln.Simulate(3, func(w *kiln.World) error {
			if w.Rank() == 2 {
				return cause
			}
			return failure(kiln.AllGather(t.Context(), w, 1))
		})
		if cause != nil && !errors.Is(err, cause) || cause == nil && !errors.Is(err, kiln.ErrOutOfStep) {
			t.Errorf("rank 2 left early with %v, which gave %v", cause, err)
		}
	}
}
