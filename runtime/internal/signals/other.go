//go:build !(linux && (amd64 || arm64))

package signals

import "runtime"

// Restore calls f. Only on Linux are the handlers defended.
func Restore(f func()) { f() }

// Freeze calls f.
func Freeze(f func()) { f() }

func onMutedThread(f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	f()
}
