package checkpoint

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-dsl/kiln/internal/ranks"
)

// A testDisk asks before each operation, which fails if that does. A write then stores half of its bytes.
type testDisk struct{ before func(op, path string) error }

type testFile struct {
	file
	*testDisk
	path string
}

func (d *testDisk) do(op, path string, f func() error) error {
	if err := d.before(op, path); err != nil {
		return err
	}
	return f()
}

func (d *testDisk) open(path string, flag int) (file, error) {
	f := &testFile{testDisk: d, path: path}
	return f, d.do("open", path, func() (err error) { f.file, err = realDisk{}.open(path, flag); return err })
}

func (d *testDisk) rename(from, to string) error {
	return d.do("rename", from, func() error { return os.Rename(from, to) })
}

func (d *testDisk) remove(path string) error {
	return d.do("remove", path, func() error { return os.Remove(path) })
}

func (f *testFile) Write(b []byte) (int, error) {
	if err := f.before("write", f.path); err != nil {
		return must(f.file.Write(b[:len(b)/2])), err
	}
	return f.file.Write(b)
}

func (f *testFile) Sync() error  { return f.before("sync", f.path) } // a real one would only slow the tests
func (f *testFile) Close() error { return errors.Join(f.before("close", f.path), f.file.Close()) }

// saveWatched saves the values, and calls before for each operation of each rank.
func saveWatched(t *testing.T, dir string, values []state, before func(rank int, op, path string) error) error {
	t.Helper()
	return run(t, len(values), func(w *ranks.World) error {
		d := &testDisk{func(op, path string) error { return before(w.Rank(), op, path) }}
		return job{w, directory{d, dir}}.save(t.Context(), &values[w.Rank()], allEqual(values))
	})
}

func unharmed(int, string, string) error { return nil }

// A rank that is killed is one whose every operation fails from some point on.
func TestFailureAtEveryPoint(t *testing.T) {
	const n = 3
	errInjected := errors.New("injected")
	for name, c := range map[string]struct{ old, fresh []state }{
		"the first":    {nil, states(2, n)},
		"parts":        {states(1, n), states(2, n)},
		"equal values": {states(1, n), slices.Repeat(states(2, 1), n)},
	} {
		t.Run(name, func(t *testing.T) {
			outcomes := map[bool]int{}
			try := func(victim, point int, killed bool) (reached bool) {
				dir, ops := t.TempDir(), 0
				if c.old != nil {
					check(t, saveWatched(t, dir, c.old, unharmed))
				}
				failure := saveWatched(t, dir, c.fresh, func(rank int, _, _ string) error {
					if rank != victim {
						return nil
					} else if ops++; ops == point || killed && ops > point {
						return errInjected
					}
					return nil
				})
				got, err := load[state](t, dir, n)
				isFresh, isOld := err == nil && reflect.DeepEqual(got, c.fresh), err == nil && reflect.DeepEqual(got, c.old) || c.old == nil && errors.Is(err, errNone)
				if outcomes[isFresh]++; !isFresh && (!isOld || failure == nil) {
					t.Errorf("rank %d at operation %d: the save gave %v, and the load %v, %v", victim, point, failure, got, err)
				}
				if failure != nil {
					wantError(t, failure, dir, "injected")
				}
				check(t, saveWatched(t, dir, states(3, n), unharmed))
				wantLoad(t, dir, states(3, n))
				wantFiles(t, dir, n+1)
				return ops >= point
			}
			for victim := range n {
				for point := 1; try(victim, point, true); point++ {
					try(victim, point, false)
				}
			}
			if outcomes[true] < 10 || outcomes[false] < 10 {
				t.Errorf("the new checkpoint was there %d times, and the old %d", outcomes[true], outcomes[false])
			}
		})
	}
}

// Power may be lost too, and then only what has been synced is sure to stay.
func TestNothingIsReliedOnBeforeItIsStored(t *testing.T) {
	dir, _, _ := copyOfKept(t)
	var mu sync.Mutex
	contents, names, seen := map[string]bool{}, map[string]bool{}, map[string]int{} // the first two are not stored yet
	check(t, saveWatched(t, dir, states(8, 3), func(_ int, op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case op == "write":
			contents[path], names[path] = true, true
		case op == "sync" && path == dir:
			clear(names)
		case op == "sync":
			delete(contents, path)
		case op == "rename", op == "remove" && !strings.HasSuffix(path, ".draft"):
			if seen[op]++; len(contents)+len(names) > 0 {
				t.Errorf("%s %s comes before %v and the names %v are stored", op, path, contents, names)
			}
			if op == "rename" {
				names[manifestName] = true
			}
		}
		return nil
	}))
	if !maps.Equal(seen, map[string]int{"rename": 1, "remove": 2}) {
		t.Errorf("it did %v", seen)
	}
}

func TestAFailedSaveFreesItsRoom(t *testing.T) {
	dir, _, _ := copyOfKept(t)
	check(t, os.WriteFile(filepath.Join(dir, partName("0123456789abcdef", 5)), []byte("abandoned"), 0o600))
	wantError(t, saveWatched(t, dir, states(8, 3), func(rank int, op, _ string) error {
		if rank == 2 && op == "write" {
			return errors.New("no space left")
		}
		return nil
	}), "rank 2", "no space left")
	wantFiles(t, dir, 3)
}

// A job that was thought dead may still be saving when its successor does.
func TestAnotherJobSavesAtEveryPoint(t *testing.T) {
	for point, ops := 1, 1; ops >= point-1; point++ {
		dir, _, _ := copyOfKept(t)
		ops = 0
		err := saveWatched(t, dir, states(8, 1), func(int, string, string) error {
			if ops++; ops == point {
				return saveWatched(t, dir, states(9, 1), unharmed)
			}
			return nil
		})
		got, failure := load[state](t, dir, 1)
		if check(t, failure); err != nil {
			wantError(t, err, "another job")
		}
		if got[0].Step != 9 && (got[0].Step != 8 || err != nil) {
			t.Errorf("at operation %d the save gave %v, and left %v", point, err, got)
		}
	}
}
