package plan

import "github.com/kiln-dsl/kiln/ir"

// A Request is what a kernel wants when it calls the host. The kernel returns at once if the
// host's answer is not zero.
type Request uint8

// The requests, with their arguments. The third of a Send, an Invoke or a Receive tells threads apart.
const (
	Fail    Request = iota // the details of the trap
	Print                  // the bits of a scalar, or the address and length of a string
	Grow                   // the buffer, the elements needed, the elements to keep
	Send                   // the address and the size of the next part of an argument of Go code
	Invoke                 // the argument is complete
	Receive                // the address and the size of room for the next part of the result
	GiveUp                 // none: a thread of a device has used up its fuel
)

// A Site is a place where a kernel calls the host.
type Site struct {
	Request  Request
	Pos      ir.Pos
	Trap     ir.TrapKind  // for Fail
	Text     string       // a message for Fail, or a format of package fmt for Print; never part of generated code
	Type     *ir.Type     // of the value to print, if any, or of the buffer's elements
	External *ir.External // for Send, Invoke and Receive
	Last     bool         // the Print ends a statement, which is then written as a whole
}
