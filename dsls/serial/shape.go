package serial

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kiln-dsl/kiln/ops"
)

// The limits of a type, and of a string, a slice or a map.
const (
	maxDepth  = 32
	maxParts  = 1000
	maxLength = math.MaxUint32
)

// maxUnrolled is the most parts that an array may have in all, to be staged without a loop.
const maxUnrolled = 64

type kind uint8

const (
	number kind = iota
	boolean
	record
	array
	text // a string: its length, with its bytes in a table
	list // a slice, or the shadow of a pointer, a map or a marshaler: likewise
)

// A shape is one part of a type, as it lies in memory and in a row of a table.
type shape struct {
	kind        kind
	path        string
	description string

	original reflect.Type
	memory   reflect.Type // the original, or else its shadow
	view     reflect.Type // how staged code sees that memory: all numbers are unsigned, and so are moved bit for bit
	width    int          // of what it takes in a row

	marshaler reflect.Type // whose methods give the shadow, if any do

	fields []field
	elem   *shape
	length int // of an array

	parts     int // that staged code is written for
	shadowed  bool
	hasBools  bool
	hasBlanks bool
	tables    []int // that it leads to, in order; a text or a list has its own first
}

// A field is a member of a record that is stored.
type field struct {
	*shape
	index      int // in the struct
	offset, at int // in memory, and in the row
}

func (s *shape) size() int { return int(s.memory.Size()) }

func (s *shape) isByte() bool { return s.kind == number && s.width == 1 }

// isDense reports whether s has the same bytes in memory and in a row.
func (s *shape) isDense() bool { return len(s.tables) == 0 && s.width == s.size() }

func (s *shape) unrolled() bool { return s.length <= maxUnrolled/s.elem.parts }

// A schema is a type, taken apart.
type schema struct {
	root   *shape   // the list of all records
	tables []*shape // of a row of each: the records, and then the elements of each text and list
	prefix []byte   // of every message
}

func newSchema(t reflect.Type) (*schema, error) {
	w := &walker{plain: map[reflect.Type]bool{}}
	root, err := w.list(reflect.SliceOf(t), t, list, cmp.Or(t.Name(), "record"), "")
	if err != nil {
		return nil, err
	}
	return &schema{root, w.tables, prefixOf(root.elem.description)}, nil
}

type walker struct {
	tables []*shape
	open   []reflect.Type // the types that are being walked
	parts  int
	plain  map[reflect.Type]bool
}

func (w *walker) walk(t reflect.Type, path string) (*shape, error) {
	switch w.parts++; {
	case slices.Contains(w.open, t):
		return nil, fmt.Errorf("%s cannot be stored: the type %v contains itself", path, t)
	case len(w.open) > maxDepth:
		return nil, fmt.Errorf("%s cannot be stored: it is nested more than %d deep", path, maxDepth)
	case w.parts > maxParts:
		return nil, fmt.Errorf("%s cannot be stored: the type has more than %d parts", path, maxParts)
	}
	w.open = append(w.open, t)
	defer func() { w.open = w.open[:len(w.open)-1] }()

	if w.marshals(t) {
		return w.marshaler(t, path)
	}
	switch k := t.Kind(); {
	case k <= reflect.Complex128:
		return scalar(t, path), nil
	case knownByAddress(t):
		return nil, fmt.Errorf("%s cannot be stored: it has the type %v, whose values are known by their addresses", path, t)
	case k == reflect.Struct:
		return w.record(t, path)
	case k == reflect.Array:
		return w.array(t, path)
	case k == reflect.String:
		return w.list(t, reflect.TypeFor[byte](), text, path, "[]")
	case k == reflect.Slice:
		return w.list(t, t.Elem(), list, path, "[]")
	case k == reflect.Pointer:
		return w.pointer(t, path)
	case k == reflect.Map:
		return w.mapping(t, path)
	}
	return nil, fmt.Errorf("%s cannot be stored: it has the type %v", path, t)
}

// knownByAddress reports whether a copy of t would mean something else: one of time.Local might be UTC,
// and one of a unique.Handle equals no other. It holds also for types that are defined as those.
func knownByAddress(t reflect.Type) bool {
	return t.ConvertibleTo(reflect.TypeFor[time.Location]()) || t.Kind() == reflect.Struct && t.NumField() > 0 && t.Field(0).PkgPath == "unique"
}

// isLock reports whether the state of t is that of running goroutines. If it were stored while held, nothing would release the copy.
func isLock(t reflect.Type) bool {
	locks := []reflect.Type{reflect.TypeFor[sync.Mutex](), reflect.TypeFor[sync.RWMutex](), reflect.TypeFor[sync.WaitGroup]()}
	return slices.ContainsFunc(locks, t.ConvertibleTo)
}

