// Package benchmarks has the benchmark apps, written as a user would write them, each beside the
// plain Go loop that it is checked against.
package benchmarks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kiln-dsl/kiln"
)

type app struct {
	name      string
	tolerance float64                                                             // relative, on checksums and on each float of the result
	compile   func(context.Context, []kiln.Option) (*kiln.Program, binder, error) // a query across ranks may have no program yet
}

// A binder gives a compiled app its inputs.
type binder func(*inputs) trial

// A trial is the same work done in two ways.
type trial struct {
	kiln  func() (any, error)
	plain func() any
}

var apps = []app{
	pipelineApp, blackScholesApp, softmaxApp, mandelbrotApp, kmeansApp, logregApp, gdaApp, gemmApp, jacobiApp,
	denseApp("100", 100), denseApp("1m", 1e6), sparseApp("100", 100), sparseApp("1m", 1e6), sortApp, pagerankApp,
}

// Names lists the apps.
func Names() []string {
	var names []string
	for _, a := range apps {
		names = append(names, a.name)
	}
	for _, q := range queryApps {
		names = append(names, q.name)
	}
	return names
}

// Known returns an error that lists the apps, unless name is one of them.
func Known(name string) error {
	if !slices.Contains(Names(), name) {
		return fmt.Errorf("there is no app %q; the apps are %s", name, strings.Join(Names(), ", "))
	}
	return nil
}

func find(ctx context.Context, name string, data Data) (app, error) {
	switch i := slices.Index(Names(), name); {
	case i < 0:
		return app{}, Known(name)
	case i < len(apps):
		return apps[i], nil
	default:
		return queryApps[i-len(apps)].load(ctx, data)
	}
}

// Compile compiles an app without running it.
func Compile(ctx context.Context, name string, opts ...kiln.Option) (*kiln.Program, error) {
	a, err := find(ctx, name, Data{})
	if err != nil {
		return nil, err
	}
	p, _, err := a.compile(ctx, opts)
	return p, err
}

// Data says where the inputs come from.
type Data struct {
	Dir   string  // holds them as APP_NAME.npy, where APP ends before any _, and TPC-H in tpch-sf1; if it is empty, they are generated
	Scale float64 // generated inputs are this many times the standard ones; 0 means 1

	// World, if it is not nil, spreads the inputs over its ranks. Run is then collective.
	World *kiln.World

	share     func(n int) (lo, hi int) // in place of that of the World
	unchecked bool                     // so tables can be larger than the interpreter could query
}

// A Result is the timing of one app. Allocating the result is part of every time.
type Result struct {
	Target  string // empty if the app compiles as it runs
	Compile time.Duration
	First   time.Duration // compiling, and the first call
	Median  time.Duration // of Runs calls, after two to warm up
	Min     time.Duration
	Runs    int
	Copying time.Duration // the mean that a call spends in copying to and from a worker process
	Plain   time.Duration // the median for plain Go, on one thread; 0 for queries, which are checked against answers
	Kernels []Kernel      // that GPUs ran in the timed calls

	// PeakMemory is the resident bytes of each rank, inputs included, until the check starts; or 0 where the system does not tell.
	PeakMemory []int64

	// Across ranks, each time is that of the slowest, and plain Go runs on one thread of each.
	Steps     int64 // the collective steps of one call
	BytesSent int64 // in one call, by all ranks together

	// Checksum is the sum of r[i] * (1 + i%101) over the result in row-major order, where the i of
	// a group is its key. For a sort it is the sum of r[i] * (i+1), modulo 2^64.
	Checksum  json.Number
	Tolerance float64 // how far another implementation's checksum may be from it, relatively
}

// A Kernel is the runs of one kernel on one GPU, added up.
type Kernel struct {
	Name, Line   string
	Device, Runs int
	Time         time.Duration
	Bytes        int64 // the sizes of the arrays that it read or wrote
}

