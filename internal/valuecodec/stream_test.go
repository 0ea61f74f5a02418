package valuecodec

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"
	"testing/iotest"
	"unsafe"
)

func TestRead(t *testing.T) {
	c, _ := Of(reflect.TypeFor[everything]())
	want := everything{true, "a\x00\xff", []padded{{1, 2}, {3, 4}}, [][]string{{"x", ""}, nil}, [2]padded{{5, 6}}, [3]uint16{7, 8, 9}, make([]struct{}, 3)}
	var got everything
	read := func(data []byte) error {
		return c.Read(unsafe.Pointer(&got), iotest.HalfReader(bytes.NewReader(data)), len(data))
	}
	data := c.Encode(unsafe.Pointer(&want))
	if err := read(data); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	wrong := [][]byte{bytes.Repeat([]byte{0x7f}, len(data)), bytes.Repeat([]byte{0xff}, len(data)), append(data, 0)}
	for n := range data {
		wrong = append(wrong, data[:n])
	}
	for _, data := range wrong {
		if err := read(data); !errors.Is(err, ErrLength) {
			t.Errorf("%q: %v", data, err)
		}
	}
	if err := c.Read(unsafe.Pointer(&got), iotest.ErrReader(io.ErrClosedPipe), len(data)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("the reader's error became %v", err)
	}
}
