package profiler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/textfile"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/ops"
)

func stepAt(t *testing.T, a *analysis, r *rank, name, comment string) *collective {
	t.Helper()
	for _, c := range r.Steps {
		if c.name() == name && c.Line >= 0 && strings.HasSuffix(a.text(a.Lines[c.Line]), "// "+comment) {
			return c
		}
	}
	t.Fatalf("%s has no %s that %s:\n%s", r.name(), name, comment, written(t, (&Profile{run: *a.run}).WriteTable))
	return nil
}

func TestStepsLeadToTheirLines(t *testing.T) { // which is not parallel, since every recording gets the steps
	var traffic [2]kiln.Traffic
	dir := t.TempDir()
	p := must(Open(recordIn(t, func(kiln.Option) {
		check(t, kiln.Simulate(2, func(w *kiln.World) error {
			err := w.Together(t.Context(), "mixing", func(ctx context.Context) error { // mixes
				for range 3 {
					must(kiln.AllGather(ctx, w, make([]byte, 1000*w.Rank()))) // gathers
				}
				return nil
			})
			check(t, kiln.SaveCheckpoint(t.Context(), w, dir, 1)) // saves
			check(t, w.Close())                                   // closes
			traffic[w.Rank()] = w.Traffic()
			return err
		}))
	})))
	a := p.analyse()
	for i, r := range a.Ranks {
		if got := (kiln.Traffic{Steps: int64(r.Runs), BytesSent: int64(r.Sent), BytesReceived: int64(r.Received)}); got != traffic[i] || r.Number != i || r.Of != 2 {
			t.Errorf("%s has %+v, want %+v", r.name(), got, traffic[i])
		}
		if c := stepAt(t, a, r, "all-gather in mixing", "gathers"); c.Runs != 3 || c.Sent-c.Received != float64(6000*i-3000) || c.Waiting >= c.Time {
			t.Errorf("%s gathered with %+v", r.name(), c.cost)
		}
		for name, comment := range map[string]string{"the end of mixing": "mixes", "the end of saving a checkpoint": "saves", "closing the World": "closes"} {
			if c := stepAt(t, a, r, name, comment); c.Runs != 1 || c.Waiting != c.Time {
				t.Errorf("%s has %+v", name, c.cost)
			}
		}
	}
	wantText(t, written(t, p.WriteTable), "rank 0 of 2", "rank 1 of 2", "all-gather in mixing", fmt.Sprint("ranks_test.go:", lineOf("gathers")))
}

func TestStepsOfDSLsLeadToTheUsersLines(t *testing.T) { // which is not parallel either
	path := sourceFile(t, "f.csv", "k,x", "a,1", "b,2")
	p := must(Open(recordIn(t, func(kiln.Option) {
		check(t, kiln.Simulate(2, func(w *kiln.World) error {
			rows := must(textfile.ReadShare(t.Context(), w, []string{path}, textfile.Options{})) // reads a share
			q := optiql.From(rows).GroupBy("k").Agg(optiql.Col("x").Sum())
			_, err := q.Run(t.Context(), kiln.Target("interp")) // queries
			return errors.Join(err, w.Close())
		}))
	})))
	a := p.analyse()
	for _, r := range a.Ranks {
		for _, c := range r.Steps {
			if where := a.where(c.lines()); !strings.HasPrefix(where, "ranks_test.go:") {
				t.Errorf("%s is at %s", c.name(), where)
			}
		}
		stepAt(t, a, r, "all-gather in reading text files", "reads a share")
		stepAt(t, a, r, "the end of compiling a fragment of a query", "queries")
	}
}

