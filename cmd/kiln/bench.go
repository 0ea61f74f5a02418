package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/benchmarks"
)

// The default scales of generated inputs that are not to be compared with the peers', and the limits of any.
const (
	modest      = 1.0 / 4
	interpreted = 1.0 / 200

	leastScale, greatestScale = 0.001, 100.0
)

const scaleUsage = "make inputs of `X` times the standard sizes (default 0.25, or 0.005 for the interpreter)"

// onlyIfNamed is the app that takes longer to compile than all the others together.
const onlyIfNamed = "tpch_all"

type bench struct {
	data, target, peersFile string
	threads                 int
	scale                   float64
	json, mpi               bool
	peers                   map[string]record // the fastest for each workload
	world                   *kiln.World       // or nil
}

func benchCommand() *cobra.Command {
	var b bench
	cmd := &cobra.Command{
		Use:   "bench [NAME...]",
		Short: "Run, check and time the benchmark apps",
		Long: "Run each app, check it against a plain Go loop, and time both.\nThe apps are " +
			strings.Join(benchmarks.Names(), ", ") + ".\nWithout names, it runs all but " + onlyIfNamed + ", which is slow to compile.",
		RunE: func(cmd *cobra.Command, names []string) error {
			if b.mpi {
				return b.runAcross(cmd.Context(), names)
			}
			return b.run(cmd.Context(), names)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&b.data, "data", "", "read the inputs from the .npy and Parquet files in `DIR`, instead of making them")
	flags.StringVar(&b.target, "target", "", "run on target `T`: c, llvm, go, cuda, opencl or interp")
	flags.Float64Var(&b.scale, "scale", 0, scaleUsage)
	flags.IntVar(&b.threads, "threads", 0, "use `N` threads (default: all)")
	flags.StringVar(&b.peersFile, "peers", "", "add ratios to the timings in `FILE`, which has one JSON object a line")
	flags.BoolVar(&b.json, "json", false, "print one JSON object a line")
	flags.BoolVar(&b.mpi, "mpi", false, "run across the ranks that mpiexec has started, each with its share of the inputs; rank 0 prints")
	return cmd
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	if len(names) == 0 {
		names = slices.DeleteFunc(benchmarks.Names(), func(name string) bool { return name == onlyIfNamed || b.mpi && !benchmarks.Spreads(name) })
	}
	for _, name := range names {
		if err := benchmarks.Known(name); err != nil {
			return err
		}
	}
	opts := []kiln.Option{kiln.Target(b.target), kiln.Threads(b.threads)}
	var target string
	err = b.together(ctx, "preparing "+strings.Join(names, ", "), func(ctx context.Context) (err error) {
		if target, err = workingTarget(ctx, opts...); err == nil && b.peersFile != "" {
			b.peers, err = readPeers(b.peersFile)
		}
		return err
	})
	if err != nil {
		return err
	}
	if b.peersFile != "" {
		if b.scale = cmp.Or(b.scale, 1); b.scale != 1 {
			return errors.New("the peers' timings are for the standard sizes, so --peers cannot go with another --scale")
		}
	}
	data, err := inputs(b.data, b.scale, target)
	if err != nil {
		return err
	}
	data.World = b.world

	var rows []record
	for i, name := range names {
		if b.prints() {
			fmt.Fprintf(os.Stderr, "[%d/%d] %s\n", i+1, len(names), name)
		}
		result, failure := benchmarks.Run(ctx, name, data, opts...)
		result.Target = cmp.Or(result.Target, target)
		row := newRecord(name, result)
		if b.mpi {
			row.spread = spread{len(result.PeakMemory), result.Steps, result.BytesSent}
		}
		if failure == nil {
			failure = b.compare(&row, result.Tolerance)
		}
		if failure == nil && b.json && b.prints() {
			failure = json.NewEncoder(os.Stdout).Encode(row)
		}
		switch stopped := b.together(ctx, "going on", func(ctx context.Context) error { return ctx.Err() }); {
		case stopped != nil:
			return stopped
		case failure != nil:
			err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
		default:
			rows = append(rows, row)
		}
	}
	if !b.json && len(rows) > 0 && b.prints() {
		b.printTable(rows)
		err = errors.Join(err, printKernels(target, rows))
	}
	return err
}

func inputs(dir string, scale float64, target string) (benchmarks.Data, error) {
	switch {
	case scale == 0 && target == "interp":
		scale = interpreted
	case scale == 0:
		scale = modest
	case dir != "" && scale != 1:
		return benchmarks.Data{}, errors.New("--scale is for generated inputs, so it cannot go with --data")
	case !(leastScale <= scale && scale <= greatestScale):
		return benchmarks.Data{}, fmt.Errorf("--scale is %v, but must be from %v to %v", scale, leastScale, greatestScale)
	}
	return benchmarks.Data{Dir: dir, Scale: scale}, nil
}

func newRecord(name string, r benchmarks.Result) record {
	seconds := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }
	return record{
		Workload: name, Peer: "kiln", Seconds: seconds(r.Median), MinSeconds: seconds(r.Min),
		FirstSeconds: seconds(r.First), Runs: r.Runs, Checksum: r.Checksum, Version: version(),
		Target: r.Target, CompileSeconds: seconds(r.Compile), CopySeconds: seconds(r.Copying), GoSeconds: seconds(r.Plain),
		PeakBytes: r.PeakMemory, kernels: r.Kernels,
	}
}

