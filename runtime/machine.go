package runtime

import (
	"sync"
	"unsafe"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/klauspost/cpuid/v2"

	"github.com/kiln-dsl/kiln/runtime/internal/memory"
)

// A Machine describes this computer.
type Machine struct {
	CPU         string
	VectorBytes int   // the width of the vectors to generate
	StackBytes  int   // what nested calls may take of the stack of a thread
	MemoryLimit int64 // the bytes that all running calls together may hold
}

// ThisMachine returns the description.
func ThisMachine() Machine {
	m := Machine{CPU: cpuid.CPU.BrandName, VectorBytes: seat().VectorBytes, StackBytes: threadStack() / 2, MemoryLimit: machineLimit()}
	return m
}

// machineLimit is three quarters of the memory of the cgroup or the machine, whichever has less.
var machineLimit = sync.OnceValue(func() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 4 << 30
	}
	if cgroup, err := memlimit.FromCgroup(); err == nil {
		total = min(total, cgroup)
	}
	return int64(total / 4 * 3)
})

func (services) Allocate(bytes int) unsafe.Pointer { return memory.Uninitialized(bytes) }
