package ops

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// A CFunc says where a C function is and what it does. It is the argument of [Foreign].
type CFunc struct {
	_ struct{}

	// Library is a path, or a name for the system's loader to find, such as "libm.so.6".
	Library string
	// Symbol is the name of the function.
	Symbol string
	// Header, such as "math.h", has the signature checked whenever a program is compiled to
	// call the function. If it is empty, the signature is taken on trust.
	Header string
	// Pure promises that the function changes nothing but its Buffers, depends on nothing but its
	// arguments, and can run on many threads at once. A call may then be shared with an equal one,
	// dropped, or run in parallel. Without it a call keeps its order, as [Print] does.
	Pure bool
	// Go, if set, is a plain function that does the same, for the targets that cannot call C.
	// It has T where the signature has Rep[T], and []T where that has Buffer[T].
	Go any
}

// Foreign declares a C function, and returns a function of type F that stages a call of it:
//
//	var cbrt = ops.Foreign[func(ops.Rep[float64]) ops.Rep[float64]](ops.CFunc{
//		Library: "libm.so.6", Symbol: "cbrt", Header: "math.h", Pure: true, Go: math.Cbrt,
//	})
//
// With T a number or a bool, a parameter of F is a Rep[T] for C's T, a Rep[[]T] for const T *, a
// Buffer[T] for T *, or a Rep[string] for const char *. F has no result, or a Rep[T].
//
// Foreign code is the one thing that can crash the process, or corrupt its memory. Kiln cannot tell
// how many elements the function uses, so [Assert] the sizes first: a call never runs before that.
// The function must not keep a pointer once it has returned, and it cannot be cancelled.
//
// Foreign may be called outside any program. A mistake in the declaration, and a library or a
// symbol that is missing, are errors of compiling a program that calls it. See docs/calling-c.md.
func Foreign[F any](c CFunc) F {
	t, declared := reflect.TypeFor[F](), callsite.Caller()
	if t.Kind() != reflect.Func {
		panic("ops.Foreign needs the type of a function, not " + t.String())
	}
	f, mistake := c.declare(t)
	return reflect.MakeFunc(t, func(in []reflect.Value) []reflect.Value {
		if mistake != nil {
			stage.Begin().Fail("the C function %q, declared at %v, %v", c.Symbol, declared.Pos(), mistake)
		}
		args := make([]stage.Argument, len(in))
		for i, x := range in {
			args[i] = cArgument(x, f.Signature.In(i))
		}
		return stage.WrapAll(t.Out, stage.Begin().CallForeign(f, reflect.ValueOf(c.Go), args))
	}).Interface().(F)
}

// A spanner is a Buffer of any type.
type spanner interface{ span() stage.Span }

func cArgument(x reflect.Value, t reflect.Type) stage.Argument {
	if buffer, ok := reflect.TypeAssert[spanner](x); ok {
		return stage.Argument{Buffer: buffer.span()}
	}
	v, _ := stage.Unwrap(x.Interface())
	if t.Kind() == reflect.String {
		s := typed[string](v)
		zero := IndexOf(s, Const("\x00"))
		s = Check(s, Lt(zero, Const(0)), "a string for a C function has a zero at byte %d", zero)
		v = untyped(Concat(Bytes(s), Const([]byte{0})))
	}
	return stage.Argument{Value: v}
}

var cIdentifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// declare checks a declaration. Its error continues a sentence that has named the function.
func (c CFunc) declare(staged reflect.Type) (*ir.Foreign, error) {
	switch {
	case !cIdentifier.MatchString(c.Symbol):
		return nil, errors.New("has a Symbol that is not a name in C")
	case c.Library == "":
		return nil, errors.New("has no Library")
	case strings.Contains(c.Library+c.Header, "\x00"):
		return nil, errors.New("has a zero byte in its Library or its Header")
	}
	f := &ir.Foreign{Library: c.Library, Symbol: c.Symbol, Header: c.Header, Pure: c.Pure}
	var err error
	if f.Signature, f.Writes, err = plainSignature(staged); err != nil || c.Go == nil {
		return f, err
	}
	if equivalent := reflect.ValueOf(c.Go); !equivalent.Type().AssignableTo(f.Signature) {
		return nil, fmt.Errorf("has a Go equivalent of type %T; want %v", c.Go, f.Signature)
	} else if equivalent.IsNil() {
		return nil, errors.New("has a Go equivalent that is a nil func")
	}
	return f, nil
}

// maxCParams is what the C standard has every compiler accept.
const maxCParams = 127

// plainSignature returns the type of the Go equivalent, and which parameters are buffers.
func plainSignature(staged reflect.Type) (_ reflect.Type, buffers []bool, _ error) {
	switch {
	case staged.IsVariadic():
		return nil, nil, errors.New("is variadic, which is not supported")
	case staged.NumIn() > maxCParams:
		return nil, nil, fmt.Errorf("has more than %d parameters", maxCParams)
	case staged.NumOut() > 1:
		return nil, nil, errors.New("has more than one result")
	}
	isScalar := func(t reflect.Type) bool { return ir.TypeOf(t).Kind().IsScalar() }
	var params, results []reflect.Type
	for t := range staged.Ins() {
		plain, ok := stage.Carried(t)
		if !ok || !isScalar(plain) && plain.Kind() != reflect.String && (plain.Kind() != reflect.Slice || !isScalar(plain.Elem())) {
			return nil, nil, fmt.Errorf("cannot take %s as parameter %d; want a Rep of a number, a bool or a string, or a Rep or a Buffer of a slice of numbers or bools",
				spell(t), len(params)+1)
		}
		params, buffers = append(params, plain), append(buffers, t.Implements(reflect.TypeFor[spanner]()))
	}
	for t := range staged.Outs() {
		plain, ok := stage.Carried(t)
		if !ok || !isScalar(plain) {
			return nil, nil, fmt.Errorf("cannot return %s; want a Rep of a number or a bool, or of a uintptr for a pointer", spell(t))
		}
		results = append(results, plain)
	}
	return reflect.FuncOf(params, results, false), buffers, nil
}

// spell names a type in a signature by what it stands for, if it is staged.
func spell(t reflect.Type) string {
	if plain, ok := stage.Carried(t); ok {
		return "a staged " + plain.String()
	}
	return "a plain " + t.String()
}
