package serial_test

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/testkit"
)

// This file writes the format as docs/serial.md describes it, by reflection, and shares nothing with the package.

var le = binary.LittleEndian

type reference struct {
	paths  []string // of the tables
	tables map[string][]byte
	counts map[string]int
}

func referenceEncoding(records reflect.Value) []byte {
	r := &reference{paths: []string{""}, tables: map[string][]byte{}, counts: map[string]int{}}
	description := r.describe(records.Type().Elem(), "")
	r.rows(records, "")
	data := append(le.AppendUint32([]byte("KSER\x01\x00\x00\x00"), uint32(len(description))), description...)
	for _, path := range r.paths {
		data = le.AppendUint64(data, uint64(r.counts[path]))
	}
	for _, path := range r.paths {
		data = append(data, r.tables[path]...)
	}
	return data
}

func entryOf(t reflect.Type) reflect.Type {
	return reflect.StructOf([]reflect.StructField{{Name: "Key", Type: t.Key()}, {Name: "Value", Type: t.Elem()}})
}

func (r *reference) describe(t reflect.Type, path string) string {
	if k := t.Kind(); t == reflect.TypeFor[time.Time]() || k == reflect.String || k == reflect.Slice || k == reflect.Pointer || k == reflect.Map {
		path += "/"
		r.paths = append(r.paths, path)
	}
	switch t.Kind() {
	case reflect.Int:
		return "int64"
	case reflect.Uint, reflect.Uintptr:
		return "uint64"
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), r.describe(t.Elem(), path))
	case reflect.Slice:
		return "[]" + r.describe(t.Elem(), path)
	case reflect.Pointer:
		return "*" + r.describe(t.Elem(), path)
	case reflect.Map:
		return "map[" + r.describe(t.Key(), path+".Key") + "]" + r.describe(t.Elem(), path+".Value")
	case reflect.Struct:
		if t == reflect.TypeFor[time.Time]() {
			return "binary(time.Time)"
		}
		var fields []string
		for f := range t.Fields() {
			if f.Name != "_" {
				fields = append(fields, f.Name+" "+r.describe(f.Type, path+"."+f.Name))
			}
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	}
	return t.Kind().String()
}

func (r *reference) rows(elems reflect.Value, path string) {
	r.counts[path] += elems.Len()
	for i := range elems.Len() {
		r.tables[path] = r.row(r.tables[path], elems.Index(i), path)
	}
}

func exposed(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}

func memoryOf(v reflect.Value) []byte {
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

func (r *reference) row(row []byte, v reflect.Value, path string) []byte {
	var elems reflect.Value
	switch v = exposed(v); {
	case v.Type() == reflect.TypeFor[time.Time]():
		elems = reflect.ValueOf(testkit.Must(v.Interface().(time.Time).MarshalBinary()))
	case v.Kind() == reflect.Struct:
		for f, x := range v.Fields() {
			if f.Name != "_" {
				row = r.row(row, x, path+"."+f.Name)
			}
		}
		return row
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			row = r.row(row, v.Index(i), path)
		}
		return row
	case v.Kind() == reflect.String:
		elems = reflect.ValueOf([]byte(v.String()))
	case v.Kind() == reflect.Slice:
		elems = v
	case v.Kind() == reflect.Pointer:
		if elems = reflect.Zero(reflect.SliceOf(v.Type().Elem())); !v.IsNil() {
			elems = reflect.Append(elems, v.Elem())
		}
	case v.Kind() == reflect.Map:
		elems = sortedEntries(v)
	default:
		return append(row, memoryOf(v)...) // Kiln runs only where that is little-endian
	}
	r.rows(elems, path+"/")
	return le.AppendUint32(row, uint32(elems.Len()))
}

// sortedEntries knows the keys that the tests use.
func sortedEntries(m reflect.Value) reflect.Value {
	keys := m.MapKeys()
	slices.SortFunc(keys, func(x, y reflect.Value) int {
		if x.Kind() == reflect.String {
			return cmp.Compare(x.String(), y.String())
		}
		return cmp.Compare(uint64(x.Int()), uint64(y.Int()))
	})
	entries := reflect.MakeSlice(reflect.SliceOf(entryOf(m.Type())), len(keys), len(keys))
	for i, key := range keys {
		entries.Index(i).Field(0).Set(key)
		entries.Index(i).Field(1).Set(m.MapIndex(key))
	}
	return entries
}
