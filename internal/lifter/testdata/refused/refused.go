// Each line that cannot be lifted ends with a part of the reason, after the text that it is reported at.
package refused

import (
	"fmt"
	"math"

	"github.com/kiln-dsl/kiln/internal/numbers/dual"
)

type node struct {
	next  *node
	cells [4]int
}

var total int

func unmarked() int { return 0 }

//kiln:lift
func statements(m map[int]int, c chan int, v any, n int) {
	defer unmarked()  // defer: defer cannot
	go unmarked()     // go: in parallel
	c <- 1            // c: channels
	n = <-c           // <-c: channels
	select {}         // select: channels
	switch v.(type) { // switch: type switch
	}
	n = v.(int)       // v.: type assertion
	n = m[1]          // m[: use a slice
	n, _ = m[1]       // m[: not looked into
	delete(m, 1)      // delete: use a slice
	m = map[int]int{} // map: use a slice
	for range m {     // m {: use a slice
	}
	v = n      // n: in an interface
	total++    // total: package's variable
	println(n) // println: println cannot
again:
	goto again // goto: with a label
}

//kiln:lift
func values(s string, xs []int, b []byte, p *node, z complex128) { // func: complex numbers
}

//kiln:lift
func expressions(s string, xs []int, b []byte, p *node, x dual.Number) {
	s += "!"       // s: joined
	s = string(b)  // string: new string
	_ = []rune(s)  // []: range over it
	_ = xs == nil  // xs: test its len
	_ = cap(xs)    // cap: cap cannot
	_ = p == nil   // p: cannot be compared
	_ = p.next     // p: kept in a struct
	_ = p.cells[:] // p: variable of its own
	p = &node{}    // p: one value
	var f func()   // f func: one value
	f()
	_ = x == 1        // x: needs a method OpEq
	_ = x.Exp         // x: method value
	_ = unmarked()    // unmarked: mark it //kiln:lift, or write stagedUnmarked by hand
	fmt.Println()     // fmt: standard library
	_ = math.Jn(1, 2) // math: standard library
}

//kiln:lift
func method[T fmt.Stringer](x T) {
	x.String() // x: pass a function
}

//kiln:lift
func sorts(xs []int) { // sorts: no slice that it writes
	xs[0] = 1
	sorts(xs[1:])
}

//kiln:lift
func illTyped() int {
	return "" // "": cannot use
}

//kiln:lift
func taken() {} // taken: is declared at

func stagedTaken() {}

func unmarkedLoop() {
	//kiln:parallel // //: in a function that is marked
	for {
	}
}

//kiln:lift // //: just above a function
var misplaced int

//kiln:lyft // //: is unknown
func misspelt() {}
