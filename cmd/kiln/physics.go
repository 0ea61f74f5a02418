package main

import (
	"math"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/dsls/optimesh/physics"
)

func heatCommand() *cobra.Command {
	heat := physics.Heat{Diffusivity: 1}
	cmd := simulationCommand("heat", "Diffuse heat through a mesh", func(cmd *cobra.Command, m *optimesh.Mesh, b bounds) (simulator, float64) {
		duration := b.length * b.length / heat.Diffusivity / 10
		if !anyGiven(cmd, "initial", "fixed", "influx", "source") {
			heat.Initial.At, duration = bump(m, b, optimesh.Vertices, 1), duration/10
		}
		return heat, duration
	})
	flags := cmd.Flags()
	flags.Var(positiveFlag(&heat.Diffusivity), "diffusivity", "how fast heat spreads")
	flags.Var(profileFlag(&heat.Initial), "initial", "the temperature at the start (default: 0, and a hot spot if nothing else is set)")
	flags.Var(setsFlag(&heat.Fixed), "fixed", "hold a set at a temperature")
	flags.Var(setsFlag(&heat.Influx), "influx", "let heat in through a set on the boundary, which is otherwise insulated")
	flags.Var(profileFlag(&heat.Source), "source", "the warming in a unit of time")
	return cmd
}

func convectionCommand() *cobra.Command {
	var (
		convection physics.Convection
		velocity   optimesh.Vec3
		spin       float64
	)
	cmd := simulationCommand("convection", "Carry a concentration along a flow through a mesh", func(cmd *cobra.Command, m *optimesh.Mesh, b bounds) (simulator, float64) {
		if !anyGiven(cmd, "velocity", "spin") {
			spin = 1
		}
		if !anyGiven(cmd, "initial") && !slices.ContainsFunc(convection.Open, func(on physics.On) bool { return on.Value != 0 }) {
			convection.Initial.At = bump(m, b, optimesh.Cells, 1)
		}
		convection.Velocity = func(p optimesh.Vec3) optimesh.Vec3 {
			v, i, j := velocity, (b.thinnest+1)%3, (b.thinnest+2)%3
			v[i] -= spin * (p[j] - b.centre[j])
			v[j] += spin * (p[i] - b.centre[i])
			return v
		}
		return convection, b.length / (2*floats.Norm(velocity[:], 2) + math.Abs(spin)*b.length)
	})
	flags := cmd.Flags()
	flags.Var(vectorFlag(velocity[:]), "velocity", "a uniform flow")
	flags.Var(numberFlag(&spin), "spin", "a flow around the middle of the mesh, in radians for a unit of time (default: 1, without --velocity)")
	flags.Var(profileFlag(&convection.Initial), "initial", "the concentration at the start (default: 0, and a spot if none flows in)")
	flags.Var(setsFlag(&convection.Open), "open", "open a set on the boundary, which is otherwise a wall; what enters has the given concentration")
	return cmd
}

func waterCommand() *cobra.Command {
	water := physics.Water{Gravity: 9.81}
	var velocity optimesh.Vec3
	cmd := simulationCommand("water", "Run waves through shallow water on a planar mesh", func(cmd *cobra.Command, m *optimesh.Mesh, b bounds) (simulator, float64) {
		lowestBed, highestBed := extremes(water.Bed)
		if !anyGiven(cmd, "surface") {
			water.Surface = physics.Profile{Base: highestBed + b.length/10, At: bump(m, b, optimesh.Cells, b.length/20)}
		}
		water.Velocity = func(optimesh.Vec3) optimesh.Vec3 { return velocity }
		_, highestSurface := extremes(water.Surface)
		return water, b.length / 4 / math.Sqrt(water.Gravity*max(highestSurface-lowestBed, 0))
	})
	cmd.Aliases = []string{"shallow-water"}
	flags := cmd.Flags()
	flags.Var(positiveFlag(&water.Gravity), "gravity", "the acceleration of gravity")
	flags.Var(profileFlag(&water.Bed), "bed", "the height of the ground")
	flags.Var(profileFlag(&water.Surface), "surface", "the height of the water at the start (default: a lake with a hump)")
	flags.Var(vectorFlag(velocity[:2]), "velocity", "the flow at the start")
	flags.StringArrayVar(&water.Open, "open", nil, "let waves leave through a `SET` on the boundary, which is otherwise a wall")
	return cmd
}

func anyGiven(cmd *cobra.Command, flags ...string) bool {
	return slices.ContainsFunc(flags, cmd.Flags().Changed)
}

// extremes returns the least and the greatest of the numbers that flags have put in a profile.
func extremes(p physics.Profile) (least, greatest float64) {
	least, greatest = p.Base, p.Base
	for _, on := range p.Sets {
		least, greatest = min(least, on.Value), max(greatest, on.Value)
	}
	return least, greatest
}

// bump returns a bell about a quarter of the way along a mesh. Its top is on a vertex or a cell, so that no mesh misses it.
func bump(m *optimesh.Mesh, b bounds, kind optimesh.Kind, height float64) func(optimesh.Vec3) float64 {
	aim := b.centre
	aim[b.longest] -= b.length / 4
	if m.Dimension() == 2 {
		aim[b.thinnest] = b.high[b.thinnest] // the side that a picture shows
	}
	var top optimesh.Vec3
	nearest := math.Inf(1)
	for _, i := range inUse(m, kind) {
		p := m.Centres(kind)[i]
		if distance := floats.Distance(p[:], aim[:], 2); distance < nearest {
			top, nearest = p, distance
		}
	}
	return func(p optimesh.Vec3) float64 {
		r := floats.Distance(p[:], top[:], 2) / (b.length / 10)
		return height * math.Exp(-r*r)
	}
}
