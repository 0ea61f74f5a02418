package physics

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/ops"
)

// Water is the shallow-water equations without friction, on a planar mesh. The method is finite volumes of first order, with
// Rusanov's flux and hydrostatic reconstruction. So a lake stays at rest over any bed, and cells may dry out and flood.
// Its fields are "depth", "surface" and "velocity", on cells.
type Water struct {
	Gravity  float64                           // 0 means 9.81
	Bed      Profile                           // the height of the ground
	Surface  Profile                           // the height of the water at the start. Where that is below the bed, the cell is dry
	Velocity func(optimesh.Vec3) optimesh.Vec3 // at the start, without its z; nil means at rest
	Open     []string                          // the sets on the boundary through which waves leave. The rest is a wall
}

// dry is the depth below which water has no velocity.
const dry = 1e-10

// Start compiles the simulation for a mesh.
func (w Water) Start(ctx context.Context, m *optimesh.Mesh, opts ...kiln.Option) (*Simulation, error) {
	model, err := w.discretise(m)
	if err != nil {
		return nil, err
	}
	initial, err := w.initial(m, model.bed)
	if err != nil {
		return nil, err
	}
	s, err := start(ctx, m, initial, model.stage, opts)
	if err != nil {
		return nil, err
	}
	s.measures, s.fields = m.Measures(optimesh.Cells), model.fields
	return s, nil
}

// A basin is what does not change as water moves.
type basin struct {
	gravity  float64
	open     []string
	bed      []float64
	response []float64 // the reciprocal of each cell's area
	fineness []float64 // the greatest ratio of perimeter to area of a cell and its neighbours
}

// A side is the water that meets a face from one of its cells.
type side struct {
	depth    scalar
	velocity ops.Rep[optimesh.Vec2]
	speed    scalar // along the normal
}

func (b basin) stage(d *optimesh.Domain, columns []optimesh.Field[optimesh.Cell, float64]) (step func(scalar), timeStep func() scalar) {
	depth, u, v := columns[0], columns[1], columns[2]
	bed, response, fineness := optimesh.Fixed[optimesh.Cell](d, b.bed), optimesh.Fixed[optimesh.Cell](d, b.response), optimesh.Fixed[optimesh.Cell](d, b.fineness)
	velocity := func(c optimesh.Cell) ops.Rep[optimesh.Vec2] { return optimesh.Compose[optimesh.Vec2](u.At(c), v.At(c)) }
	wave := func(depth scalar) scalar { return ops.Sqrt(ops.MulC(depth, b.gravity)) }
	zero := ops.Const(0.0)

	sides := func(f optimesh.Face, normal ops.Rep[optimesh.Vec2]) (in, out side) {
		sill := ops.Max(bed.At(f.Inside()), bed.At(f.Outside()))
		from := func(c optimesh.Cell) side { // only what stands above the higher bed can cross
			return side{ops.Max(ops.Sub(depth.At(c), ops.Sub(sill, bed.At(c))), zero), velocity(c), optimesh.Dot(velocity(c), normal)}
		}
		in, out = from(f.Inside()), from(f.Outside())
		wall := ops.And(f.OnBoundary(), ops.Not(d.Faces().Named(b.open...).Contains(f)))
		out.velocity = ops.Select(wall, optimesh.Minus(in.velocity, optimesh.Scale(normal, ops.MulC(in.speed, 2))), out.velocity)
		out.speed = ops.Select(wall, ops.Neg(in.speed), out.speed)
		return in, out
	}

	step = func(dt scalar) {
		volume, momentum := optimesh.Zeros[optimesh.Cell, float64](d), optimesh.Zeros[optimesh.Cell, optimesh.Vec2](d)
		d.Faces().Each(func(f optimesh.Face) {
			normal, half := optimesh.XY(f.Normal()), ops.MulC(f.Measure(), 0.5)
			in, out := sides(f, normal)
			fastest := ops.Max(ops.Add(ops.Abs(in.speed), wave(in.depth)), ops.Add(ops.Abs(out.speed), wave(out.depth)))
			leaving := ops.Mul(ops.Mul(half, in.depth), ops.Add(fastest, in.speed))
			entering := ops.Mul(ops.Mul(half, out.depth), ops.Sub(fastest, out.speed))
			carried := optimesh.Minus(optimesh.Scale(in.velocity, leaving), optimesh.Scale(out.velocity, entering))
			rise := ops.Sub(ops.Mul(out.depth, out.depth), ops.Mul(in.depth, in.depth))
			pressure := optimesh.Scale(normal, ops.Mul(ops.MulC(half, b.gravity/2), rise))
			volume.Sub(f.Inside(), ops.Sub(leaving, entering))
			volume.Add(f.Outside(), ops.Sub(leaving, entering))
			momentum.Sub(f.Inside(), optimesh.Plus(carried, pressure))
			momentum.Add(f.Outside(), optimesh.Minus(carried, pressure))
		})
		d.Cells().Each(func(c optimesh.Cell) {
			rate := ops.Mul(dt, response.At(c))
			discharge := optimesh.Plus(optimesh.Scale(velocity(c), depth.At(c)), optimesh.Scale(momentum.At(c), rate))
			depth.Add(c, ops.Mul(rate, volume.At(c)))
			perDepth := ops.Select(ops.Gt(depth.At(c), ops.Const(dry)), ops.Div(ops.Const(1.0), depth.At(c)), zero)
			next := optimesh.Components(optimesh.Scale(discharge, perDepth))
			u.Set(c, next[0])
			v.Set(c, next[1])
		})
	}
	// In this time no cell can lose all its water, even through all its faces at once.
	return step, func() scalar {
		return ops.Div(ops.Const(courant), optimesh.Maximum(d.Cells(), func(c optimesh.Cell) scalar {
			return ops.Mul(fineness.At(c), ops.Add(optimesh.Norm(velocity(c)), wave(depth.At(c))))
		}))
	}
}

