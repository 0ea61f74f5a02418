package matmul

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

// A choice is what [Tune] keeps. The name of its file carries the version of the format.
type choice struct {
	CPU      string
	Lanes    int
	Blocking blocking
}

func choicePath[T ops.Float]() (path string, err error) {
	dir := os.Getenv("KILN_CACHE")
	if dir == "" {
		dir, err = os.UserCacheDir()
		dir = filepath.Join(dir, "kiln")
	}
	return filepath.Join(dir, fmt.Sprintf("matmul-v1-float%d.json", 8*sizeOf[T]())), err
}

// tuned returns the blocking that [Tune] last chose on this processor. Without one, or if its file
// is damaged, it returns one that is worked out from the sizes of the caches.
func tuned[T ops.Float](lanes int) blocking {
	var c choice
	if path, err := choicePath[T](); err == nil {
		text, err := os.ReadFile(path)
		if err == nil && json.Unmarshal(text, &c) == nil && c.CPU == cpuid.CPU.BrandName && c.Lanes == lanes && c.Blocking.check() == nil {
			return c.Blocking
		}
	}
	return candidates[T](ownCache(), lanes)[0]
}

// Tune times several blockings on square matrices of the given order, and describes the fastest.
// It keeps that for the products that are compiled later, in the folder of KILN_CACHE or else in Kiln's default one.
func Tune[T ops.Float](ctx context.Context, order int, opts ...kiln.Option) (description string, err error) {
	const rounds, largestOrder = 9, 8192
	if order < 1 || order > largestOrder {
		return "", fmt.Errorf("matmul: the order must be from 1 to %d, not %d", largestOrder, order)
	}
	type trial struct {
		choice
		square *kiln.Func2[[]T, int, []T]
		times  []time.Duration
	}
	var trials []*trial
	for i := range candidateCount {
		c := choice{CPU: cpuid.CPU.BrandName}
		f, failure := kiln.Compile2(ctx, func(a ops.Rep[[]T], n ops.Rep[int]) ops.Rep[[]T] {
			c.Lanes = ops.RegisterLanes[T]()
			c.Blocking = candidates[T](ownCache(), c.Lanes)[i]
			return productWith(c.Blocking, a, a, n, n, n)
		}, opts...)
		if failure != nil {
			return "", failure
		}
		defer func() { err = errors.Join(err, f.Close()) }()
		trials = append(trials, &trial{choice: c, square: f})
	}
	a, c := kiln.Make[T](order*order), kiln.Make[T](order*order)
	for range rounds { // by turns, since the speed of a machine drifts
		for _, t := range trials {
			start := time.Now()
			if err := t.square.CallInto(ctx, &c, a, order); err != nil {
				return "", err
			}
			t.times = append(t.times, time.Since(start))
			slices.Sort(t.times)
		}
	}
	best := slices.MinFunc(trials, func(s, t *trial) int { return cmp.Compare(s.times[rounds/2], t.times[rounds/2]) }).choice
	if err := keep[T](best); err != nil {
		return "", fmt.Errorf("matmul: the choice cannot be kept: %w", err)
	}
	return fmt.Sprintf("%+v", best.Blocking), nil
}

// keep writes the file under another name first, so that no reader sees a part of it.
func keep[T ops.Float](c choice) error {
	path, err := choicePath[T]()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "matmul-*")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(f).Encode(c), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), path)
}
