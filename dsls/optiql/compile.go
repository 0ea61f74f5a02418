package optiql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/emit"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exact"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// Args are what a run sets, by name: a value for a [Param], and a table.Source for an [Input].
type Args map[string]any

// A Compiled is a query that can be run many times: from many goroutines at once, unless it reads a partitioned table.
//
// Its code assumes what the statistics of its tables showed, with some room: the ranges of numbers,
// which columns have nulls, which are unique or sorted. Each run checks that, and if it does not
// hold, compiles again with fewer assumptions.
type Compiled struct {
	inputs  []*plan.Input
	params  map[string]*plan.Parameter
	reads   map[*plan.Input][]table.Field
	streams []*stream
	main    *code
	job     *job // which runs instead of main, if a table is partitioned
}

// Compile checks the query and compiles it for its tables. One that reads files is compiled as it first
// runs, and so is most of one that reads a partitioned table.
func (q Query) Compile(ctx context.Context, opts ...kiln.Option) (*Compiled, error) {
	b, bound, err := bind(q, here())
	if err == nil && slices.ContainsFunc(b.inputs, func(in *plan.Input) bool { return in.Source == nil }) {
		err = errors.New("optiql: a query over FromRep is part of a staged function; use Collect")
	}
	if err == nil && kiln.WorldOf(opts...) != nil {
		err = errors.New("optiql: a query takes no option Across; it runs across ranks if it reads a partitioned table, as from table.Partition")
	}
	if b.world != nil {
		return compileTogether(ctx, b, bound, err, opts)
	}
	if err != nil {
		return nil, err
	}
	c := newCompiled(b, bound, opts)
	if len(c.streams) == 0 {
		data, err := c.data(ctx, nil, nil)
		if err == nil {
			_, err = c.main.fitting(ctx, data)
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

func newCompiled(b *binder, bound *plan.Query, opts []kiln.Option) *Compiled {
	opts = slices.Clone(opts)
	c := &Compiled{inputs: b.inputs, params: b.params, reads: map[*plan.Input][]table.Field{}, main: newCode(bound, opts)}
	bound.Walk(func(n *plan.Node) {
		if n.Kind == plan.Scan {
			c.reads[n.Input] = append(c.reads[n.Input], fieldsOf(n)...)
		}
	}, func(*plan.Expr) {})
	for _, s := range bound.Streams() {
		c.streams = append(c.streams, &stream{s, newCode(s.Partial, opts), newCode(s.Merge, opts)})
	}
	return c
}

func fieldsOf(scan *plan.Node) (fields []table.Field) {
	for _, c := range scan.Columns {
		fields = append(fields, table.Field{Name: c.Name, Type: c.Type})
	}
	return fields
}

// Run compiles the query, runs it once with its defaults, and closes it.
func (q Query) Run(ctx context.Context, opts ...kiln.Option) (*table.Table, error) {
	c, err := q.Compile(ctx, opts...)
	if err != nil {
		return nil, err
	}
	t, err := c.Run(ctx, nil)
	return t, errors.Join(err, c.Close())
}

// Run returns the result of the query. Parameters and inputs that args lacks have their defaults.
// Overflow is a *kiln.Trap, with the line of the expression. Over partitioned tables, each rank gets the whole result.
func (c *Compiled) Run(ctx context.Context, args Args) (*table.Table, error) {
	if c.job != nil {
		return c.job.run(ctx, args, true)
	}
	data, err := c.data(ctx, args, nil)
	if err != nil {
		return nil, err
	}
	return c.main.run(ctx, data)
}

// RunPartitioned is Run for a result that is too large for one rank, of a query over partitioned tables. Each rank's
// part is a [*table.Table]. The parts need not be even: rank 0 may have all of a small result.
func (c *Compiled) RunPartitioned(ctx context.Context, args Args) (*table.Partitioned, error) {
	if c.job == nil {
		return nil, errors.New("optiql: the query reads no partitioned table; use Run")
	}
	part, err := c.job.run(ctx, args, false)
	if err != nil {
		return nil, err
	}
	return table.Partition(c.job.world, part), nil
}

// RunPartitioned is [Query.Run] for [Compiled.RunPartitioned].
func (q Query) RunPartitioned(ctx context.Context, opts ...kiln.Option) (*table.Partitioned, error) {
	c, err := q.Compile(ctx, opts...)
	if err != nil {
		return nil, err
	}
	p, err := c.RunPartitioned(ctx, nil)
	return p, errors.Join(err, c.Close())
}

// data checks the arguments, and reads the files. If copies is not nil, it is told of the tables that are not partitioned.
func (c *Compiled) data(ctx context.Context, args Args, copies *copies) (_ emit.Data, err error) {
	data := emit.Data{Tables: map[*plan.Input]*table.Table{}, Params: defaults(c.params)}
	sources, known := map[*plan.Input]table.Source{}, slices.Collect(maps.Keys(c.params))
	for _, in := range c.inputs {
		if sources[in] = in.Source; in.Name != "" {
			known = append(known, in.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		i := slices.IndexFunc(c.inputs, func(in *plan.Input) bool { return in.Name == name && name != "" })
		switch {
		case i >= 0:
			sources[c.inputs[i]], err = c.replacement(c.inputs[i], args[name])
		case c.params[name] != nil:
			data.Params[name], err = argument(c.params[name], args[name])
		default:
			err = fmt.Errorf("the query has no such parameter or input; it has %q", slices.Sorted(slices.Values(known)))
		}
		if err != nil {
			return data, fmt.Errorf("optiql: the argument %q: %w", name, err)
		}
	}
	for _, in := range c.inputs {
		fields, isRead := c.reads[in]
		if _, inMemory := in.Source.(*table.Table); inMemory && isRead {
			if data.Tables[in], err = load(ctx, sources[in], fields); err != nil {
				return data, err
			}
			if copies != nil && !in.Spread {
				copies.addTable(in, data.Tables[in], fields)
			}
		}
	}
	for _, s := range c.streams {
		in := s.Scan.Input
		rows := batches(ctx, sources[in], fieldsOf(s.Scan))
		if copies != nil && !in.Spread && s.Enough < 0 { // a limit reads more or less, by the size of a batch; rank 0 then decides
			rows = copies.addBatches(in, rows)
		}
		if data.Tables[s.Result], err = s.run(ctx, rows, data.Params); err != nil {
			return data, err
		}
	}
	return data, nil
}

func defaults(params map[string]*plan.Parameter) map[string]any {
	values := map[string]any{}
	for name, p := range params {
		values[name] = p.Default
	}
	return values
}

// replacement checks that an argument is a source like an input's, with the fields that the query reads.
func (c *Compiled) replacement(in *plan.Input, arg any) (table.Source, error) {
	source, ok := arg.(table.Source)
	if !ok || isNil(source) {
		return nil, fmt.Errorf("it must be a table, not %T", arg)
	}
	source, w, err := partOf(source)
	switch {
	case err != nil:
		return nil, err
	case in.Spread && w != c.job.world:
		return nil, errors.New("it must be partitioned over the same World as the table that the query was compiled for")
	case !in.Spread && w != nil:
		return nil, errors.New("it is partitioned, but the query was compiled for a table that is not")
	}
	fields := source.Fields()
	for _, f := range c.reads[in] {
		i, err := table.Find(fields, f.Name)
		if err != nil {
			return nil, err
		}
		if fields[i].Type != f.Type {
			return nil, fmt.Errorf("the column %q has the type %v, but the query is for %v; for a text file, set the types in its options", f.Name, fields[i].Type, f.Type)
		}
	}
	return source, nil
}

// argument returns a Go value as one of a parameter's type, if that loses nothing.
func argument(p *plan.Parameter, arg any) (any, error) {
	if meant, ok, err := reread(arg, p.Type); err != nil {
		return nil, err
	} else if ok {
		arg = meant
	}
	if day, ok := arg.(table.Date); ok && p.Type == timeType {
		arg = day.Time()
	}
	value, t, err := constant(arg)
	n, _ := value.(table.Int128)
	d, isNumber := table.Decimal{Unscaled: n, Scale: t.Scale}, t == intType || t.Kind == table.DecimalKind
	switch {
	case err != nil:
		return nil, err
	case arg == nil:
		return nil, errors.New("a parameter cannot be null")
	case isNumber && p.Type == floatType:
		return d.Float64(), nil
	case isNumber && p.Type.Kind == table.DecimalKind:
		if d, ok := d.Rescale(p.Type.Scale); ok && exact.Only(d.Unscaled.Big()).Within(exact.Digits(18)) {
			return d.Unscaled, nil
		}
	case t == p.Type:
		return value, nil
	}
	return nil, fmt.Errorf("a parameter of the type %v cannot hold the %v %v", p.Type, t, arg)
}

// Plan returns the steps of the query as the optimiser has left them, each above its inputs, with
// the method in brackets and an estimate of the rows. A join indexes its second input. The text is
// for people, and changes between releases. Over partitioned tables, it has each exchange as the latest run did it.
func (c *Compiled) Plan() string {
	var parts []string
	for _, s := range c.streams {
		parts = append(parts, "for each batch of a file, as columns #0, #1...\n"+s.partial.plan())
	}
	if c.job != nil {
		return strings.Join(append(parts, c.job.plan()...), "\n")
	}
	return strings.Join(append(parts, c.main.plan()), "\n")
}

// Program returns the latest code of the query, for its Explain; or nil, if a query over files has not run yet.
// Over partitioned tables it is that of the first exchange, which some ranks may lack.
func (c *Compiled) Program() *kiln.Program {
	code := c.main
	if c.job != nil {
		code = c.job.firstCode()
	}
	if p := code.latest(); p != nil {
		return p.Program
	}
	return nil
}

// Close unloads the code once the current runs have returned. Later ones fail with kiln.ErrClosed. It is not collective.
func (c *Compiled) Close() error {
	err := c.main.close()
	if c.job != nil {
		err = errors.Join(err, c.job.close())
	}
	for _, s := range c.streams {
		err = errors.Join(err, s.partial.close(), s.merge.close())
	}
	return err
}
