// Package physics is simulations that are written in OptiMesh: [Heat], [Convection] and [Water].
//
// Each is a struct of settings, whose Start compiles it for a mesh. Values are in the numbering of that mesh.
// A simulation gives the same bits for any number of threads.
package physics

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/ops"
)

type scalar = ops.Rep[float64]

// courant is the share of the longest stable time step that is taken.
const courant = 0.9

// A Simulation is the state of an app at some time. It is not safe to use from many goroutines.
type Simulation struct {
	advance    *kiln.Func3[state, float64, int, state]
	now, spare state
	measures   []float64 // of what each value of the first column stands for
	fields     func(state) []Field
}

// A Field is one result of a simulation.
type Field struct {
	Name   string
	Kind   optimesh.Kind // Vertices or Cells
	Width  int           // 1 for a scalar, and 3 for a vector
	Values []float64     // those of each element in turn
}

// A state has as many columns as the app needs. The first is the quantity that is conserved.
type state struct {
	columns  [3][]float64
	time     float64
	timeStep float64
	steps    int
}

var (
	columnsOf  = ops.FieldOf(func(s *state) *[3][]float64 { return &s.columns })
	timeOf     = ops.FieldOf(func(s *state) *float64 { return &s.time })
	timeStepOf = ops.FieldOf(func(s *state) *float64 { return &s.timeStep })
	stepsOf    = ops.FieldOf(func(s *state) *int { return &s.steps })
)

// A scheme is a staged app.
type scheme[E optimesh.Element] func(d *optimesh.Domain, columns []optimesh.Field[E, float64]) (step func(dt scalar), timeStep func() scalar)

// start compiles the loop in time of a scheme.
func start[E optimesh.Element](ctx context.Context, m *optimesh.Mesh, initial [][]float64, app scheme[E], opts []kiln.Option) (*Simulation, error) {
	advance, err := kiln.Compile3(ctx, func(from ops.Rep[state], until scalar, most ops.Rep[int]) ops.Rep[state] {
		d, fields := m.Stage(), make([]optimesh.Field[E, float64], len(initial))
		for k := range fields {
			fields[k] = optimesh.FieldOf[E](d, ops.ArrayAt[[]float64](columnsOf.Get(from), ops.Const(k)))
		}
		step, timeStep := app(d, fields)
		time, stable, steps := ops.NewVar(timeOf.Get(from)), ops.NewVar(timeStep()), ops.NewVar(ops.Const(0))
		next := func() scalar { return ops.Min(ops.Add(time.Get(), stable.Get()), until) }
		ops.While(func() ops.Rep[bool] {
			return ops.And(ops.Lt(steps.Get(), most), ops.And(ops.Gt(next(), time.Get()), ops.Lt(next(), ops.Const(math.Inf(1)))))
		}, func() {
			step(ops.Min(stable.Get(), ops.Sub(until, time.Get())))
			time.Set(next())
			stable.Set(timeStep()) // here it fuses with the step
			steps.Set(ops.AddC(steps.Get(), 1))
		})
		columns := slices.Repeat([]ops.Rep[[]float64]{ops.Const[[]float64](nil)}, len(state{}.columns))
		for k, f := range fields {
			columns[k] = f.Values()
		}
		return ops.Struct(columnsOf.Is(ops.Array[[3][]float64](columns...)),
			timeOf.Is(time.Get()), timeStepOf.Is(stable.Get()), stepsOf.Is(ops.Add(stepsOf.Get(from), steps.Get())))
	}, opts...)
	if err != nil {
		return nil, err
	}
	s := &Simulation{advance: advance}
	for k, values := range initial {
		s.now.columns[k], s.spare.columns[k] = kiln.Make[float64](len(values)), kiln.Make[float64](len(values))
		copy(s.now.columns[k], values)
	}
	if err := s.Step(ctx, 0); err != nil { // finds the first time step
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// Advance runs up to the given time, with a shorter last step. After an error, the simulation is as it was before the call.
func (s *Simulation) Advance(ctx context.Context, until float64) error {
	if !(until >= s.now.time) || math.IsInf(until, 1) {
		return fmt.Errorf("a simulation cannot advance from the time %v to %v", s.now.time, until)
	}
	return s.run(ctx, until, math.MaxInt)
}

// Step takes n steps, or none if the time step is infinite. After an error, the simulation is as it was before the call.
func (s *Simulation) Step(ctx context.Context, n int) error {
	if n < 0 {
		return fmt.Errorf("a simulation cannot take %d steps", n)
	}
	return s.run(ctx, math.Inf(1), n)
}

func (s *Simulation) run(ctx context.Context, until float64, most int) error {
	if err := s.advance.CallInto(ctx, &s.spare, s.now, until, most); err != nil {
		return err
	}
	if next := s.spare; !(next.time+next.timeStep > next.time) {
		return fmt.Errorf("the simulation has broken down: at the time %v its time step is %v", next.time, next.timeStep)
	}
	s.now, s.spare = s.spare, s.now
	return nil
}

// Time returns the time that has been reached. It starts at 0.
func (s *Simulation) Time() float64 { return s.now.time }

// Steps returns the number of steps that have been taken.
func (s *Simulation) Steps() int { return s.now.steps }

// TimeStep returns the length of the next step, which is stable. It is +Inf if nothing can move.
func (s *Simulation) TimeStep() float64 { return s.now.timeStep }

// Fields returns a copy of the results. The first is the scalar that the app conserves.
func (s *Simulation) Fields() []Field { return s.fields(s.now) }

// Total returns the integral of the first field over the mesh: the heat, the mass, or the volume of water.
func (s *Simulation) Total() float64 {
	terms := make([]float64, len(s.measures))
	return floats.SumCompensated(floats.MulTo(terms, s.measures, s.now.columns[0]))
}

// Program returns the compiled code, which can explain itself.
func (s *Simulation) Program() *kiln.Program { return s.advance.Program }

// Close unloads the code. The results can still be read.
func (s *Simulation) Close() error { return s.advance.Close() }

// oneScalar returns the fields of an app that has one column.
func oneScalar(name string, kind optimesh.Kind) func(state) []Field {
	return func(s state) []Field { return []Field{{name, kind, 1, slices.Clone(s.columns[0])}} }
}
