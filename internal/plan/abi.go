package plan

import "github.com/kiln-dsl/kiln/ir"

// A Context is what a kernel is called with. Every kernel has the C signature
//
//	void kernel(context *c, int64_t lo, int64_t hi);
//
// and sees this struct as five pointers. Kernels store addresses only in memory that Go's
// collector does not scan; the runtime keeps what they point to alive.
type Context struct {
	Frame   *uint64 // the slots of the call
	Partial *uint64 // the words of this chunk's partial results; for a merge, those of chunk 0
	Buffers *Buffer // this worker's scratch buffers
	Stop    *uint32 // not zero once the call has failed or been cancelled
	Host    uintptr // int64_t host(context *c, int64_t site, int64_t a, int64_t b, int64_t c)
}

// A Buffer is scratch memory that belongs to one allocation in a kernel, and is used again each
// time that allocation runs.
type Buffer struct {
	Address  uintptr
	Capacity int64 // in elements
}

// A Request is what a kernel wants when it calls the host. The kernel returns at once if the
// host's answer is not zero.
type Request uint8

// The requests, with their arguments.
const (
	Fail  Request = iota // the details of the trap
	Print                // the bits of a scalar, or the address and length of a string
	Grow                 // the buffer, the elements needed, the elements to keep
)

// A Site is a place where a kernel calls the host.
type Site struct {
	Request Request
	Pos     ir.Pos
	Trap    ir.TrapKind // for Fail
	Text    string      // a message for Fail, or a format of package fmt for Print; never part of generated code
	Type    *ir.Type    // of the value to print, if any, or of the buffer's elements
	Last    bool        // the Print ends a statement, which is then written as a whole
}
