package kiln

import (
	"context"

	"github.com/kiln-dsl/kiln/internal/checkpoint"
)

// SaveCheckpoint replaces the checkpoint in dir with a state that is equal on all ranks, and that any number of
// ranks can load. They must share that directory, which is made if need be. T is as for [AllGather].
//
// It is atomic: whenever it fails, or a rank is killed, dir holds the whole of the earlier checkpoint or of this one.
func SaveCheckpoint[T any](ctx context.Context, w *World, dir string, state T) error {
	return checkpoint.Save(ctx, w.ranks, dir, &state, true)
}

// SaveCheckpointParts is [SaveCheckpoint] for ranks that each have a state of their own. Only as many ranks can load it.
func SaveCheckpointParts[T any](ctx context.Context, w *World, dir string, part T) error {
	return checkpoint.Save(ctx, w.ranks, dir, &part, false)
}

// LoadCheckpoint returns this rank's state in the latest complete checkpoint in dir, if there has been
// one. A checkpoint that is damaged, of another type, or in parts for another number of ranks, is an error.
func LoadCheckpoint[T any](ctx context.Context, w *World, dir string) (state T, found bool, err error) {
	if found, err = checkpoint.Load(ctx, w.ranks, dir, &state); err != nil {
		return *new(T), false, err
	}
	return state, found, nil
}
