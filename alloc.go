package kiln

import (
	"unsafe"

	"github.com/kiln-dsl/kiln/ops"
)

// Make is like make([]T, n), but takes the memory as Kiln does for its own arrays: on Linux, a
// large slice is put on huge pages, from which it is read faster. The collector frees it as usual.
func Make[T ops.Number | ~bool](n int) []T {
	size := int(unsafe.Sizeof(*new(T)))
	if n <= 0 || n > (1<<47)/size {
		return make([]T, n) // empty, or the usual panic
	}
	s := unsafe.Slice((*T)(new(config).services().Allocate(n*size)), n)
	clear(s)
	return s
}