func TestKernelsLeaveOutCommunication(t *testing.T) { // which is not parallel either
	const turns = 1100 // more than get spans of their own
	for _, target := range []string{"c", "go"} {
		p := must(Open(recordIn(t, func(profile kiln.Option) {
			check(t, kiln.Simulate(2, func(w *kiln.World) error {
				dawdle := func(_ context.Context, x float64) (float64, error) {
					time.Sleep(time.Duration(w.Rank()) * 100 * ms)
					return x, nil
				}
				f, err := kiln.Compile1(t.Context(), func(xs Reals) Real {
					total := ops.NewVar(ops.External("dawdle", dawdle, ops.Const(1.0)))
					ops.For(ops.Const(turns), func(Int) {
						total.Set(ops.Sum(ops.Map(xs, func(x Real) Real { return ops.Div(x, total.Get()) }))) // combines
					})
					return total.Get()
				}, append([]kiln.Option{kiln.Across(w, 0), kiln.Target(target), kiln.Threads(1)}, []kiln.Option{profile}[w.Rank():]...)...)
				if err != nil {
					return err
				}
				_, err = f.Call(t.Context(), waves(10))
				return errors.Join(err, f.Close())
			}))
		})))
		a := p.analyse()
		prog, inKernels, busy := a.Programs[0], 0.0, 0.0
		for _, k := range a.Kernels {
			inKernels, busy = inKernels+k.Time, busy+k.busy()
		}
		if called := prog.run.Total.Counts[recording.Time]; prog.Communication == 0 || inKernels == 0 || max(inKernels, busy)+prog.Communication > called ||
			math.Abs(inKernels+prog.Communication+prog.Outside-called) > 1 {
			t.Errorf("on %s a call of %v ns has %v in kernels, %v busy, %v with other ranks and %v outside", target, called, inKernels, busy, prog.Communication, prog.Outside)
		}
		if !slices.ContainsFunc(a.Ranks[0].Steps, func(c *collective) bool {
			return c.Runs == turns && strings.HasPrefix(c.Within, "a call of ") && a.Lines[c.Line].Line == lineOf("combines")
		}) {
			t.Errorf("the sum has no step:\n%s", written(t, p.WriteTable))
		}
	}
}

func TestEachRankHasItsOwnRecording(t *testing.T) {
	for _, c := range []struct {
		testenv.MPI
		pattern string
		names   []string
	}{
		{testenv.MPICH, "run.kiln", []string{"run.kiln", "run.rank1.kiln"}},
		{testenv.OpenMPI, "%r.kiln", []string{"0.kiln", "1.kiln"}},
	} {
		t.Run(c.Name, func(t *testing.T) {
			dir := t.TempDir()
			c.Run(t, 2, func(t *testing.T) {
				t.Setenv("KILN_PROFILE", os.Getenv("KILN_TEST_PROFILE"))
				kiln.Region("before joining")()
				check(t, must(kiln.Join(t.Context())).Close())
			}, "KILN_TEST_PROFILE="+filepath.Join(dir, c.pattern))
			for rank, name := range c.names {
				wantText(t, written(t, must(Open(filepath.Join(dir, name))).WriteTable), fmt.Sprintf("(rank %d of 2)", rank), "before joining", "closing the World")
			}
		})
	}
}

// madeUpRank records steps of rank 1 of 4, each for a line of its own, at the start of a run of a second.
func madeUpRank(t *testing.T, runs int, costs ...recording.Cost) *Profile {
	path, source := filepath.Join(t.TempDir(), "run.kiln"), sourceFile(t, "f.go", "first()", "second()")
	w := must(recording.Create(path, recording.Header{Command: "job"}, func(err error) { t.Error(err) }))
	start := time.Now()
	for range runs {
		for i, cost := range costs {
			w.AddCollective(recording.Collective{Kind: "shuffle", Within: "solving", At: ir.Pos{File: source, Line: i + 1}, Rank: 1, Ranks: 4}, nil, start, cost)
			start = start.Add(cost.Time)
		}
	}
	w.AddCollective(recording.Collective{Kind: "the end", Rank: 1, Ranks: 4}, nil, time.Now().Add(time.Second-w.Now()), recording.Cost{Time: 1, Waited: 1})
	check(t, w.Close())
	return must(Open(path))
}

const ms = time.Millisecond

func unbalanced(t *testing.T) *Profile {
	return madeUpRank(t, 2, recording.Cost{Time: ms}, recording.Cost{Time: 210 * ms, Waited: 200 * ms, Sent: 1000, Received: 3000})
}

func TestAdviceOnCommunication(t *testing.T) {
	t.Parallel()
	for want, p := range map[string]*Profile{
		"It waited for slower ranks for 40% of the run, most of all at f.go:2":           unbalanced(t),
		"Short waits in 10001 steps took 20% of the run. The commonest is at f.go:1":     madeUpRank(t, 10_000, recording.Cost{Time: ms / 50, Waited: ms / 50}),
		"Moving data took 30% of the run, most of all at f.go:1, for shuffle in solving": madeUpRank(t, 1, recording.Cost{Time: 301 * ms, Waited: ms}),
	} {
		if wantText(t, written(t, p.WriteTable), want); len(p.analyse().Ranks[0].Findings) != 1 {
			t.Errorf("the findings are %v", p.analyse().Ranks[0].Findings)
		}
	}
	for within, findings := range map[string]int{"compiling": 0, "compiling a query": 0, "work after compiling": 1} {
		p := unbalanced(t)
		p.run.Collectives[1].Within = within
		if fs := p.analyse().Ranks[0].Findings; len(fs) != findings {
			t.Errorf("after waiting in %s, the findings are %v", within, fs)
		}
	}
	if fs := madeUpRank(t, 2, recording.Cost{Time: 40 * ms, Waited: 20 * ms}).analyse().Ranks[0].Findings; fs != nil {
		t.Errorf("with little communication, the findings are %v", fs)
	}
}

