package physics

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/ops"
)

// Convection carries a scalar along a steady flow, dc/dt + ∇·(c Velocity) = 0, on any mesh. The method is upwind
// finite volumes, of first order. What starts non-negative stays so. Its field is "concentration", on cells.
type Convection struct {
	Velocity func(optimesh.Vec3) optimesh.Vec3
	Initial  Profile
	Open     []On // parts of the boundary that the flow crosses, with the concentration of what enters. The rest is a wall
}

// Start compiles the simulation for a mesh.
func (c Convection) Start(ctx context.Context, m *optimesh.Mesh, opts ...kiln.Option) (*Simulation, error) {
	concentration, err := c.Initial.sample("the initial concentration", m, optimesh.Cells)
	if err != nil {
		return nil, err
	}
	model, err := c.discretise(m)
	if err != nil {
		return nil, err
	}
	s, err := start(ctx, m, [][]float64{concentration}, model.stage, opts)
	if err != nil {
		return nil, err
	}
	s.measures, s.fields = m.Measures(optimesh.Cells), oneScalar("concentration", optimesh.Cells)
	return s, nil
}

// transport is a steady flow between cells.
type transport struct {
	flow     []float64 // the volume that leaves the inside cell of each face in a unit of time; 0 at an inlet
	supply   []float64 // the mass that inlets bring to each cell in that time, or nil
	response []float64 // the reciprocal of each cell's volume
	timeStep float64
}

func (t transport) stage(d *optimesh.Domain, columns []optimesh.Field[optimesh.Cell, float64]) (step func(scalar), timeStep func() scalar) {
	concentration := columns[0]
	flow, response := optimesh.Fixed[optimesh.Face](d, t.flow), optimesh.Fixed[optimesh.Cell](d, t.response)
	return func(dt scalar) {
		gain := optimesh.Zeros[optimesh.Cell, float64](d)
		if t.supply != nil {
			gain.Assign(ops.Const(t.supply))
		}
		d.Faces().Each(func(f optimesh.Face) {
			upwind := ops.Select(ops.Gt(flow.At(f), ops.Const(0.0)), concentration.At(f.Inside()), concentration.At(f.Outside()))
			flux := ops.Mul(flow.At(f), upwind)
			gain.Sub(f.Inside(), flux)
			gain.Add(f.Outside(), flux)
		})
		d.Cells().Each(func(c optimesh.Cell) {
			concentration.Add(c, ops.Mul(ops.Mul(dt, response.At(c)), gain.At(c)))
		})
	}, func() scalar { return ops.Const(t.timeStep) }
}

func (c Convection) discretise(m *optimesh.Mesh) (t transport, err error) {
	if c.Velocity == nil {
		return t, errors.New("the velocity is missing")
	}
	open, err := onBoundary("the open boundary", m, c.Open)
	if err != nil {
		return t, err
	}
	t.flow, t.response = make([]float64, m.Count(optimesh.Faces)), reciprocals(m.Measures(optimesh.Cells))
	if len(open) > 0 {
		t.supply = make([]float64, len(t.response))
	}
	outflow, cellsOf := make([]float64, len(t.response)), m.Adjacent(optimesh.Faces, optimesh.Cells)
	for f, centre := range m.Centres(optimesh.Faces) {
		cells := cellsOf.Of(f)
		entering, isOpen := open[int32(f)]
		if len(cells) == 1 && !isOpen {
			continue
		}
		velocity := c.Velocity(centre)
		switch flow := r3.Dot(vec(velocity), vec(m.Normals()[f])) * m.Measures(optimesh.Faces)[f]; {
		case !finite(flow):
			return t, fmt.Errorf("the velocity is %v at %v", velocity, centre)
		case flow >= 0:
			t.flow[f] = flow
			outflow[cells[0]] += flow
		case isOpen:
			t.supply[cells[0]] -= flow * entering
		default:
			t.flow[f] = flow
			outflow[cells[1]] -= flow
		}
	}
	t.timeStep = math.Inf(1)
	for cell, volume := range m.Measures(optimesh.Cells) {
		t.timeStep = min(t.timeStep, courant*volume/outflow[cell])
	}
	return t, nil
}
