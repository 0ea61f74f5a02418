package serial

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"time"
	"unsafe"
)

// Staged code cannot look into a pointer, a map or a method. A type that has some is copied by
// reflection to a shadow, in which each is a slice: of at most one element, of sorted entries, or of bytes.

type marshaler interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

var timeType = reflect.TypeFor[time.Time]()

// marshals reports whether t is stored through its methods.
func (w *walker) marshals(t reflect.Type) bool {
	if isTime(t) {
		return true
	}
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[marshaler]()) || w.isPlain(t) {
		return false
	}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if f := t.Field(i); f.Anonymous && (hasMarshalMethod(f.Type) || hasMarshalMethod(reflect.PointerTo(f.Type))) {
			return false // the methods may be that field's, and would then lose the others
		}
	}
	return true
}

// isTime holds also for a type that is defined as time.Time, and so lacks its methods.
func isTime(t reflect.Type) bool { return t.ConvertibleTo(timeType) }

func hasMarshalMethod(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) || t.Implements(reflect.TypeFor[encoding.BinaryUnmarshaler]())
}

// isPlain reports whether t can be stored as it is.
func (w *walker) isPlain(t reflect.Type) (plain bool) {
	if plain, known := w.plain[t]; known {
		return plain
	}
	w.plain[t] = false // for a type that contains itself
	defer func() { w.plain[t] = plain }()
	switch t.Kind() {
	case reflect.Array, reflect.Slice:
		return w.isPlain(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name != "_" && !w.isPlain(f.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

func (w *walker) marshaler(t reflect.Type, path string) (*shape, error) {
	s, err := w.list(t, reflect.TypeFor[byte](), list, path, "[]")
	if err != nil {
		return nil, err
	}
	if isTime(t) {
		t = timeType
	}
	s.description, s.marshaler = "binary("+t.String()+")", t
	s.shadowed, s.memory = true, reflect.TypeFor[[]byte]()
	return s, nil
}

func (w *walker) pointer(t reflect.Type, path string) (*shape, error) {
	s, err := w.list(t, t.Elem(), list, path, "")
	if err == nil {
		s.description = "*" + s.elem.description
	}
	return s, err
}

func (w *walker) mapping(t reflect.Type, path string) (*shape, error) {
	entry := reflect.StructOf([]reflect.StructField{{Name: "Key", Type: t.Key()}, {Name: "Value", Type: t.Elem()}})
	s, err := w.list(t, entry, list, path, "[]")
	if err == nil {
		s.description = "map[" + s.elem.fields[0].description + "]" + s.elem.fields[1].description
	}
	return s, err
}

// member returns field i of the addressable struct v, usable even if it is not exported.
func member(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	if f.CanSet() {
		return f
	}
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

func (s *shape) methodsOf(v reflect.Value) marshaler {
	return reflect.NewAt(s.marshaler, v.Addr().UnsafePointer()).Interface().(marshaler)
}

// shadow sets dst to the shadow of src. Both are addressable.
func (s *shape) shadow(dst, src reflect.Value) error {
	switch {
	case !s.shadowed:
		dst.Set(src)
	case s.marshaler != nil:
		bytes, err := s.methodsOf(src).MarshalBinary()
		if err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		dst.SetBytes(slices.Clone(bytes)) // the method might use them again
	case s.kind == record:
		for _, f := range s.fields {
			if err := f.shadow(dst.Field(f.index), member(src, f.index)); err != nil {
				return err
			}
		}
	case s.kind == array:
		return s.elem.each(s.elem.shadow, dst, src)
	case src.Kind() == reflect.Slice:
		return s.shadowAll(dst, src)
	case src.IsNil():
	case src.Kind() == reflect.Pointer:
		return s.shadowAll(dst, reflect.SliceAt(s.elem.original, src.UnsafePointer(), 1))
	default:
		return s.shadowMap(dst, src)
	}
	return nil
}

// each applies a conversion to the elements, which have the shape s, of two arrays or slices.
func (s *shape) each(convert func(dst, src reflect.Value) error, dst, src reflect.Value) error {
	for i := 0; i < src.Len() && s.width > 0; i++ {
		if err := convert(dst.Index(i), src.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// shadowAll sets the list dst to the shadows of the elements of a slice.
func (s *shape) shadowAll(dst, elems reflect.Value) error {
	if !s.elem.shadowed {
		dst.Set(elems)
		return nil
	}
	dst.Grow(elems.Len())
	dst.SetLen(elems.Len())
	return s.elem.each(s.elem.shadow, dst, elems)
}

func (s *shape) shadowMap(dst, src reflect.Value) error {
	entries := reflect.MakeSlice(reflect.SliceOf(s.elem.original), src.Len(), src.Len())
	for i, next := 0, src.MapRange(); next.Next(); i++ {
		entries.Index(i).Field(0).SetIterKey(next)
		entries.Index(i).Field(1).SetIterValue(next)
	}
	if err := s.shadowAll(dst, entries); err != nil {
		return err
	}
	first, size := dst.UnsafePointer(), s.elem.size()
	order := func(part *shape, i, j int) int {
		return part.compare(unsafe.Add(first, i*size), unsafe.Add(first, j*size))
	}
	sort.Slice(dst.Interface(), func(i, j int) bool { return order(s.elem, i, j) < 0 }) // the values settle ties of NaNs
	for i, key := 1, s.elem.fields[0]; key.shadowed && i < dst.Len(); i++ {
		if order(key.shape, i-1, i) == 0 {
			return fmt.Errorf("the map %s has two keys that would be stored alike", s.path)
		}
	}
	return nil
}

// compare orders two values in memory: numbers by their bits, and all else part by part.
func (s *shape) compare(x, y unsafe.Pointer) (order int) {
	switch s.kind {
	case record:
		for _, f := range s.fields {
			if order = f.compare(unsafe.Add(x, f.offset), unsafe.Add(y, f.offset)); order != 0 {
				break
			}
		}
		return order
	case text:
		return cmp.Compare(*(*string)(x), *(*string)(y))
	case array:
		return s.elem.compareAll(rows{x, s.length}, rows{y, s.length})
	case list:
		return s.elem.compareAll(*(*rows)(x), *(*rows)(y))
	}
	return cmp.Compare(reflect.NewAt(s.view, x).Elem().Uint(), reflect.NewAt(s.view, y).Elem().Uint())
}

func (s *shape) compareAll(xs, ys rows) int {
	for i := 0; i < min(xs.count, ys.count) && s.width > 0; i++ {
		if order := s.compare(unsafe.Add(xs.first, i*s.size()), unsafe.Add(ys.first, i*s.size())); order != 0 {
			return order
		}
	}
	return cmp.Compare(xs.count, ys.count)
}

// restore is the inverse of shadow.
func (s *shape) restore(dst, src reflect.Value) error {
	switch {
	case !s.shadowed:
		dst.Set(src)
	case s.marshaler != nil:
		dst.SetZero()
		if err := s.methodsOf(dst).UnmarshalBinary(src.Bytes()); err != nil {
			return fmt.Errorf("%w: %s: %w", ErrDamaged, s.path, err)
		}
	case s.kind == record:
		for _, f := range s.fields {
			if err := f.restore(member(dst, f.index), src.Field(f.index)); err != nil {
				return err
			}
		}
	case s.kind == array:
		return s.elem.each(s.elem.restore, dst, src)
	case src.Len() == 0:
		dst.SetZero()
	case dst.Kind() == reflect.Slice:
		dst.Set(reflect.MakeSlice(s.original, src.Len(), src.Len()))
		return s.elem.each(s.elem.restore, dst, src)
	case dst.Kind() == reflect.Map:
		return s.restoreMap(dst, src)
	case src.Len() > 1:
		return fmt.Errorf("%w: the pointer %s has %d values", ErrDamaged, s.path, src.Len())
	default:
		dst.Set(reflect.New(s.elem.original))
		return s.elem.restore(dst.Elem(), src.Index(0))
	}
	return nil
}

func (s *shape) restoreMap(dst, src reflect.Value) error {
	room := src.Len()
	if s.elem.width == 0 {
		room = 1 // no bytes vouch for the others
	}
	dst.Set(reflect.MakeMapWithSize(s.original, room))
	entry := reflect.New(s.elem.original).Elem()
	for i := range src.Len() {
		if err := s.elem.restore(entry, src.Index(i)); err != nil {
			return err
		}
		if dst.SetMapIndex(entry.Field(0), entry.Field(1)); dst.Len() <= i {
			return fmt.Errorf("%w: entry %d of the map %s repeats a key", ErrDamaged, i, s.path)
		}
	}
	return nil
}