var unsigned = map[int]reflect.Type{1: reflect.TypeFor[uint8](), 2: reflect.TypeFor[uint16](), 4: reflect.TypeFor[uint32](), 8: reflect.TypeFor[uint64]()}

// words returns an array of numbers that has the size and the alignment of t.
func words(t reflect.Type) reflect.Type {
	return reflect.ArrayOf(int(t.Size())/t.Align(), unsigned[t.Align()])
}

func scalar(t reflect.Type, path string) *shape {
	s := &shape{kind: number, path: path, description: t.Kind().String(), original: t, memory: t, width: int(t.Size()), parts: 1}
	switch s.view = unsigned[s.width]; t.Kind() {
	case reflect.Bool:
		s.kind, s.hasBools = boolean, true
	case reflect.Int:
		s.description = "int64"
	case reflect.Uint, reflect.Uintptr:
		s.description = "uint64"
	case reflect.Complex64, reflect.Complex128:
		s.kind, s.view, s.length, s.elem, s.parts = array, words(t), 2, scalar(unsigned[s.width/2], path), 2
	}
	return s
}

func (w *walker) record(t reflect.Type, path string) (*shape, error) {
	s := &shape{kind: record, path: path, original: t, memory: t, parts: 1}
	var memory, view []ops.Column
	var descriptions []string
	for i := range t.NumField() {
		f, column := t.Field(i), strconv.Itoa(i)
		if f.Name == "_" || isLock(t) {
			blank := ops.Column{Name: column, Type: words(f.Type)}
			memory, view, s.hasBlanks = append(memory, blank), append(view, blank), s.hasBlanks || f.Type.Size() > 0
			continue
		}
		part, err := w.walk(f.Type, path+"."+f.Name)
		if err != nil {
			return nil, err
		}
		memory, view = append(memory, ops.Column{Name: column, Type: part.memory}), append(view, ops.Column{Name: column, Type: part.view})
		descriptions = append(descriptions, f.Name+" "+part.description)
		s.fields = append(s.fields, field{shape: part, index: i, at: s.width})
		s.width, s.parts, s.tables = s.width+part.width, s.parts+part.parts, append(s.tables, part.tables...)
		s.shadowed, s.hasBools, s.hasBlanks = s.shadowed || part.shadowed, s.hasBools || part.hasBools, s.hasBlanks || part.hasBlanks
	}
	s.description = "struct{" + strings.Join(descriptions, "; ") + "}"
	var err error
	if s.shadowed {
		if s.memory, err = ops.RecordOf(memory...); err != nil {
			return nil, err
		}
	}
	for i, f := range s.fields {
		s.fields[i].offset = int(s.memory.Field(f.index).Offset)
	}
	s.view, err = ops.RecordOf(view...)
	return s, err
}

func (w *walker) array(t reflect.Type, path string) (*shape, error) {
	elem, err := w.walk(t.Elem(), path+"[]")
	if err != nil {
		return nil, err
	}
	s := arrayOf(t, elem)
	s.path = path
	return s, nil
}

func arrayOf(t reflect.Type, elem *shape) *shape {
	n := t.Len()
	s := &shape{
		kind: array, description: fmt.Sprintf("[%d]%s", n, elem.description),
		original: t, memory: t, view: reflect.ArrayOf(n, elem.view), width: n * elem.width, elem: elem, length: n,
		parts: elem.parts, shadowed: elem.shadowed, hasBools: elem.hasBools, hasBlanks: elem.hasBlanks, tables: elem.tables,
	}
	if s.unrolled() {
		s.parts *= max(n, 1)
	}
	if s.shadowed {
		s.memory = reflect.ArrayOf(n, elem.memory)
	}
	return s
}

// list adds a table for the elements of t, which are reached by a step from its path.
func (w *walker) list(t, elemType reflect.Type, k kind, path, step string) (*shape, error) {
	table := len(w.tables)
	w.tables = append(w.tables, nil)
	elem, err := w.walk(elemType, path+step)
	if err != nil {
		return nil, err
	}
	if elem.width == 0 && elemType.Size() > 0 { // a few bytes could then claim any amount of memory
		return nil, fmt.Errorf("%s cannot be stored: it has only blank fields or locks", elem.path)
	}
	w.tables[table] = elem
	s := &shape{
		kind: k, path: path, description: "[]" + elem.description,
		original: t, memory: t, view: reflect.SliceOf(elem.view), width: lengthBytes, elem: elem,
		parts: 1 + elem.parts, shadowed: elem.shadowed || k == list && t.Kind() != reflect.Slice, tables: append([]int{table}, elem.tables...),
	}
	if k == text {
		s.description, s.view = "string", reflect.TypeFor[string]()
	}
	if s.shadowed {
		s.memory = reflect.SliceOf(elem.memory)
	}
	return s, nil
}
