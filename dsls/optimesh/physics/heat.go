package physics

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/ops"
)

// Heat is diffusion, dT/dt = Diffusivity ∇²T + Source, on any mesh. The method is linear finite elements with
// lumped masses and Euler's steps, whose error falls as the square of the cells' size.
// Its field is "temperature", on vertices.
type Heat struct {
	Diffusivity float64 // 0 means 1
	Initial     Profile
	Source      Profile
	Fixed       []On // temperatures that are held
	Influx      []On // on the boundary, Diffusivity times the outward slope of T. The rest of it is insulated
}

// Start compiles the simulation for a mesh.
func (h Heat) Start(ctx context.Context, m *optimesh.Mesh, opts ...kiln.Option) (*Simulation, error) {
	model, temperature, err := h.discretise(m)
	if err != nil {
		return nil, err
	}
	s, err := start(ctx, m, [][]float64{temperature}, model.stage, opts)
	if err != nil {
		return nil, err
	}
	s.measures, s.fields = model.mass, oneScalar("temperature", optimesh.Vertices)
	return s, nil
}

// conduction is a network of conductors between heat capacities.
type conduction struct {
	conductance []float64 // of each link
	mass        []float64 // of each vertex
	response    []float64 // the reciprocal of the mass, or 0 where the temperature is held
	supply      []float64 // the heat that each vertex gets in a unit of time
	timeStep    float64
}

func (c conduction) stage(d *optimesh.Domain, columns []optimesh.Field[optimesh.Vertex, float64]) (step func(scalar), timeStep func() scalar) {
	temperature := columns[0]
	conductance := optimesh.Fixed[optimesh.Link](d, c.conductance)
	response, supply := optimesh.Fixed[optimesh.Vertex](d, c.response), optimesh.Fixed[optimesh.Vertex](d, c.supply)
	supplied := slices.ContainsFunc(c.supply, func(x float64) bool { return x != 0 })
	return func(dt scalar) {
		gain := optimesh.NewField(d, func(v optimesh.Vertex) scalar {
			conducted := optimesh.Sum(v.Links(), func(l optimesh.Link) scalar {
				return ops.Mul(conductance.At(l), ops.Sub(temperature.At(l.Across(v)), temperature.At(v)))
			})
			if supplied {
				return ops.Add(conducted, supply.At(v))
			}
			return conducted
		})
		d.Vertices().Each(func(v optimesh.Vertex) {
			temperature.Add(v, ops.Mul(ops.Mul(dt, response.At(v)), gain.At(v)))
		})
	}, func() scalar { return ops.Const(c.timeStep) }
}

func (h Heat) discretise(m *optimesh.Mesh) (c conduction, temperature []float64, err error) {
	diffusivity, err := positive("the diffusivity", h.Diffusivity, 1)
	if err != nil {
		return c, nil, err
	}
	if temperature, err = h.Initial.sample("the initial temperature", m, optimesh.Vertices); err != nil {
		return c, nil, err
	}
	if c.supply, err = h.Source.sample("the source", m, optimesh.Vertices); err != nil {
		return c, nil, err
	}
	influx, err := onBoundary("the influx", m, h.Influx)
	if err != nil {
		return c, nil, err
	}
	if c.conductance, c.mass, err = assemble(m); err != nil {
		return c, nil, err
	}
	floats.Scale(diffusivity, c.conductance)
	floats.Mul(c.supply, c.mass)
	for _, f := range m.Boundary(optimesh.Faces) {
		if q, given := influx[f]; given {
			corners := m.Adjacent(optimesh.Faces, optimesh.Vertices).Of(int(f))
			for _, v := range corners {
				c.supply[v] += q * m.Measures(optimesh.Faces)[f] / float64(len(corners))
			}
		}
	}
	c.response = reciprocals(c.mass)
	err = eachOn("the fixed temperature", m, optimesh.Vertices, h.Fixed, func(v int32, t float64) { temperature[v], c.response[v] = t, 0 })
	c.timeStep = courant * 2 / c.fastestDecay(m.Adjacent(optimesh.Links, optimesh.Vertices))
	return c, temperature, err
}

// fastestDecay bounds the rates of all modes, by Gershgorin's circles.
func (c conduction) fastestDecay(ends optimesh.Adjacency) (rate float64) {
	diagonal, radius := make([]float64, len(c.mass)), make([]float64, len(c.mass))
	for l, k := range c.conductance {
		for _, v := range ends.Of(l) {
			diagonal[v] += k
			radius[v] += math.Abs(k)
		}
	}
	for v, r := range c.response {
		rate = max(rate, r*(diagonal[v]+radius[v]))
	}
	return rate
}