func (w Water) discretise(m *optimesh.Mesh) (b basin, err error) {
	if !m.Planar() {
		return b, errors.New("shallow water needs a planar mesh, whose cells are polygons with one z")
	}
	if b.gravity, err = positive("the gravity", w.Gravity, 9.81); err != nil {
		return b, err
	}
	if b.bed, err = w.Bed.sample("the bed", m, optimesh.Cells); err != nil {
		return b, err
	}
	for _, name := range w.Open {
		if _, err := onBoundary("the open boundary", m, []On{{Set: name}}); err != nil {
			return b, err
		}
	}
	b.open, b.response = w.Open, reciprocals(m.Measures(optimesh.Cells))
	own, cellsOf := make([]float64, len(b.bed)), m.Adjacent(optimesh.Faces, optimesh.Cells)
	for f, length := range m.Measures(optimesh.Faces) {
		for _, c := range cellsOf.Of(f) {
			own[c] += length * b.response[c]
		}
	}
	b.fineness = slices.Clone(own)
	for f := range cellsOf.Len() {
		if c := cellsOf.Of(f); len(c) == 2 {
			b.fineness[c[0]], b.fineness[c[1]] = max(b.fineness[c[0]], own[c[1]]), max(b.fineness[c[1]], own[c[0]])
		}
	}
	return b, nil
}

// initial returns the depth and the two components of the velocity.
func (w Water) initial(m *optimesh.Mesh, bed []float64) ([][]float64, error) {
	depth, err := w.Surface.sample("the surface", m, optimesh.Cells)
	if err != nil {
		return nil, err
	}
	u, v := make([]float64, len(depth)), make([]float64, len(depth))
	for c, centre := range m.Centres(optimesh.Cells) {
		if depth[c] = max(depth[c]-bed[c], 0); depth[c] > dry && w.Velocity != nil {
			velocity := w.Velocity(centre)
			if u[c], v[c] = velocity[0], velocity[1]; !finite(u[c]) || !finite(v[c]) {
				return nil, fmt.Errorf("the velocity is %v at %v", velocity, centre)
			}
		}
	}
	return [][]float64{depth, u, v}, nil
}

func (b basin) fields(s state) []Field {
	depth := s.columns[0]
	velocity := make([]float64, 3*len(depth))
	for c := range depth {
		velocity[3*c], velocity[3*c+1] = s.columns[1][c], s.columns[2][c]
	}
	return []Field{
		{"depth", optimesh.Cells, 1, slices.Clone(depth)},
		{"surface", optimesh.Cells, 1, floats.AddTo(make([]float64, len(depth)), depth, b.bed)},
		{"velocity", optimesh.Cells, 3, velocity},
	}
}
