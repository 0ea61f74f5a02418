package engine

import (
	"unsafe"

	"github.com/kiln-dsl/kiln/runtime/internal/memory"
	"github.com/kiln-dsl/kiln/runtime/internal/pool"
)

// A Kernel runs the iterations from lo up to hi. In C it is
//
//	void kernel(context *c, int64_t lo, int64_t hi);
//
// Kernels hold addresses as integers, and store them only in memory that Go's collector does not
// scan; the engine keeps what they point to alive.
type Kernel = func(c *Context, lo, hi int64)

// A Drain runs a kernel on the chunks that it can take from a span, until the call stops, and returns how
// many it took. Chunk i begins at starts[i], and has its partial results i times some words past c.Partial.
//
// It does so in one native call. While every processor is busy, Go's monitor takes one from each
// call that lasts 20 µs and wakes a thread for it, which would cost a large loop several percent.
type Drain = func(c *Context, span *pool.Span, fromEnd bool, starts []int64, words int) (taken int64)

// A Context is what a kernel is called with. The type has no name, so that generated Go can spell
// it without importing this package. C sees the first six fields.
type Context = struct {
	Frame    unsafe.Pointer // the slots of the call
	Partial  unsafe.Pointer // the words of this chunk's partial results; for a merge, those of chunk 0
	Buffers  unsafe.Pointer // this worker's scratch buffers
	Counters unsafe.Pointer // this worker's, which only profiled kernels add to
	Stop     *uint32        // not zero once the call has failed or been cancelled
	Callback uintptr        // Request for C: int64_t host(context *c, int64_t site, and an int64_t for each detail)
	Request  func(site, a, b, c, d int64) (stopped bool)
}

// A buffer is scratch memory that belongs to one allocation in a kernel, and is used again each
// time that allocation runs.
type buffer struct {
	address  uintptr
	capacity int64 // in elements
}

// Details are the numbers that come with a request.
type Details [4]int64

// A Host words the failures of a call and writes its output. Failures may come from several
// threads at once. The details of a failed allocation are the elements, their size and the limit.
type Host func(site int, details Details)

// Devices take steps off a frame, and know which of its arrays are where. Repeats is how often the
// same steps are likely to run.
type Devices interface {
	// Start sets off the kernels that it takes, and returns the others, whose arrays it has fetched.
	Start(steps []*Step, repeats float64) (rest []*Step)
	// Finish waits for those kernels, and returns in the same way any that it has given up.
	Finish() (rest []*Step)
	// Takes reports whether an If whose condition is false should run its first graph all the same.
	Takes(step *Step, repeats float64) bool
	// Forget is told of each block that is freed before the call ends.
	Forget(b *memory.Block)
}
