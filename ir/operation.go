package ir

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"unsafe"
)

// An Operation is what an OpDef stands for.
type Operation struct {
	_ struct{}

	Name    string
	Key     string            // equal for operations that differ only in their operands
	Ordered bool              // it keeps its order with output, whatever its lowering does
	Code    map[string]string // an expression for some targets, as for [Graph.Native]
	Foreign *Foreign          // what it calls with its operands, if the target can; or nil
	Value   any               // for package lms
}

// Def adds an operation of a DSL. Its lowering has no parameters and one result.
func (g *Graph) Def(o *Operation, lowering Body, operands ...*Node) *Node {
	b := g.region(nil, lowering)
	n := &Node{op: OpDef, typ: b.results[0].typ, imm: digest(o.Key), aux: o, args: operands, regions: []*Block{b}}
	if o.Ordered {
		n.traits = pinned | prints
	}
	return g.add(n)
}

// Operation returns the operation of an OpDef.
func (n *Node) Operation() *Operation { return n.aux.(*Operation) }

// TypeOfResult returns the type of the result of a body, which then never runs.
func (g *Graph) TypeOfResult(body Body) *Type { return g.region(nil, body).results[0].typ }

// Native adds an expression in the language of the target. In it, $0 stands for the first operand.
func (g *Graph) Native(t *Type, code string, operands ...*Node) *Node {
	return g.add(&Node{op: OpNative, typ: t, imm: digest(code), aux: code, args: operands})
}

// digest lets a text be part of the key of a node.
func digest(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.LittleEndian.Uint64(sum[:])
}

// An External is a Go function that a program calls. Its argument and result are made of scalars
// and slices of scalars.
type External struct {
	_ struct{}

	Name    string
	In, Out reflect.Type
	Call    func(ctx context.Context, in, out unsafe.Pointer) error
	Of      *Foreign // the C function that it stands in for, or nil; then Call may be nil

	// Collective says that all the ranks of a job make the call together. Unless it is also Ordered, as output is,
	// it has no effect, but it never moves into a branch, which only some ranks might take.
	Collective, Ordered bool
}

func (e *External) pureCollective() bool { return e.Collective && !e.Ordered }

// identity lets e be part of the key of a node.
func (e *External) identity() uint64 {
	if e.pureCollective() {
		return uint64(uintptr(unsafe.Pointer(e)))
	}
	return e.Of.identity()
}

// Run calls the function on a goroutine of its own, so that nothing it does can harm the caller's,
// and waits for it or for the end of the context.
func (e *External) Run(ctx context.Context, pos Pos, in, out unsafe.Pointer) error {
	done := make(chan error, 1)
	go func() {
		err := errors.New("it ended its goroutine")
		defer func() {
			switch value := recover().(type) {
			case nil:
			case error:
				err = fmt.Errorf("it panicked: %w", value)
			default:
				err = fmt.Errorf("it panicked: %v", value)
			}
			done <- err
		}()
		err = e.Call(ctx, in, out)
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if err != nil {
			return fmt.Errorf("%v: %s: %w", pos, e.Name, err)
		}
		return nil
	}
}

// CallExternal adds a call of e, and returns its results, which have the given types.
func (g *Graph) CallExternal(e *External, results []*Type, args ...*Node) []*Node {
	return g.add(&Node{op: OpExternal, typ: Void.Type(), imm: e.identity(), aux: e, args: args}, results...).results
}

// External returns the function of an OpExternal.
func (n *Node) External() *External { return n.aux.(*External) }

// Lanes applies a lanewise op to each lane of some vectors.
func (g *Graph) Lanes(op Op, args ...*Node) *Node {
	t := args[len(args)-1].typ
	switch op {
	case OpEq, OpNe, OpLt, OpLe:
		t = MaskOf(t)
	case OpShl, OpShr:
		t = args[0].typ
	}
	return g.New(OpLanes, t, uint64(op), args...)
}
