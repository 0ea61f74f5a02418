package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/internal/service"
	"github.com/kiln-dsl/kiln/ops"
	"github.com/kiln-dsl/kiln/runtime"
)

// services are those of the compiler and the cache that the environment names.
func services() service.Runtime {
	return sealed.Open(runtime.Config{Compiler: os.Getenv("CC"), CacheDir: os.Getenv("KILN_CACHE")}.Services())
}

// workingTarget compiles and runs a small program, and returns the target that did it.
func workingTarget(ctx context.Context, opts ...kiln.Option) (string, error) {
	f, err := kiln.Compile1(ctx, func(n ops.Rep[int]) ops.Rep[int] {
		return ops.Sum(ops.Tabulate(n, func(i ops.Rep[int]) ops.Rep[int] { return i }))
	}, opts...)
	if err != nil {
		return "", err
	}
	const n = 100_000
	sum, err := f.Call(ctx, n)
	if err == nil && sum != n*(n-1)/2 {
		err = fmt.Errorf("the sum of the numbers below %d came out as %d", n, sum)
	}
	return f.Target(), errors.Join(err, f.Close())
}

// checkMPI describes the MPI that a job would use. Within a job it has the ranks talk.
func checkMPI(ctx context.Context, w *kiln.World) (string, error) {
	path, version, err := services().MPI(ctx)
	if w.Size() == 1 {
		if errors.Is(err, kiln.ErrUnavailable) { // most programs need none
			return "absent: " + reason(err), nil
		}
		return fmt.Sprintf("loads: %s: %s; to try a job, run mpiexec -n 2 kiln doctor", path, version), err
	}
	threadShare, memoryShare := services().Share()
	threads, failure := kiln.AllGather(ctx, w, threadShare)
	if err = cmp.Or(failure, err); err != nil {
		return "", err
	}
	return fmt.Sprintf("works: %s: %s; %d ranks; by default their threads are %v, and rank 0 may hold %s",
		path, version, w.Size(), threads, size(memoryShare)), nil
}

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Report what works on this machine, and what to install",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			world, noJob := kiln.Join(cmd.Context())
			report := func(topic, text string, err error) {
				if err != nil {
					text = "PROBLEM: " + reason(err)
				}
				switch {
				case noJob != nil || world.Rank() == 0:
					fmt.Printf("%-16s %s\n", topic, text)
				case err != nil:
					fmt.Printf("%-16s %s (on rank %d)\n", topic, text, world.Rank())
				}
			}
			m := runtime.ThisMachine()
			report("kiln", version(), nil)
			report("system", fmt.Sprintf("%s/%s, %s", goruntime.GOOS, goruntime.GOARCH, goruntime.Version()), nil)
			report("processor", fmt.Sprintf("%s, %d threads, %d-bit vectors", m.CPU, goruntime.GOMAXPROCS(0), 8*m.VectorBytes), nil)
			report("memory limit", size(m.MemoryLimit), nil)
			path, version, err := services().Compiler(cmd.Context(), codegen.C)
			report("C compiler", path+": "+version, err)
			path, version, err = services().Compiler(cmd.Context(), codegen.Go)
			report("go command", path+": "+version, err)
			usage, err := services().InspectCache()
			report("cache", describe(usage), noCache(err))

			var failed error
			for _, target := range []string{"c", "go", "interp"} {
				_, err := workingTarget(cmd.Context(), kiln.Target(target))
				if report("target "+target, "works", err); err != nil {
					failed = errors.New("not every target works here")
				}
			}
			switch _, err := workingTarget(cmd.Context(), kiln.Target(string(codegen.LLVM))); {
			case errors.Is(err, kiln.ErrUnavailable): // it is never chosen by default
				report("target llvm", "absent: "+reason(err), nil)
			case err != nil:
				report("target llvm", "", err)
				failed = errors.New("not every target works here")
			default:
				path, version, err := services().Compiler(cmd.Context(), codegen.LLVM)
				report("target llvm", "works: "+path+": "+version, err)
			}
			for _, target := range []codegen.Target{codegen.CUDA, codegen.OpenCL} {
				devices, err := services().Devices(target)
				if err != nil { // most machines have none
					report("target "+string(target), "absent: "+reason(err), nil)
				}
				for n, d := range devices {
					_, err := workingTarget(cmd.Context(), kiln.Target(string(target)), kiln.Devices(n))
					name := fmt.Sprintf("%s %d", target, n)
					if report("target "+name, fmt.Sprintf("works: %s, %d units, %s", d.Name, d.Units, size(d.Memory)), err); err != nil {
						failed = errors.New("not every target works here")
					}
				}
				if chosen := os.Getenv("KILN_DEVICES"); chosen != "" && len(devices) > 0 {
					_, err := workingTarget(cmd.Context(), kiln.Target(string(target)))
					report("KILN_DEVICES", fmt.Sprintf("%s works on %s", chosen, target), err)
					failed = cmp.Or(failed, err)
				}
			}
			if noJob != nil {
				report("MPI", "", noJob)
				return errors.New("this process cannot join its job")
			}
			text, err := checkMPI(cmd.Context(), world)
			report("MPI", text, err)
			return errors.Join(failed, err, world.Close())
		},
	}
}
