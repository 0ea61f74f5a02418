package runtime

import "syscall"

// threadStack returns the bytes of stack that every thread has, up to the usual 8 MiB. The C
// library takes them from the limit, or gives 2 MiB if there is none.
func threadStack() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_STACK, &limit); err != nil || int64(limit.Cur) < 0 {
		return 2 << 20
	}
	return int(min(limit.Cur, 8<<20))
}
