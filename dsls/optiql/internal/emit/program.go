// Package emit stages a plan as Kiln's patterns, which the compiler then fuses into loops.
//
// A row in flight is little more than its places in the scanned tables, and a column is read where
// it is used. Each expression is staged in two steps. The first, outside all loops, works out its
// shape and stages what does not depend on the row; the second stages its value for a row.
package emit

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
)

func init() { lms.Library() }

// Data is what a query runs on.
type Data struct {
	Tables map[*plan.Input]*table.Table
	Params map[string]any // as for literals
}

// A Program is the code of a query, for data of which certain facts are true.
type Program struct {
	*kiln.DynamicFunc
	Plan  string
	query *plan.Query
	slots []slot
	facts map[stored]facts
}

// stored names a column of an input.
type stored struct {
	input *plan.Input
	name  string
}

// A slot is one argument of a program.
type slot struct {
	stored
	part  part
	param string
}

type part uint8

const (
	rowCount part = iota
	values
	nulls
	textBytes
	textOffsets
	parameter
)

// An emitter stages one query and its subqueries.
type emitter struct {
	*plan.Optimiser
	facts      map[stored]facts
	arguments  map[slot]dynamic
	pools      map[stored]*pool
	subqueries map[*plan.Query]*relation
}

func (d Data) column(s stored) *table.Column {
	c, _ := d.Tables[s.input].Column(s.name) // the caller has checked the fields
	return c
}

// prepare finds what a query needs of its data, and what it may assume.
func prepare(q *plan.Query, d Data, earlier *Program) *Program {
	p := &Program{query: q, facts: map[stored]facts{}}
	want := func(s slot) {
		if !slices.Contains(p.slots, s) {
			p.slots = append(p.slots, s)
		}
	}
	q.Walk(func(n *plan.Node) {
		if n.Kind != plan.Scan || n.Input.Record != nil {
			return
		}
		want(slot{stored: stored{input: n.Input}})
		for _, c := range n.Columns {
			s := stored{n.Input, c.Name}
			f := exactFacts(d.column(s))
			if earlier == nil {
				f = f.loosened(c.Type)
			} else {
				f = f.after(earlier.facts[s], c.Type)
			}
			p.facts[s] = f
			for _, part := range f.parts() {
				want(slot{stored: s, part: part})
			}
		}
	}, func(e *plan.Expr) {
		if e.Op == plan.Param {
			want(slot{part: parameter, param: e.Value.(*plan.Parameter).Name})
		}
	})
	return p
}

func (p *Program) arguments(d Data) []any {
	return mapped(p.slots, func(s slot) any { return d.argument(s, p.facts[s.stored]) })
}

func (d Data) argument(s slot, f facts) any {
	switch s.part {
	case rowCount:
		return d.Tables[s.input].Len()
	case parameter:
		return d.Params[s.param]
	}
	c := d.column(s.stored)
	switch data := c.Data(); {
	case s.part == values:
		return widened(data.Values, f.values)
	case s.part == nulls && data.Nulls == nil:
		return make([]bool, c.Len())
	case s.part == nulls:
		return data.Nulls
	case s.part == textBytes:
		return textsOf(c, f).Bytes
	default:
		return widened(offsetsOf(textsOf(c, f)), f.offsets)
	}
}

func (p *Program) emitter(d Data, arguments []dynamic) *emitter {
	e := &emitter{plan.NewOptimiser(d.Tables), p.facts, map[slot]dynamic{}, map[stored]*pool{}, map[*plan.Query]*relation{}}
	for i, s := range p.slots {
		e.arguments[s] = arguments[i]
	}
	return e
}

// Compile returns a program that fits the data. If there is an earlier one for the same query, the
// new one assumes no more than that did.
func Compile(ctx context.Context, q *plan.Query, d Data, earlier *Program, opts ...kiln.Option) (_ *Program, err error) {
	p := prepare(q, d, earlier)
	params, results := mapped(p.arguments(d), reflect.TypeOf), []reflect.Type{}
	for _, out := range q.Outputs {
		results = append(results, resultType(out.Type), reflect.TypeFor[[]bool]())
	}
	p.DynamicFunc, err = kiln.CompileDynamic(ctx, params, results, func(arguments []dynamic) []dynamic {
		e := p.emitter(d, arguments)
		columns := e.resultColumns(q)
		p.Plan = plan.Print(q, e.Order)
		return columns
	}, opts...)
	return p, err
}

// Fits reports whether all that the program assumes is true of the data.
func (p *Program) Fits(d Data) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(p.facts)), func(s stored) bool { return !p.facts[s].cover(exactFacts(d.column(s))) })
}

// Run calls the program on data that it fits.
func (p *Program) Run(ctx context.Context, d Data) (*table.Table, error) {
	results, err := p.Call(ctx, p.arguments(d)...)
	if err != nil {
		return nil, err
	}
	columns := make([]*table.Column, len(p.query.Outputs))
	for i, out := range p.query.Outputs {
		if columns[i], err = table.NewColumn(p.query.Names[i], resultData(out.Type, results[2*i], results[2*i+1].([]bool))); err != nil {
			return nil, fmt.Errorf("optiql: %w", err)
		}
	}
	return table.New(columns...)
}
