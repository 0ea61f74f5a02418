package kiln

import (
	"context"

	"github.com/kiln-dsl/kiln/internal/checkpoint"
)

// SaveCheckpoint replaces the checkpoint in dir with the state of every rank. The ranks must share
// that directory, which is made if need be. T is as for [AllGather].
//
// It is atomic: whenever it fails, or a rank is killed, dir holds the whole of the earlier checkpoint or of this one.
func SaveCheckpoint[T any](ctx context.Context, w *World, dir string, state T) error {
	return checkpoint.Save(ctx, w.ranks, dir, &state)
}

// LoadCheckpoint returns the state that this rank gave to the latest complete [SaveCheckpoint] in dir, if there
// has been one. A checkpoint that is damaged, or of another type, is an error.
//
// If all ranks saved equal states, as a single rank always does, then any number of ranks can load
// it, and each gets that state. Otherwise there must be as many as saved it.
func LoadCheckpoint[T any](ctx context.Context, w *World, dir string) (state T, found bool, err error) {
	if found, err = checkpoint.Load(ctx, w.ranks, dir, &state); err != nil {
		return *new(T), false, err
	}
	return state, found, nil
}
