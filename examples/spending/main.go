// Spending joins customers to their orders in OptiQL, and fits a regression to the result in OptiML:
// first as one compiled function, and then as two that pass their values through Go.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	ql "github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/ops"
)

type customer struct{ ID, Age int }

type order struct {
	Customer int
	Amount   float64
}

// A sample is one customer who has ordered.
type sample struct{ Age, Orders, Spent float64 }

var (
	age    = ops.FieldOf(func(s *sample) *float64 { return &s.Age })
	placed = ops.FieldOf(func(s *sample) *float64 { return &s.Orders })
	spent  = ops.FieldOf(func(s *sample) *float64 { return &s.Spent })
)

func samples(customers, orders ql.Query) ql.Query {
	return customers.Join(orders, ql.On("ID", "Customer")).Where(ql.Col("Amount").Gt(0)).
		GroupBy("ID", "Age").Agg(ql.Count().As("Orders"), ql.Col("Amount").Sum().As("Spent"))
}

// fit returns the intercept, and the weights of the age and the number of orders.
func fit(rows ops.Rep[[]sample]) optiml.Vector[float64] {
	features := ops.FlatMap(rows, func(s ops.Rep[sample]) ops.Rep[[]float64] {
		return ops.SliceOf(ops.Const(1.0), age.Get(s), placed.Get(s))
	})
	return optiml.MatrixOf(features, ops.Len(rows), ops.Const(3)).LeastSquares(optiml.VectorOf(ops.Map(rows, spent.Get)))
}

// together compiles both languages into one function, which reads the slices in place.
func together(ctx context.Context, customers []customer, orders []order) ([]float64, error) {
	f, err := kiln.Compile2(ctx, func(customers ops.Rep[[]customer], orders ops.Rep[[]order]) optiml.Vector[float64] {
		return fit(ql.Collect[sample](samples(ql.FromRep(customers), ql.FromRep(orders))))
	})
	if err != nil {
		return nil, err
	}
	weights, err := f.Call(ctx, customers, orders)
	return weights, errors.Join(err, f.Close())
}

// apart compiles each on its own. The query then has statistics, and Go can look at the samples.
func apart(ctx context.Context, customers []customer, orders []order) ([]float64, error) {
	result, err := samples(ql.FromRows(customers), ql.FromRows(orders)).Run(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := table.Rows[sample](result)
	if err != nil {
		return nil, err
	}
	f, err := kiln.Compile1(ctx, fit)
	if err != nil {
		return nil, err
	}
	weights, err := f.Call(ctx, rows)
	return weights, errors.Join(err, f.Close())
}

func main() {
	// Each order costs 20, and a customer's first one 5 more, plus half their age. Refunds do not count.
	var customers []customer
	var orders []order
	for id := range 1000 {
		c := customer{id, 18 + id%61}
		customers, orders = append(customers, c), append(orders, order{id, 25 + float64(c.Age)/2}, order{id, -10})
		for range id % 7 {
			orders = append(orders, order{id, 20})
		}
	}
	for _, run := range []func(context.Context, []customer, []order) ([]float64, error){together, apart} {
		weights, err := run(context.Background(), customers, orders)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.3f\n", weights)
	}
}
