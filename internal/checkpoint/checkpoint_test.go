package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/ranks"
)

// kept is states(7, 2). It must never be made again.
const kept = "testdata/version1"

func copyOfKept(t *testing.T) (dir, manifest, lastPart string) {
	dir = t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(kept)))
	return dir, filepath.Join(dir, manifestName), must(filepath.Glob(filepath.Join(dir, "*.1")))[0]
}

func TestKeptCheckpointLoads(t *testing.T) { wantLoad(t, kept, states(7, 2)) }

func TestEachSaveReplacesTheLast(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "made", "on demand") + "/"
	if _, err := load[state](t, dir, 2); !errors.Is(err, errNone) {
		t.Errorf("before any save: %v", err)
	}
	for step, n := range []int{3, 1, 2} {
		check(t, save(t, dir, states(step, n)))
		wantLoad(t, dir, states(step, n))
		wantFiles(t, dir, n+1)
	}
	check(t, save(t, dir, []struct{}{{}, {}}))
	wantLoad(t, dir, []struct{}{{}})
}

func TestOnlyWholeValuesLoadOnOtherRanks(t *testing.T) {
	dir := t.TempDir()
	check(t, save(t, dir, slices.Repeat(states(1, 1), 3)))
	wantFiles(t, dir, 2)
	for n := 1; n <= 4; n++ {
		wantLoad(t, dir, slices.Repeat(states(1, 1), n))
	}
	check(t, save(t, dir, []int{5, 5, 6}))
	wantLoad(t, dir, []int{5, 5, 6})
	for _, n := range []int{1, 2, 4} {
		_, err := load[int](t, dir, n)
		wantError(t, err, dir, "the parts of 3 ranks", "start it on 3")
	}
	check(t, run(t, 1, func(w *ranks.World) error { return Save(t.Context(), w, dir, new(5), false) }))
	_, err := load[int](t, dir, 2)
	wantError(t, err, "start it on 1")
	wantError(t, run(t, 3, func(w *ranks.World) error { return Save(t.Context(), w, dir, new(w.Rank()/2), true) }), "rank 2 has another state")
	wantLoad(t, dir, []int{5})
}

func TestTypesMatchByShape(t *testing.T) {
	type metres float64
	type before struct{ X, Y float64 }
	type renamed struct {
		X metres
		_ int
		Y float64
	}
	dir := t.TempDir()
	check(t, save(t, dir, []before{{1, 2}}))
	wantLoad(t, dir, []renamed{{X: 1, Y: 2}})
	_, err := load[struct{ Y, X float64 }](t, dir, 2)
	wantError(t, err, "it holds a struct{X float64; Y float64}", "is a struct{Y float64; X float64}")
	_, err = load[struct{ X, Y int }](t, dir, 1)
	wantError(t, err, "is a struct{X int64; Y int64}")
	wantError(t, save(t, dir, []map[int]int{nil, nil}), "map[int]int cannot be sent or saved")

	err = run(t, 2, func(w *ranks.World) error { return Save(t.Context(), w, dir, []any{new(1), new(1.0)}[w.Rank()], false) })
	if !errors.Is(err, ranks.ErrOutOfStep) {
		t.Errorf("with a type for each rank: %v", err)
	}
	wantLoad(t, dir, []before{{1, 2}})
}

func TestAllDamageIsFound(t *testing.T) {
	dir, manifest, lastPart := copyOfKept(t)
	for _, path := range []string{manifest, lastPart} {
		good := must(os.ReadFile(path))
		damaged := [][]byte{append(slices.Clone(good), 0)}
		for i := range good {
			flipped := slices.Clone(good)
			flipped[i] ^= 0x40
			damaged = append(damaged, good[:i], flipped)
		}
		for _, data := range damaged {
			check(t, errors.Join(os.Remove(path), os.WriteFile(path, data, 0o600))) // which is faster than truncating
			_, err := load[state](t, dir, 2)
			if path == manifest && !bytes.HasPrefix(data, good[:min(len(data), len(magic))]) {
				wantError(t, err, dir, "is not one that Kiln wrote")
			} else {
				wantError(t, err, dir, filepath.Base(path)+" is damaged")
			}
		}
		check(t, os.WriteFile(path, good, 0o600))
	}
	check(t, os.Remove(lastPart))
	_, err := load[state](t, dir, 2)
	wantError(t, err, "rank 1", filepath.Base(lastPart)+" is missing")
}

