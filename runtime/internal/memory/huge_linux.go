package memory

import (
	"syscall"
	"unsafe"
)

func adviseHugePages(memory []byte) {
	toPage := -uintptr(unsafe.Pointer(&memory[0])) % uintptr(syscall.Getpagesize())
	_ = syscall.Madvise(memory[toPage:], syscall.MADV_HUGEPAGE) // only advice
}
