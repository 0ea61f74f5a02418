package optiql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/emit"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exchange"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// A job runs a query over partitioned tables, as a series of exchanges.
type job struct {
	*Compiled
	world  *kiln.World
	digest uint64 // of the query

	// The World lets only one goroutine run at a time.
	columns      map[*table.Column]uint64 // the digests of the latest run
	distribution *plan.Distribution       // nil until the ranks have told each other their statistics
	routes       map[bool]*route          // with no answers yet, by whether the result goes to all ranks
	reached      map[waypoint]bool        // by an earlier run

	mutex  sync.Mutex
	codes  map[waypoint]*code
	latest []step // of the latest run, or else as they are if no rows are few
	closed bool
}

// A route is one way through the exchanges of a query, of which some ask whether their rows are few.
type route struct {
	whole     bool             // the result goes to all ranks
	few       []bool           // the answers so far
	exchanges []*plan.Exchange // which begin with those
	next      map[bool]*route  // by the next answer
}

// A waypoint is an exchange, and the route to it.
type waypoint struct {
	*route
	index int
}

// A step is an exchange, as it is shown in the plan.
type step struct {
	*plan.Exchange
	code   *code
	method string
}

// partOf returns this rank's rows of a source, and its World if it is partitioned.
func partOf(source table.Source) (table.Source, *kiln.World, error) {
	p, ok := source.(*table.Partitioned)
	if !ok {
		return source, nil, nil
	}
	switch _, twice := p.Part().(*table.Partitioned); {
	case p.World() == nil || isNil(p.Part()):
		return nil, p.World(), errors.New("the partitioned table lacks its World or its part")
	case twice:
		return nil, p.World(), errors.New("the part of a partitioned table cannot be partitioned")
	}
	return p.Part(), p.World(), nil
}

// compileTogether also takes this rank's mistake in the query, if it has one, to tell the others.
func compileTogether(ctx context.Context, b *binder, bound *plan.Query, mistake error, opts []kiln.Option) (*Compiled, error) {
	j := &job{world: b.world, routes: map[bool]*route{}, reached: map[waypoint]bool{}, codes: map[waypoint]*code{}}
	err := j.world.Together(ctx, "compiling a query", func(ctx context.Context) error {
		if mistake != nil {
			return mistake
		}
		j.digest = bound.Digest()
		j.Compiled = newCompiled(b, bound, opts)
		j.job = j
		return j.prepare(ctx)
	})
	if err != nil && j.Compiled != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j.Compiled, err
}

// prepare refuses what cannot be distributed, and compiles the first fragment if its data are at hand.
func (j *job) prepare(ctx context.Context) error {
	if err := j.compare(ctx, nil); err != nil {
		return err
	}
	exchanges, refusal := (&plan.Distribution{Query: j.main.query, Optimiser: plan.NewOptimiser(nil)}).Exchanges(nil, true)
	if refusal != nil {
		return &Error{refusal.Pos.File, refusal.Pos.Line, refusal.Reason}
	}
	if len(j.streams) > 0 {
		j.foresee(exchanges, newCode(exchanges[0].Query, nil))
		return nil
	}
	data, err := j.start(ctx, nil, true)
	if err != nil {
		return err
	}
	first := j.outset(true)
	exchanges = first.exchanges
	code, err := j.codeAt(first)
	if j.foresee(exchanges, code); err == nil && j.runs(exchanges[0]) {
		_, err = code.fitting(ctx, data)
	}
	return err
}

// foresee shows exchanges that have not run.
func (j *job) foresee(exchanges []*plan.Exchange, first *code) {
	steps := []step{{exchanges[0], first, ""}}
	for _, x := range exchanges[1:] {
		steps = append(steps, step{x, newCode(x.Query, nil), ""})
	}
	j.show(steps)
}

func (j *job) show(steps []step) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.latest = steps
}

// compare checks that the query, and what some more digests stand for, are the same on all ranks.
func (j *job) compare(ctx context.Context, more []digest) error {
	hashes := []uint64{j.digest}
	for _, d := range more {
		hashes = append(hashes, d.hash)
	}
	all, err := kiln.AllGather(ctx, j.world, hashes)
	for rank, theirs := range all {
		if theirs[0] != all[0][0] || len(theirs) != len(all[0]) {
			return fmt.Errorf("optiql: %w: rank %d has another query than rank 0, or its tables have other types, "+
				"or are not partitioned or in memory alike", kiln.ErrOutOfStep, rank)
		}
	}
	for i, d := range more {
		if rank := slices.IndexFunc(all, func(theirs []uint64) bool { return theirs[1+i] != all[0][1+i] }); rank >= 0 {
			return fmt.Errorf("optiql: %w: rank %d differs from rank 0 in %s", kiln.ErrOutOfStep, rank, d.of)
		}
	}
	return err
}

