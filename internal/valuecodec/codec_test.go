package valuecodec

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"unsafe"
)

type padded struct {
	small int8
	large float64
}

type everything struct {
	Flag   bool
	Name   string
	rows   []padded
	Nested [][]string
	Fixed  [2]padded
	Dense  [3]uint16
	Units  []struct{}
}

func TestRoundTripAndTruncation(t *testing.T) {
	c, err := Of(reflect.TypeFor[everything]())
	if err != nil {
		t.Fatal(err)
	}
	want := everything{true, "a\x00\xff", []padded{{1, 2}, {3, 4}}, [][]string{{"x", ""}, nil}, [2]padded{{5, 6}}, [3]uint16{7, 8, 9}, make([]struct{}, 3)}
	data := c.Encode(unsafe.Pointer(&want))
	var got everything
	if err := c.Decode(unsafe.Pointer(&got), data); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for n := range len(data) {
		if c.Decode(unsafe.Pointer(&got), data[:n]) == nil {
			t.Errorf("%d bytes of %d are accepted", n, len(data))
		}
	}
	if c.Decode(unsafe.Pointer(&got), bytes.Repeat([]byte{0x7f}, len(data))) == nil || c.Decode(unsafe.Pointer(&got), append(data, 0)) == nil {
		t.Error("a false length is accepted")
	}
}

func TestPaddingIsLeftOut(t *testing.T) {
	c, _ := Of(reflect.TypeFor[[]padded]())
	if got := len(c.Encode(unsafe.Pointer(&[]padded{{}, {}}))); got != 8+2*9 {
		t.Errorf("got %d bytes", got)
	}
}

func TestRefusals(t *testing.T) {
	type tree struct{ Children []tree }
	for want, value := range map[string]any{"*int is not": struct{ P []*int }{}, "map[int]int is not": map[int]int{}, "contains itself": tree{}} {
		if _, err := Of(reflect.TypeOf(value)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T: %v", value, err)
		}
	}
}
