//go:build !linux

package memory

import "unsafe"

func adviseHugePages([]byte) {}

// MoveToHugePages does nothing here.
func MoveToHugePages(unsafe.Pointer, int) {}