// workSince returns a function that tells how long p has copied from now on, and what GPUs have run for it.
func workSince(p *kiln.Program) func() (copying time.Duration, kernels []Kernel) {
	if p == nil {
		return func() (time.Duration, []Kernel) { return 0, nil }
	}
	copied, before := p.CopyTime(), p.DeviceStats().Kernels
	return func() (_ time.Duration, kernels []Kernel) {
		for i, k := range p.DeviceStats().Kernels {
			if i < len(before) { // the list only grows
				k.Runs, k.Time, k.Bytes = k.Runs-before[i].Runs, k.Time-before[i].Time, k.Bytes-before[i].Bytes
			}
			if k.Runs > 0 && len(k.Lines) > 0 {
				kernels = append(kernels, Kernel{k.Name, k.Lines[0].Short(), k.Device, k.Runs, k.Time, k.Bytes})
			}
		}
		return p.CopyTime() - copied, kernels
	}
}

// Run compiles an app, checks it against plain Go, and times both.
func Run(ctx context.Context, name string, data Data, opts ...kiln.Option) (r Result, err error) {
	resetPeakMemory()
	if data.World == nil {
		return run(ctx, name, data, opts)
	}
	err = data.World.Together(ctx, "the app "+name, func(ctx context.Context) (err error) {
		if opts, err = spread(name, data.World, opts); err == nil {
			r, err = run(ctx, name, data, opts)
		}
		return err
	})
	return r, err
}

func run(ctx context.Context, name string, data Data, opts []kiln.Option) (r Result, err error) {
	a, err := find(ctx, name, data)
	if err != nil {
		return r, err
	}
	in := newInputs(name, data)
	in.ctx = ctx
	start := time.Now()
	p, bind, err := a.compile(ctx, opts)
	if err != nil {
		return r, err
	}
	if r = (Result{Compile: in.slowest(start), Tolerance: a.tolerance}); p != nil {
		defer func() { err = cmp.Or(err, p.Close()) }()
		r.Target = p.Target()
	}

	t := bind(in)
	if in.err != nil {
		return r, in.err
	}
	first, err := in.measure(1, 1, t.kiln)
	if err != nil {
		return r, err
	}
	r.First = r.Compile + first[0]
	traffic := in.trafficSince()
	got, err := t.kiln()
	if err != nil {
		return r, err
	}
	r.Steps, r.BytesSent = traffic()
	work := workSince(p)
	times, err := in.measure(5, 31, t.kiln)
	if err != nil {
		return r, err
	}
	r.Median, r.Min, r.Runs = times[len(times)/2], times[0], len(times)
	r.Copying, r.Kernels = work()
	r.Copying /= time.Duration(r.Runs)
	r.PeakMemory = fromAll(in.team, peakMemory())

	var want any
	if times, err = in.measure(1, 3, func() (any, error) { want = t.plain(); return want, ctx.Err() }); err != nil {
		return r, err
	}
	if _, notGo := want.(answers); !notGo {
		r.Plain = times[len(times)/2]
	}
	r.Checksum, err = in.holding(name).check(got, want, a.tolerance)
	return r, cmp.Or(in.err, err)
}

// Repeat compiles an app, and calls it for about a second. It is for a profile, so it neither checks nor times.
func Repeat(ctx context.Context, name string, data Data, opts ...kiln.Option) error {
	data.unchecked = true
	p, t, err := prepare(ctx, name, data, opts)
	if err != nil {
		return err
	}
	_, err = alone().measure(3, 20, t.kiln)
	return cmp.Or(err, p.Close())
}

// prepare returns a compiled app, which has its inputs.
func prepare(ctx context.Context, name string, data Data, opts []kiln.Option) (p *kiln.Program, t trial, err error) {
	a, err := find(ctx, name, data)
	if err != nil {
		return nil, t, err
	}
	p, bind, err := a.compile(ctx, opts)
	if err != nil {
		return nil, t, err
	}
	in := newInputs(name, data)
	if t = bind(in); in.err != nil {
		return nil, t, cmp.Or(in.err, p.Close())
	}
	return p, t, nil
}

// measure returns the sorted times of calls of f, as many as fit a budget, within bounds.
func (t *team) measure(least, most int, f func() (any, error)) ([]time.Duration, error) {
	const budget = 1500 * time.Millisecond
	var times []time.Duration
	fromAll(t, true) // so that all start together
	for spent := time.Duration(0); len(times) < least || len(times) < most && spent < budget; spent += times[len(times)-1] {
		start := time.Now()
		if _, err := f(); err != nil {
			return nil, err
		}
		times = append(times, t.slowest(start))
	}
	slices.Sort(times)
	return times, t.err
}