// start reads the files, and checks that the ranks agree in all that is not partitioned.
func (j *job) start(ctx context.Context, args Args, whole bool) (emit.Data, error) {
	copies := &copies{known: j.columns, used: map[*table.Column]uint64{}}
	data, err := j.data(ctx, args, copies)
	if err != nil {
		return data, err
	}
	j.columns = copies.used
	copies.addValue("whether it calls Run or RunPartitioned", whole)
	for _, name := range slices.Sorted(maps.Keys(data.Params)) {
		copies.addValue(fmt.Sprintf("the parameter %q", name), data.Params[name])
	}
	if err := j.compare(ctx, copies.digests); err != nil || j.distribution != nil {
		return data, err
	}
	q := j.main.query
	summaries, err := kiln.AllGather(ctx, j.world, q.Summarise(data.Tables))
	if err == nil {
		j.distribution = &plan.Distribution{Query: q, Optimiser: q.AgreedOptimiser(summaries)}
	}
	return data, err
}

// outset returns the first waypoint of a run.
func (j *job) outset(whole bool) waypoint {
	if j.routes[whole] == nil {
		j.routes[whole] = j.newRoute(whole, nil)
	}
	return waypoint{j.routes[whole], 0}
}

// after returns the route that has one more answer.
func (j *job) after(r *route, few bool) *route {
	if r.next[few] == nil {
		r.next[few] = j.newRoute(r.whole, append(slices.Clip(r.few), few))
	}
	return r.next[few]
}

func (j *job) newRoute(whole bool, few []bool) *route {
	exchanges, _ := j.distribution.Exchanges(few, whole) // few rows are refused nothing that many are not
	return &route{whole, few, exchanges, map[bool]*route{}}
}

func (j *job) codeAt(at waypoint) (*code, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.closed {
		return nil, kiln.ErrClosed
	}
	if j.codes[at] == nil {
		j.codes[at] = newCode(at.exchanges[at.index].Query, j.main.opts)
	}
	return j.codes[at], nil
}

// reach returns the code of a fragment. The first time, the ranks compile it and wait for each other,
// so that a profile does not blame that wait on the exchange.
func (j *job) reach(ctx context.Context, at waypoint, data emit.Data) (*code, error) {
	code, err := j.codeAt(at)
	if err != nil || j.reached[at] {
		return code, err
	}
	err = j.world.Together(ctx, "compiling a fragment of a query", func(ctx context.Context) (err error) {
		if j.runs(at.exchanges[at.index]) {
			_, err = code.fitting(ctx, data)
		}
		return err
	})
	j.reached[at] = err == nil
	return code, err
}

func (j *job) runs(x *plan.Exchange) bool { return !x.OnFirst || j.world.Rank() == 0 }

// run returns the whole result, or this rank's part.
func (j *job) run(ctx context.Context, args Args, whole bool) (result *table.Table, err error) {
	err = j.world.Together(ctx, "a query", func(ctx context.Context) error {
		data, err := j.start(ctx, args, whole)
		if err != nil {
			return err
		}
		var steps []step
		var rows *exchange.Rows
		for at := j.outset(whole); at.index < len(at.exchanges); at.index++ {
			x, previous := at.exchanges[at.index], rows
			code, err := j.reach(ctx, at, data)
			if err != nil {
				return err
			}
			if err := j.world.Together(ctx, x.Purpose(), func(ctx context.Context) (err error) {
				rows, err = j.exchange(ctx, x, code, data, previous)
				return err
			}); err != nil {
				return err
			}
			if x.Move == plan.Probe {
				steps[len(steps)-1].method = previous.Method
			}
			if steps = append(steps, step{x, code, rows.Method}); x.Move.Asks() {
				at.route = j.after(at.route, rows.Few)
			}
		}
		result = rows.Table
		j.show(steps)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// exchange runs a fragment, and moves its rows into the data. A probe moves the previous rows too.
func (j *job) exchange(ctx context.Context, x *plan.Exchange, code *code, data emit.Data, previous *exchange.Rows) (*exchange.Rows, error) {
	var made *table.Table
	var err error
	if j.runs(x) {
		made, err = code.run(ctx, data)
	} else {
		made, err = x.NoRows()
	}
	if err != nil {
		return nil, err
	}
	for _, in := range x.Frees {
		delete(data.Tables, in)
	}
	rows, err := exchange.Move(ctx, j.world, x, made, previous)
	if large, ok := errors.AsType[*exchange.TooLarge](err); ok {
		return nil, &Error{x.Pos.File, x.Pos.Line, large.Message}
	} else if err != nil {
		return nil, err
	}
	if data.Tables[x.Result] = rows.Table; x.Move == plan.Probe {
		data.Tables[previous.Result] = previous.Table
	}
	return rows, nil
}

func (j *job) plan() (parts []string) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for _, s := range j.latest {
		parts = append(parts, s.Heading(s.method)+s.code.plan())
	}
	return parts
}

func (j *job) firstCode() *code {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.latest[0].code
}

func (j *job) close() (err error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.closed = true
	for _, c := range j.codes {
		err = errors.Join(err, c.close())
	}
	return err
}
