package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/dsls/optimesh/meshfile"
	"github.com/kiln-dsl/kiln/dsls/optimesh/physics"
)

type simulator interface {
	Start(context.Context, *optimesh.Mesh, ...kiln.Option) (*physics.Simulation, error)
}

// A scenario completes the settings of an app for a mesh, and gives a time in which something happens.
type scenario func(*cobra.Command, *optimesh.Mesh, bounds) (simulator, float64)

const (
	defaultSteps = 10000 // about the most that a run takes unless it is told how long to be
	maxFrames    = 9999
	longRun      = 1e9 // in steps times cells
)

// A meshRun is one run of an app on a mesh.
type meshRun struct {
	duration      float64
	steps, frames int
	vtk, png      string
	drawn, target string
	threads       int
	json          bool

	mesh *optimesh.Mesh
	sim  *physics.Simulation
}

func simulationCommand(name, short string, prepare scenario) *cobra.Command {
	var r meshRun
	cmd := &cobra.Command{Use: name + " MESH", Short: short, Args: cobra.ExactArgs(1)}
	flags := cmd.Flags()
	flags.Var(positiveFlag(&r.duration), "time", "the time to run to (default: one that suits the mesh)")
	flags.IntVar(&r.steps, "steps", 0, "take `N` steps instead")
	flags.StringVar(&r.vtk, "vtk", "", "write for ParaView the last state to a .vtu `FILE`, or a series to a .pvd")
	flags.IntVar(&r.frames, "frames", 20, "a series has `N` frames after the first")
	flags.StringVar(&r.png, "png", "", "draw the last state of a 2-D mesh in `FILE`")
	flags.StringVar(&r.drawn, "draw", "", "the `FIELD` to draw (default: the first)")
	flags.StringVar(&r.target, "target", "", "run on target `T`: c, llvm, go, cuda, opencl or interp")
	flags.IntVar(&r.threads, "threads", 0, "use `N` threads (default: all)")
	flags.BoolVar(&r.json, "json", false, "print the report as JSON")
	cmd.MarkFlagsMutuallyExclusive("time", "steps")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := r.checkFlags(cmd, paths); err != nil {
			return err
		}
		m, err := meshfile.ReadFile(cmd.Context(), paths[0])
		if err != nil {
			return err
		}
		r.mesh = m.Renumber()
		if err := r.run(cmd, prepare); err != nil {
			return fmt.Errorf("%s: %w", paths[0], err)
		}
		return nil
	}
	return cmd
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

// checkFlags comes before a run, which may be long.
func (r *meshRun) checkFlags(cmd *cobra.Command, inputs []string) error {
	switch series := hasExtension(r.vtk, ".pvd"); {
	case r.steps < 0:
		return fmt.Errorf("--steps is %d, but cannot be negative", r.steps)
	case r.frames < 1 || r.frames > maxFrames:
		return fmt.Errorf("--frames is %d, but must be from 1 to %d", r.frames, maxFrames)
	case r.vtk != "" && !series && !hasExtension(r.vtk, ".vtu"):
		return fmt.Errorf("--vtk is %s, but must end in .vtu for the last state, or in .pvd for a series", r.vtk)
	case r.png != "" && !hasExtension(r.png, ".png"):
		return fmt.Errorf("--png is %s, but must end in .png", r.png)
	case !series && anyGiven(cmd, "frames"):
		return errors.New("--frames needs --vtk FILE.pvd")
	case r.png == "" && r.drawn != "":
		return errors.New("--draw needs --png FILE")
	}
	return errors.Join(checkDestination("the result", r.vtk, inputs), checkDestination("the picture", r.png, inputs))
}

