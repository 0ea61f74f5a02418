package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-dsl/kiln/internal/ranks"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(err), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

// run runs f as n ranks, and returns the error that they must all have.
func run(t *testing.T, n int, f func(*ranks.World) error) error {
	t.Helper()
	errs := make([]error, n)
	var running sync.WaitGroup
	for rank, transport := range ranks.Simulate(n) {
		running.Go(func() { errs[rank] = f(&ranks.World{Transport: transport}) })
	}
	running.Wait()
	for rank, err := range errs {
		if fmt.Sprint(err) != fmt.Sprint(errs[0]) {
			t.Errorf("rank %d has %v, but rank 0 has %v", rank, err, errs[0])
		}
	}
	return errs[0]
}

type sample struct {
	small int8
	Large float64
}

// state is the type of the kept checkpoint.
type state struct {
	Step    int
	Done    bool
	Name    string
	Samples []sample
	Grid    [2][]uint16
}

// states returns a different one for each rank.
func states(step, n int) (all []state) {
	for rank := range n {
		all = append(all, state{step, rank%2 == 0, fmt.Sprint("rank ", rank), []sample{{int8(-rank), 0.5}, {7, float64(step)}}, [2][]uint16{1: {1, 65535}}})
	}
	return all
}

func save[T any](t *testing.T, dir string, values []T) error {
	t.Helper()
	return run(t, len(values), func(w *ranks.World) error { return Save(t.Context(), w, dir, &values[w.Rank()], allEqual(values)) })
}

func allEqual[T any](values []T) bool { return reflect.DeepEqual(values[1:], values[:len(values)-1]) }

var errNone = errors.New("there is no checkpoint")

func load[T any](t *testing.T, dir string, n int) ([]T, error) {
	t.Helper()
	values := make([]T, n)
	return values, run(t, n, func(w *ranks.World) error {
		found, err := Load(t.Context(), w, dir, &values[w.Rank()])
		if err == nil && !found {
			return errNone
		}
		return err
	})
}

func wantLoad[T any](t *testing.T, dir string, want []T) {
	t.Helper()
	if got, err := load[T](t, dir, len(want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func wantFiles(t *testing.T, dir string, n int) {
	t.Helper()
	if files := must(os.ReadDir(dir)); len(files) != n {
		t.Errorf("the directory has %v, want %d files", files, n)
	}
}