// compare adds the ratio to the fastest peer. If the inputs were the peers', so must the result be.
func (b *bench) compare(row *record, tolerance float64) error {
	peer, ok := b.peers[row.Workload]
	if !ok || b.data == "" && row.GoSeconds == 0 { // generated tables are far smaller than the peers'
		return nil
	}
	if b.data != "" && !agree(row.Checksum, peer.Checksum, tolerance) {
		return fmt.Errorf("the checksum is %v, but that of %s is %v", row.Checksum, peer.Peer, peer.Checksum)
	}
	row.FastestPeer, row.PeerSeconds, row.Ratio = peer.Peer, peer.Seconds, peer.Seconds/max(row.Seconds, 1e-6)
	return nil
}

// agree compares digits if there is no tolerance, since a float cannot hold a checksum of 64 bits.
func agree(got, want json.Number, tolerance float64) bool {
	x, errX := got.Float64()
	y, errY := want.Float64()
	return got == want || tolerance > 0 && errX == nil && errY == nil && math.Abs(x-y) <= tolerance*math.Abs(y)
}

func (b *bench) printTable(rows []record) {
	const own, apart, peer = "%-18s %-6s %10s %10s %10s %8s", "  %10s %10s %8s", "  %-8s %10s %8s"
	ms := func(seconds float64) string { return fmt.Sprintf("%.1f ms", 1000*seconds) }
	times := func(ratio float64) string { return fmt.Sprintf("%.2fx", ratio) }
	fmt.Printf(own, "app", "target", "compile", "kiln", "plain Go", "speed-up")
	copies := rows[0].CopySeconds > 0
	if copies {
		fmt.Printf(apart, "copying", "kernels", "speed-up")
	}
	if b.mpi {
		fmt.Printf(spreadColumns, "ranks", "steps", "bytes sent", "peak MB of each")
	}
	if b.peers != nil {
		fmt.Printf(peer, "peer", "its time", "speed-up")
	}
	for _, r := range rows {
		plain, over := ms(r.GoSeconds), func(seconds float64) string { return times(r.GoSeconds / seconds) }
		if r.GoSeconds == 0 {
			plain, over = "-", func(float64) string { return "-" }
		}
		fmt.Printf("\n"+own, r.Workload, r.Target, ms(r.CompileSeconds), ms(r.Seconds), plain, over(r.Seconds))
		if kernels := r.Seconds - r.CopySeconds; copies {
			fmt.Printf(apart, ms(r.CopySeconds), ms(kernels), over(kernels))
		}
		if b.mpi {
			fmt.Printf(spreadColumns, r.Ranks, r.Steps, r.BytesSent, r.peaks())
		}
		if r.FastestPeer != "" {
			fmt.Printf(peer, r.FastestPeer, ms(r.PeerSeconds), times(r.Ratio))
		} else if b.peers != nil {
			fmt.Print("  none to compare with")
		}
	}
	fmt.Println()
}
