package memory

import (
	"syscall"
	"unsafe"
)

func adviseHugePages(memory []byte) {
	toPage := -uintptr(unsafe.Pointer(&memory[0])) % uintptr(syscall.Getpagesize())
	_ = syscall.Madvise(memory[toPage:], syscall.MADV_HUGEPAGE) // only advice
}

// MoveToHugePages asks the system to do so now with memory that is in use. Its address stays the same.
func MoveToHugePages(data unsafe.Pointer, size int) {
	const hugePage, collapse = 2 << 20, 25 // MADV_COLLAPSE, since Linux 6.1
	if toPage := int(-uintptr(data) % hugePage); size >= toPage+hugePage {
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Add(data, toPage)), (size-toPage)&^(hugePage-1)), collapse) // only advice
	}
}
