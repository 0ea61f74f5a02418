package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const n = 100_003

func TestResumingOnOtherRanks(t *testing.T) {
	dir := t.TempDir()
	for _, run := range []struct{ ranks, steps, taken int }{{3, 25, 25}, {2, 300, 280}, {1, 300, 0}} {
		err := kiln.Simulate(run.ranks, func(w *kiln.World) error {
			taken := 0
			p, err := fit(t.Context(), w, dir, n, run.steps, func(progress) { taken++ })
			if near := math.Hypot(p.Slope-3, p.Intercept-2) < 1e-3; taken != run.taken || near != (run.steps == 300) {
				t.Errorf("%+v took %d steps to %+v", run, taken, p)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestKilledRunResumesToTheSameBits(t *testing.T) {
	for _, m := range []testenv.MPI{testenv.MPICH, testenv.OpenMPI} {
		t.Run(m.Name, func(t *testing.T) {
			shared := "KILN_TEST_SHARED=" + t.TempDir()
			t.Run("killed", func(t *testing.T) {
				if output, err := m.Launch(t, 3, killed, shared); err == nil || !strings.Contains(output, lastWords) {
					t.Fatalf("the launcher's error is %v:\n%s", err, output)
				}
			})
			t.Run("resumed", func(t *testing.T) { m.Run(t, 3, resumed, shared) })
		})
	}
}

// There are too few steps to converge, which would hide a difference.
const steps, fatalStep, lastWords = 60, 3 * stepsPerSave, "Rank 1 is about to die."

func inShared(name string) string { return filepath.Join(os.Getenv("KILN_TEST_SHARED"), name) }

// killed has rank 1 die in or around a save.
func killed(t *testing.T) {
	w := must(kiln.Join(t.Context()))
	must(fit(t.Context(), w, inShared("broken"), n, steps, func(p progress) {
		switch {
		case w.Rank() == 1 && p.Steps == fatalStep:
			must(os.Stdout.WriteString(lastWords + "\n"))
			time.AfterFunc(time.Millisecond, func() { _ = must(os.FindProcess(os.Getpid())).Kill() })
		case w.Rank() == 1 && p.Steps > fatalStep:
			<-t.Context().Done()
		}
	}))
}

func resumed(t *testing.T) {
	w, taken := must(kiln.Join(t.Context())), 0
	got := must(fit(t.Context(), w, inShared("broken"), n, steps, func(progress) { taken++ }))
	want := must(fit(t.Context(), w, inShared("unbroken"), n, steps, func(progress) {}))
	if saved := steps - taken; got != want || saved != fatalStep && saved != fatalStep-stepsPerSave {
		t.Errorf("from step %d it came to %+v, want %+v", saved, got, want)
	}
	if err := w.Close(); err != nil {
		t.Error(err)
	}
}
