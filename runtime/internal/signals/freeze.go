//go:build linux && (amd64 || arm64)

package signals

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Freeze calls f on a thread of its own, on which an attempt to replace a handler seems to succeed
// and does nothing. So the handlers are right at every moment. Threads and processes that f starts
// are bound likewise for good. Where the system has no seccomp, Freeze is no better than Restore.
func Freeze(f func()) { onMutedThread(func() { Restore(f) }) }

func onMutedThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so that the thread ends with the goroutine
		if unix.Gettid() == unix.Getpid() {
			// The main thread would stay. While it is held, the next goroutine gets another.
			defer runtime.UnlockOSThread()
			onMutedThread(f)
			return
		}
		muteSigaction()
		f()
	}()
	<-done
}

// muteSigaction makes rt_sigaction return 0 at once on this thread, if it is given a new action.
func muteSigaction() {
	const (
		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		// Offsets in struct seccomp_data.
		number    = 0
		newAction = 24
	)
	filter := []unix.SockFilter{
		{Code: load, K: number},
		{Code: ifEqual, K: unix.SYS_RT_SIGACTION, Jf: 4},
		{Code: load, K: newAction},
		{Code: ifEqual, K: 0, Jf: 3},
		{Code: load, K: newAction + 4},
		{Code: ifEqual, K: 0, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO}, // with errno 0
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		_, _, _ = unix.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)))
	}
}
