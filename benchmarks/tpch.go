package benchmarks

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/benchmarks/internal/tpch"
	"github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// A queryApp runs TPC-H queries one after another. It needs its tables before it can compile.
type queryApp struct {
	name        string
	first, last int
}

var queryApps = []queryApp{{"tpch_q1", 1, 1}, {"tpch_q3", 3, 3}, {"tpch_q6", 6, 6}, {"tpch_q14", 14, 14}, {"tpch_q18", 18, 18}, {"tpch_all", 1, tpch.Queries}}

// answers stand in for plain Go: those that came with the tables, or else the interpreter's.
type answers struct {
	first int
	of    func(number int) (tpch.Answer, error)
}

func (q queryApp) load(ctx context.Context, data Data) (_ app, err error) {
	generatedScale := 0.01
	if data.unchecked {
		generatedScale = 0.1
	}
	var db tpch.Database
	want := answers{first: q.first}
	if data.Dir != "" {
		dir := filepath.Join(data.Dir, "tpch-sf1")
		if _, err := tpch.ReadAnswer(data.Dir, 1); err == nil {
			dir = data.Dir
		}
		db, err = tpch.ReadShare(ctx, data.World, dir)
		want.of = func(number int) (tpch.Answer, error) { return tpch.ReadAnswer(dir, number) }
	} else {
		db, err = tpch.Generate(generatedScale * data.scale())
		whole := db // which is small, or the interpreter could not query it
		if err == nil && data.World != nil {
			db = whole.Share(data.World)
		}
		want.of = func(number int) (tpch.Answer, error) {
			t, err := whole.Query(number).Run(ctx, kiln.Target("interp"))
			if err != nil {
				return nil, err
			}
			return tpch.AnswerOf(t), nil
		}
	}
	return app{q.name, 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
		var queries []*optiql.Compiled
		for number := q.first; number <= q.last; number++ {
			c, err := db.Query(number).Compile(ctx, opts...)
			if err != nil {
				return nil, nil, err
			}
			queries = append(queries, c)
		}
		run := func() (_ any, err error) {
			results := make([]*table.Table, len(queries))
			for i, c := range queries {
				if results[i], err = c.Run(ctx, nil); err != nil {
					return nil, err
				}
			}
			return results, nil
		}
		return queries[0].Program(), func(*inputs) trial { return trial{run, func() any { return want }} }, nil
	}}, err
}

// check compares every cell, and returns the checksum of those that are numbers.
func (a answers) check(results []*table.Table) (json.Number, error) {
	var cells []float64
	for i, t := range results {
		want, err := a.of(a.first + i)
		if err == nil {
			err = want.Check(t)
		}
		if err != nil {
			return "", fmt.Errorf("query %d: %w", a.first+i, err)
		}
		for row := range t.Len() {
			for _, c := range t.Columns() {
				switch x := c.Value(row).(type) {
				case int64:
					cells = append(cells, float64(x))
				case float64:
					cells = append(cells, x)
				case table.Decimal:
					cells = append(cells, x.Float64())
				}
			}
		}
	}
	sum := 0.0
	for i, x := range cells {
		sum += x * float64(1+i%101)
	}
	return json.Number(strconv.FormatFloat(sum, 'g', -1, 64)), nil
}
