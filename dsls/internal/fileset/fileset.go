// Package fileset deals the bytes of some files to the ranks of a job, and checks that all mean the same files.
package fileset

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/lms"
)

func init() { lms.Library() }

// A Span is the bytes of one file that fall to a rank.
type Span struct {
	File         int // among the paths
	Lo, Hi, Size int64
}

// IsWhole reports whether no other rank has bytes of the file.
func (s Span) IsWhole() bool { return s.Lo == 0 && s.Hi == s.Size }

// Sizes returns those of some regular files. It checks that all ranks give the same paths, see the
// same sizes, and have settings that print alike: each reads only a share, so the rest of a file of its own would be lost.
func Sizes(ctx context.Context, w *kiln.World, paths []string, settings any) ([]int64, error) {
	if len(paths) == 0 {
		return nil, errors.New("no file is named")
	}
	sizes, h := make([]int64, len(paths)), fnv.New64a()
	for i, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return nil, &os.PathError{Op: "open", Path: path, Err: errors.New("only a regular file can be shared among ranks")}
		}
		sizes[i] = info.Size()
		h.Write(fmt.Appendf(nil, "%q %d\n", filepath.Clean(path), sizes[i]))
	}
	h.Write(fmt.Appendf(nil, "%#v", settings))
	all, err := kiln.AllGather(ctx, w, h.Sum64())
	if err != nil {
		return nil, err
	}
	if rank := slices.IndexFunc(all, func(digest uint64) bool { return digest != all[0] }); rank >= 0 {
		return nil, fmt.Errorf("%w: rank %d has other paths or options than rank 0, or sees other sizes; every rank must name all the files", kiln.ErrOutOfStep, rank)
	}
	return sizes, nil
}

// Deal returns this rank's even share of the files' bytes, taken end to end. An empty file falls to no rank.
func Deal(w *kiln.World, sizes []int64) (spans []Span) {
	var total, start int64
	for _, size := range sizes {
		total += size
	}
	lo, hi := w.Share(int(total))
	for i, size := range sizes {
		if s := (Span{i, max(int64(lo)-start, 0), min(int64(hi)-start, size), size}); s.Lo < s.Hi {
			spans = append(spans, s)
		}
		start += size
	}
	return spans
}
