package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/benchmarks"
	"github.com/kiln-dsl/kiln/profiler"
)

type profiling struct {
	data, target, path string
	threads            int
	scale              float64
}

func profileCommand() *cobra.Command {
	var p profiling
	cmd := &cobra.Command{
		Use:   "profile NAME",
		Short: "Record a run of a benchmark app, and print its slowest lines",
		Long: "Record a run of an app, for kiln report. The apps are " + strings.Join(benchmarks.Names(), ", ") +
			".\nTo record a program of your own, run it with KILN_PROFILE=FILE.",
		Args: cobra.ExactArgs(1),
		RunE: p.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&p.data, "data", "", "read the inputs from `DIR`, as kiln bench does")
	flags.StringVar(&p.target, "target", "", "run on target `T`: c, llvm, go, cuda, opencl or interp")
	flags.Float64Var(&p.scale, "scale", 0, scaleUsage)
	flags.IntVar(&p.threads, "threads", 0, "use `N` threads (default: all)")
	flags.StringVarP(&p.path, "output", "o", "", "record in `FILE` (default: NAME.kiln)")
	return cmd
}

func (p *profiling) run(cmd *cobra.Command, args []string) error {
	name, path := args[0], cmp.Or(p.path, args[0]+".kiln")
	if err := benchmarks.Known(name); err != nil {
		return fmt.Errorf("%w; to record a program of your own, run it with KILN_PROFILE=FILE", err)
	}
	opts := []kiln.Option{kiln.Target(p.target), kiln.Threads(p.threads)}
	target, err := workingTarget(cmd.Context(), opts...) // first, so that a mistake costs no older recording
	if err != nil {
		return err
	}
	data, err := inputs(p.data, p.scale, target)
	if err != nil {
		return err
	}
	recorder, err := kiln.NewRecorder(path)
	if err != nil {
		return err
	}
	err = benchmarks.Repeat(cmd.Context(), name, data, append(opts, kiln.Profile(recorder))...)
	if err == nil {
		warn(recorder.MeasureMachine(cmd.Context()))
	}
	if err := cmp.Or(err, recorder.Close()); err != nil {
		return err
	}
	recorded, err := profiler.Open(path)
	if err != nil {
		return err
	}
	defer fmt.Fprintf(os.Stderr, "\nRecorded in %s. For the whole page, give that to kiln report --html.\n", path)
	return recorded.WriteTable(os.Stdout)
}

// warn reports a failure that only makes a report less complete.
func warn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "kiln: warning:", strings.TrimPrefix(err.Error(), "kiln: "))
	}
}
