package mirror

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/kiln-dsl/kiln/ir"
)

// reflection mirrors a value within this process, so that the copy can be read as Go.
func reflection[T any](v *T) (*T, *Mirror) {
	m := New([]Array{{unsafe.Pointer(v), 1, ShapeOf(ir.TypeOf(reflect.TypeFor[T]()))}}, func() bool { return false })
	room := make([]byte, m.Size())
	base := uint64(uintptr(unsafe.Pointer(&room[0])))
	m.Write(room, base)
	return (*T)(unsafe.Pointer(&room[m.Forward(uint64(uintptr(unsafe.Pointer(v))))-base])), m
}

func TestLongArraysAreFollowed(t *testing.T) {
	type cell struct {
		Name  string
		Items [][]int16
	}
	var v struct {
		Flag  bool
		Cells [2][70]cell
	}
	items := []int16{1, 2, 3}
	v.Cells[1][69] = cell{strings.Repeat("ab", 2), [][]int16{items[1:], nil, items[:2]}}
	copied, m := reflection(&v)
	got := copied.Cells[1][69]
	if !reflect.DeepEqual(*copied, v) || &got.Items[0][0] == &items[1] {
		t.Fatalf("the copy has %v, or is not a copy", got)
	}
	inside := uint64(uintptr(unsafe.Pointer(unsafe.StringData(got.Name[1:]))))
	if m.Original(inside) != unsafe.Pointer(unsafe.StringData(v.Cells[1][69].Name[1:])) || m.Original(0) != nil {
		t.Error("an address does not lead back to its original")
	}
	got.Items[0][0] = 9
	if m.Restore(unsafe.Pointer(&items[0]), 6); !slices.Equal(items, []int16{1, 9, 3}) {
		t.Errorf("restoring gave %v", items)
	}
}

func TestSharedBytesAreCopiedOnce(t *testing.T) {
	const n = 1000
	text, suffixes := strings.Repeat("x", n), make([]string, n)
	for i := range suffixes {
		suffixes[i] = text[i:]
	}
	if copied, m := reflection(&suffixes); !slices.Equal(*copied, suffixes) || m.Size() > 18*n {
		t.Errorf("the copy differs, or its %d bytes are too many", m.Size())
	}
}

func TestSharedSlicesAreFollowedOnce(t *testing.T) {
	words := slices.Repeat([]string{"word"}, 300)
	v := slices.Repeat([][]string{words}, 300)
	copied, m := reflection(&v)
	if !reflect.DeepEqual(*copied, v) || cap(m.spans) > 1000 {
		t.Errorf("the copy differs, or took room for %d spans", cap(m.spans))
	}
}
