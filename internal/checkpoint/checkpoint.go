// Package checkpoint keeps a value for each rank of a job, in a directory that they share. A save
// writes new files, and then renames one manifest into place. docs/mpi.md gives the format.
package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranks"
)

// Save replaces the checkpoint in dir with the values that the ranks point to. A whole one is equal on all.
func Save(ctx context.Context, w *ranks.World, dir string, pointer any, whole bool) error {
	return job{w, directory{realDisk{}, dir}}.save(ctx, pointer, whole)
}

// Load fills the value at pointer from the checkpoint in dir, if there is one. After an error it may hold anything.
func Load(ctx context.Context, w *ranks.World, dir string, pointer any) (found bool, err error) {
	j := job{w, directory{realDisk{}, dir}}
	err = j.together(ctx, "loading a checkpoint", pointer, func(ctx context.Context, v value) (err error) {
		found, err = j.load(ctx, v)
		return err
	})
	return found && err == nil, err
}

// A job is one rank's share of saving or loading. Only rank 0 goes by the manifest, since a
// network file system may show the others an older one.
type job struct {
	*ranks.World
	directory
}

func (j job) together(ctx context.Context, name string, pointer any, f func(context.Context, value) error) error {
	return j.Together(ctx, name, func(ctx context.Context) error {
		if j.path == "" {
			return fmt.Errorf("kiln: %s: the name of its directory is empty", name)
		}
		v, err := valueAt(pointer)
		if err == nil {
			err = f(ctx, v)
		}
		if err != nil {
			return fmt.Errorf("kiln: %s in %s: %w", name, j.path, err)
		}
		return nil
	})
}

// gather returns what each rank has to say. They are out of step unless their values have one shape.
func gather[T any](ctx context.Context, j job, v value, mine T) ([]T, error) {
	text, err := json.Marshal(mine)
	if err != nil {
		return nil, err
	}
	all := make([]T, j.Size())
	return all, j.Step(ctx, ranks.Step{Kind: "all-gather", Site: ranks.SiteOf(shapeOf(v.typ))}, func(c *ranks.Channel) error {
		texts, err := c.AllGatherParts(text)
		for rank := 0; rank < len(texts) && err == nil; rank++ {
			err = json.Unmarshal(texts[rank], &all[rank])
		}
		return err
	})
}

func (j job) save(ctx context.Context, pointer any, whole bool) error {
	begun := false
	err := j.together(ctx, "saving a checkpoint", pointer, func(ctx context.Context, v value) (err error) {
		var generation string
		if j.Rank() == 0 {
			if generation, err = j.begin(); err != nil {
				return err
			}
			begun = true
		}
		m, err := j.writeParts(ctx, v, generation, whole)
		if err != nil || j.Rank() != 0 {
			return err
		}
		if err = j.commit(m); err == nil {
			j.sweep()
		}
		return err
	})
	if err != nil && begun {
		j.sweep() // a full disk gets its room back
	}
	return err
}

// writeParts returns when every rank has stored its own, in the generation of rank 0.
func (j job) writeParts(ctx context.Context, v value, generation string, whole bool) (*manifest, error) {
	type offer struct {
		Generation string
		Part       part
	}
	mine, err := v.describe(ctx)
	if err != nil {
		return nil, err
	}
	offers, err := gather(ctx, j, v, offer{generation, mine})
	if err != nil {
		return nil, err
	}
	m := &manifest{Generation: offers[0].Generation, Type: shapeOf(v.typ), BigEndian: bigEndian, Whole: whole}
	for _, o := range offers {
		m.Parts = append(m.Parts, o.Part)
	}
	if whole {
		if other := slices.IndexFunc(m.Parts, func(p part) bool { return p != m.Parts[0] }); other >= 0 {
			return nil, fmt.Errorf("rank %d has another state than rank 0; use SaveCheckpointParts if each has its own", other)
		}
		m.Parts = m.Parts[:1]
	}

	if _, err = os.Stat(j.at(draftName(m.Generation))); errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("the file that rank 0 has just made is not there: the ranks do not share the directory, or another job is saving there")
	}
	if err == nil && j.Rank() < len(m.Parts) {
		err = j.write(partName(m.Generation, j.Rank()), os.O_CREATE|os.O_EXCL, func(w io.Writer) error {
			_, err := v.encode(ctx, w)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return m, j.Step(ctx, ranks.Step{Kind: "barrier", Quiet: true}, (*ranks.Channel).Barrier)
}

func (j job) load(ctx context.Context, v value) (found bool, err error) {
	var m *manifest
	if j.Rank() == 0 {
		if m, err = j.manifest(); m != nil {
			err = m.fits(v.typ, j.Size())
		}
		if err != nil {
			return false, err
		}
	}
	all, err := gather(ctx, j, v, m)
	if err != nil {
		return false, err
	}
	if m = all[0]; m != nil {
		own := j.Rank() % len(m.Parts)
		return true, v.read(ctx, j.directory, partName(m.Generation, own), m.Parts[own])
	}
	if m, err = j.manifest(); m != nil {
		err = errors.New("there is one, but rank 0 sees none: the ranks do not share the directory")
	}
	return false, err
}