func (r *meshRun) run(cmd *cobra.Command, prepare scenario) (err error) {
	if r.png != "" && r.mesh.Dimension() != 2 {
		return errors.New("--png draws only meshes of two dimensions; use --vtk")
	}
	app, suitable := prepare(cmd, r.mesh, boundsOf(r.mesh))
	if r.sim, err = app.Start(cmd.Context(), r.mesh, kiln.Target(r.target), kiln.Threads(r.threads)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.sim.Close()) }()
	drawn, err := r.fieldToDraw()
	if err != nil {
		return err
	}
	if !anyGiven(cmd, "time", "steps") {
		if r.duration = min(suitable, defaultSteps*r.sim.TimeStep()); math.IsInf(r.duration, 1) {
			r.duration = 0 // nothing moves
		}
	}
	if steps := r.duration / r.sim.TimeStep(); steps*float64(r.mesh.Count(optimesh.Cells)) > longRun {
		cmd.PrintErrf("this takes about %.3g steps of %.3g\n", steps, r.sim.TimeStep())
	}
	initialMass := r.sim.Total()
	if err := r.advance(cmd.Context()); err != nil {
		return err
	}
	summary, err := r.summary(initialMass)
	if err != nil {
		return err
	}
	return errors.Join(summary.print(cmd.OutOrStdout(), r.json), r.save(drawn))
}

func (r *meshRun) fieldToDraw() (int, error) {
	var names []string
	for _, f := range r.sim.Fields() {
		names = append(names, f.Name)
	}
	if r.drawn != "" && !slices.Contains(names, r.drawn) {
		return 0, fmt.Errorf("there is no field %q to draw, only %q", r.drawn, names)
	}
	return max(0, slices.Index(names, r.drawn)), nil
}

// advance runs to the end, and writes the series if there is one.
func (r *meshRun) advance(ctx context.Context) error {
	if !hasExtension(r.vtk, ".pvd") {
		return r.reach(ctx, r.frames)
	}
	series, err := meshfile.NewSeries(r.vtk, r.mesh)
	for frame := 0; frame <= r.frames && err == nil; frame++ {
		before := r.sim.Time()
		if err = r.reach(ctx, frame); err == nil && (frame == 0 || r.sim.Time() > before) {
			err = series.Add(r.sim.Time(), r.fields()...)
		}
	}
	return err
}

func (r *meshRun) reach(ctx context.Context, frame int) error {
	if r.duration > 0 {
		return r.sim.Advance(ctx, float64(frame)/float64(r.frames)*r.duration)
	}
	return r.sim.Step(ctx, r.steps/r.frames*frame+r.steps%r.frames*frame/r.frames-r.sim.Steps())
}

func (r *meshRun) fields() (fields []meshfile.Field) {
	for _, f := range r.sim.Fields() {
		if f.Width == 1 {
			fields = append(fields, meshfile.NewField(f.Name, f.Kind, f.Values))
			continue
		}
		var vectors []optimesh.Vec3
		for v := range slices.Chunk(f.Values, f.Width) {
			vectors = append(vectors, optimesh.Vec3(v))
		}
		fields = append(fields, meshfile.NewField(f.Name, f.Kind, vectors))
	}
	return fields
}

func (r *meshRun) summary(initialMass float64) (s report, _ error) {
	f, mass := r.sim.Fields()[0], r.sim.Total()
	least, greatest := math.Inf(1), math.Inf(-1)
	for _, i := range inUse(r.mesh, f.Kind) {
		least, greatest = min(least, f.Values[i]), max(greatest, f.Values[i])
	}
	if all := least + greatest + initialMass + mass; math.IsNaN(all) || math.IsInf(all, 0) {
		return s, fmt.Errorf("the %s has overflowed by the time %v", f.Name, r.sim.Time())
	}
	s.add("vertices", r.mesh.Count(optimesh.Vertices))
	s.add("cells", r.mesh.Count(optimesh.Cells))
	s.add("steps", r.sim.Steps())
	s.add("time", r.sim.Time())
	s.add("field", f.Name)
	s.add("least", least)
	s.add("greatest", greatest)
	s.add("initial mass", initialMass)
	s.add("mass", mass)
	s.add("change of mass", mass-initialMass)
	return s, nil
}

// save writes the last state.
func (r *meshRun) save(drawn int) (err error) {
	if hasExtension(r.vtk, ".vtu") {
		err = meshfile.WriteVTKFile(r.vtk, r.mesh, r.fields()...)
	}
	if r.png != "" {
		err = errors.Join(err, meshfile.WritePNGFile(r.png, r.mesh, r.fields()[drawn]))
	}
	return err
}