func TestEveryReportShowsCommunication(t *testing.T) {
	t.Parallel()
	p := unbalanced(t)
	wantText(t, strings.Join(strings.Fields(written(t, p.WriteTable)), " "),
		"job (rank 1 of 4) on", "rank 1 of 4 5 422 ms 42% 400 ms 2.00 kB 6.00 kB", "shuffle in solving f.go:2 2 420 ms 42% 400 ms 2.00 kB 6.00 kB", "the end - 1")

	var trace struct{ TraceEvents []traceEvent }
	check(t, json.Unmarshal([]byte(written(t, p.WriteTrace)), &trace))
	var events []string
	for _, e := range trace.TraceEvents {
		events = append(events, fmt.Sprintln(e.Name, e.Duration, e.Args))
	}
	wantText(t, strings.Join(events, ""), "process_name 0 map[name:job (rank 1 of 4)]", "thread_name 0 map[name:rank 1 of 4]",
		"wait for shuffle in solving 200000 map[bytes:0 line:f.go:2]", "\nshuffle in solving 10000 map[bytes:4000 line:f.go:2]")

	var samples []string
	for _, s := range must(profile.ParseData([]byte(written(t, p.WritePprof)))).Sample {
		leaf := s.Location[0].Line[0]
		samples = append(samples, fmt.Sprintln(leaf.Function.Name, leaf.Line, s.Label["rank"], s.Label["communication"], s.Value))
	}
	wantText(t, strings.Join(samples, ""), "(shuffle in solving) 2 [rank 1 of 4] [waiting] [0 0 400000000]", "2 [rank 1 of 4] [moving] [0 0 20000000]", "(the end) 0")
}

func communication(v visit) {
	v.show(unbalanced(v.T).WriteHTML)
	v.see("header", "rank 1 of 4", "422 ms")
	v.see("#stage", "It waited for slower ranks")
	v.Click("nav button", "Ranks")
	v.see("#ranks tbody tr:first-child", "shuffle in solving", "f.go:2", "420 ms", "400 ms", "2.00 kB", "6.00 kB")
	v.Click("#ranks tbody tr", "f.go:1")
	v.see("#source [aria-current]", "first()", "2.00 ms communicating")
	v.Press("4")
	v.Eval(`document.getElementById("timeline").focus()`)
	v.Press("ArrowRight", "ArrowRight", "ArrowRight")
	v.see("#timeline-status", "shuffle in solving f.go:2", "rank 1 of 4")
	v.Press("Enter")
	v.see("#source [aria-current]", "second()")
}

func TestStepsTakeBoundedRoom(t *testing.T) {
	t.Parallel()
	const steps = 3 * recording.MaxSpans
	path := filepath.Join(t.TempDir(), "run.kiln")
	w := must(recording.Create(path, recording.Header{}, func(err error) { t.Error(err) }))
	for i := range steps {
		w.AddCollective(recording.Collective{Kind: "sum", Within: fmt.Sprint("turn ", i), Ranks: 2}, nil, time.Now(), recording.Cost{Time: 2, Waited: 1, Sent: 8})
	}
	check(t, w.Close())
	r := must(Open(path)).analyse().Ranks[0]
	if size := must(os.Stat(path)).Size(); size > 4<<20 || r.Runs != steps || r.Sent != 8*steps || len(r.Steps) != recording.MaxCollectives+1 {
		t.Errorf("%d bytes hold %d rows, and in all %+v", size, len(r.Steps), r.cost)
	}
	wantText(t, r.Steps[0].Kind, "past the recording's limit")
}

func TestInconsistentStepsAreRefused(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "run.kiln")
	w := must(recording.Create(path, recording.Header{}, func(err error) { t.Error(err) }))
	w.AddCollective(recording.Collective{Rank: 2, Ranks: 2}, nil, time.Now(), recording.Cost{})
	check(t, w.Close())
	_, err := Open(path)
	wantError(t, err, "refers to what it does not have")
}

func BenchmarkStep(b *testing.B) {
	steps := func(b *testing.B) {
		b.ReportAllocs()
		_ = kiln.Simulate(1, func(w *kiln.World) error {
			for b.Loop() {
				must(kiln.AllGather(b.Context(), w, 1))
			}
			return nil
		})
	}
	b.Run("plain", steps)
	r := must(kiln.NewRecorder(filepath.Join(b.TempDir(), "run.kiln")))
	b.Run("recorded", steps)
	if err := r.Close(); err != nil {
		b.Fatal(err)
	}
}
