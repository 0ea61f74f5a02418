package toolchain

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// VectorBytes returns the width of the vectors that suit this processor.
// GODEBUG=cpu.avx512f=off and cpu.avx2=off narrow them, as they do for Go's own code.
func VectorBytes() int {
	switch x86 := &cpu.X86; {
	case !x86.HasAVX2:
		return 16
	case x86.HasAVX512F && x86.HasAVX512VBMI2: // the processors from before VBMI2 slow their clock for 64 bytes
		return 64
	}
	return 32
}

// cpuFlags has a compiler use all of this processor.
func cpuFlags() []string {
	switch {
	case runtime.GOARCH == "arm64":
		return []string{"-mcpu=native"}
	case VectorBytes() == 64:
		// A gcc that is older than the processor tunes for one without the wide registers, and spills them.
		return []string{"-march=native", "-mtune=generic", "-mprefer-vector-width=512"}
	}
	return []string{"-march=native"}
}
