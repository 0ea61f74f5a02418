package runtime

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/service"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/device"
	"github.com/kiln-dsl/kiln/runtime/internal/device/cuda"
	"github.com/kiln-dsl/kiln/runtime/internal/device/opencl"
)

func allDevices(target codegen.Target) (devices []device.Device, err error) {
	switch target {
	case codegen.CUDA:
		devices, err = cuda.Devices()
	case codegen.OpenCL:
		devices, err = opencl.Devices()
	}
	if err != nil {
		return nil, unavailable(target, err)
	}
	return devices, nil
}

// findDevices returns all devices, and the numbers of those to use. By default it leaves out
// devices that would cut loops differently from the first.
func findDevices(target codegen.Target, named []int) (all []device.Device, chosen []int, err error) {
	if all, err = allDevices(target); err != nil {
		return nil, nil, err
	}
	for n, d := range all {
		if len(named) == 0 && d.Info().Name == all[0].Info().Name && d.Info().Units == all[0].Info().Units {
			chosen = append(chosen, n)
		}
	}
	chosen = deviceShare(chosen)
	for _, n := range named {
		if n < 0 || n >= len(all) {
			return nil, nil, unavailable(target, fmt.Errorf("there is no device %d; the last is number %d", n, len(all)-1))
		}
		if !slices.Contains(chosen, n) {
			chosen = append(chosen, n)
		}
	}
	return all, chosen, nil
}

func (services) Devices(target codegen.Target) ([]service.Device, error) {
	all, err := allDevices(target)
	return each(all, func(d device.Device) service.Device {
		return service.Device{Name: d.Info().Name, Units: d.Info().Units, Memory: d.Info().Memory, CopyRate: func() (float64, error) { return copyRate(d) }}
	}), err
}

func copyRate(d device.Device) (rate float64, err error) {
	const rounds = 5
	bytes := min(256<<20, d.Info().Memory/8, d.Info().MaxBuffer)
	var buffers [2]device.Buffer
	for i := range buffers {
		if buffers[i], err = d.Alloc(bytes); err != nil {
			return 0, err
		}
		defer func() { err = cmp.Or(err, d.Free(buffers[i])) }()
	}
	err = cmp.Or(d.Clear(buffers[0], bytes), d.Wait())
	for round := 0; round < rounds && err == nil; round++ {
		start := time.Now()
		err = cmp.Or(d.Copy(buffers[1], buffers[0], bytes), d.Wait())
		rate = max(rate, 2*float64(bytes)/time.Since(start).Seconds())
	}
	return rate, err
}

// DeviceStats are what GPUs have done for all calls of a program so far.
type DeviceStats struct {
	Uploads, Downloads         int // of arrays; the few words that go with each launch do not count
	UploadBytes, DownloadBytes int64
	Retreats                   int // how often the CPU had to run a kernel that a device had taken
	Kernels                    []KernelStats
}

// KernelStats are the runs of one kernel on one device.
type KernelStats struct {
	Name   string // that of its Placement, and a suffix for the mapping
	Lines  []ir.Pos
	Device int // its number as kiln doctor gives it
	Runs   int
	Time   time.Duration // by the device's own clock
	Bytes  int64         // the sizes of the arrays that each run read or wrote, added up
}

// DeviceStats returns the counts, which are zero on a target without devices.
func (e *Executable) DeviceStats() DeviceStats {
	t, ok := e.target.(*deviceTarget)
	if !ok {
		return DeviceStats{}
	}
	c := t.devices.Stats.Counts()
	stats := DeviceStats{c.Uploads, c.Downloads, c.UploadBytes, c.DownloadBytes, c.Retreats, nil}
	for _, k := range c.Kernels {
		stats.Kernels = append(stats.Kernels, KernelStats(k))
	}
	return stats
}