func TestManifestsThatCannotBeFollowed(t *testing.T) {
	for cause, change := range map[string]func(*manifest){
		"the other byte order": func(m *manifest) { m.BigEndian = !m.BigEndian },
		"damaged or truncated": func(m *manifest) { m.Generation = "../" + m.Generation },
		"is damaged":           func(m *manifest) { m.Parts = nil },
		"rather than -1":       func(m *manifest) { m.Parts[0].Bytes = -1 },
	} {
		dir, path, _ := copyOfKept(t)
		m := must(parseManifest(must(os.ReadFile(path))))
		change(m)
		check(t, os.WriteFile(path, must(m.text()), 0o600))
		_, err := load[state](t, dir, 2)
		wantError(t, err, cause)
		check(t, save(t, dir, states(8, 2)))
		wantLoad(t, dir, states(8, 2))
		wantFiles(t, dir, 3)
	}
}

func TestOthersFilesAreLeftAlone(t *testing.T) {
	dir, manifest, lastPart := copyOfKept(t)
	good := string(must(os.ReadFile(manifest)))
	for text, cause := range map[string]string{
		"my notes":                               "is not one that Kiln wrote",
		strings.Replace(good, " 1\n", " 2\n", 1): "it has version 2 of the format, and this Kiln knows up to version 1",
	} {
		check(t, os.WriteFile(manifest, []byte(text), 0o600))
		_, err := load[state](t, dir, 2)
		wantError(t, err, cause)
		wantError(t, save(t, dir, states(8, 2)), cause)
		if wantFiles(t, dir, 3); string(must(os.ReadFile(manifest))) != text {
			t.Errorf("%q was replaced", text)
		}
	}

	check(t, os.WriteFile(manifest, []byte(good), 0o600))
	others := []string{filepath.Join(dir, "notes"), manifest + ".old", manifest + "-best.0", lastPart + ".bak", lastPart + "0/inside"}
	for _, path := range others {
		check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)))
	}
	check(t, save(t, dir, states(8, 1)))
	wantFiles(t, dir, len(others)+2)
	for _, path := range others {
		must(os.Stat(path))
	}
}

func TestPlacesThatCannotHoldOne(t *testing.T) {
	dir, manifest, _ := copyOfKept(t)
	check(t, os.MkdirAll(filepath.Join(dir, "odd", manifestName), 0o700))
	for path, cause := range map[string]string{"": "is empty", manifest: "not a directory", filepath.Join(dir, "odd"): "not a regular file"} {
		_, err := load[state](t, path, 2)
		wantError(t, err, path, cause)
		wantError(t, save(t, path, states(1, 2)), path, cause)
	}
}

func TestRanksMustShareTheDirectory(t *testing.T) {
	full, _, _ := copyOfKept(t)
	empty := t.TempDir()
	for _, dirs := range [][]string{{full, empty}, {empty, full}} {
		wantError(t, run(t, 2, func(w *ranks.World) error { return Save(t.Context(), w, dirs[w.Rank()], new(1), true) }), "rank 1", "do not share")
		wantError(t, run(t, 2, func(w *ranks.World) error {
			_, err := Load(t.Context(), w, dirs[w.Rank()], new(state))
			return err
		}), "rank 1", "do not share")
	}
	wantFiles(t, empty, 0)
	wantLoad(t, full, states(7, 2))
}

func TestLargeValuesAreNotCopied(t *testing.T) {
	allocated := func(f func()) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f()
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	const size = 3*pieceBytes + 1
	dir, large := t.TempDir(), [][]byte{bytes.Repeat([]byte("abc"), size)[:size]}
	var got [][]byte
	saving := allocated(func() { check(t, save(t, dir, large)) })
	loading := allocated(func() { got = must(load[[]byte](t, dir, 1)) })
	if saving > size/8 || loading > size+size/8 || !bytes.Equal(got[0], large[0]) {
		t.Errorf("for %d bytes, saving allocated %d, and loading %d to give %d", size, saving, loading, len(got[0]))
	}

	ctx, cancel := context.WithCancel(t.Context())
	writes := 0
	d := &testDisk{before: func(op, _ string) error {
		if op == "write" {
			writes++
			cancel()
		}
		return nil
	}}
	err := run(t, 1, func(w *ranks.World) error { return job{w, directory{d, dir}}.save(ctx, &large[0], true) })
	if wantFiles(t, dir, 2); !errors.Is(err, context.Canceled) || writes != 1 {
		t.Errorf("cancelled at its first write, it made %d and ended with %v", writes, err)
	}
}
