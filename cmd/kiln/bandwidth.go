package main

import (
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/codegen"
)

// printKernels sets the bandwidth of each kernel that a GPU has run beside that of a copy within the same GPU.
func printKernels(target string, rows []record) error {
	if !slices.ContainsFunc(rows, func(r record) bool { return len(r.kernels) > 0 }) {
		return nil
	}
	devices, err := services().Devices(codegen.Target(target))
	if err != nil {
		return err
	}
	const format = "%-18s %-18s %-20s %6s %10v %12s %12s %12s %8s\n"
	rate := func(bytes float64) string { return fmt.Sprintf("%.1f GB/s", bytes/1e9) }
	fmt.Printf("\n"+format, "app", "kernel", "line", "device", "runs/call", "each", "bandwidth", "copy", "of copy")
	copies := map[int]float64{}
	for _, r := range rows {
		for _, k := range r.kernels {
			if copies[k.Device] == 0 {
				if copies[k.Device], err = devices[k.Device].CopyRate(); err != nil {
					return fmt.Errorf("timing a copy on device %d: %w", k.Device, err)
				}
			}
			bandwidth := float64(k.Bytes) / k.Time.Seconds()
			fmt.Printf(format, r.Workload, k.Name, k.Line, fmt.Sprint(k.Device), k.Runs/r.Runs, fmt.Sprintf("%.3f ms", 1000*k.Time.Seconds()/float64(k.Runs)),
				rate(bandwidth), rate(copies[k.Device]), fmt.Sprintf("%.0f%%", 100*bandwidth/copies[k.Device]))
		}
	}
	return nil
}
