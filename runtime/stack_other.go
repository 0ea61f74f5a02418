//go:build !linux

package runtime

// threadStack returns the bytes of stack that macOS gives a thread.
func threadStack() int { return 512 << 10 }
