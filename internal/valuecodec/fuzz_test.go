package valuecodec

import (
	"bytes"
	"errors"
	"reflect"
	"testing"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/testkit"
)

// FuzzDecode wants data to be refused, or to be the one encoding of their value.
func FuzzDecode(f *testing.F) {
	c := testkit.Must(Of(reflect.TypeFor[everything]()))
	f.Add(c.Encode(unsafe.Pointer(&everything{Name: "a", rows: []padded{{1, 2}}, Nested: [][]string{{"x", ""}, nil}, Units: make([]struct{}, 3)})))
	f.Fuzz(func(t *testing.T, data []byte) {
		var value everything
		var err error
		testkit.InProportion(t, len(data), func() { err = c.Decode(unsafe.Pointer(&value), data) })
		if err != nil && !errors.Is(err, ErrLength) {
			t.Fatal(err)
		}
		if again := c.Encode(unsafe.Pointer(&value)); err == nil && !bytes.Equal(again, data) {
			t.Fatalf("its value is written as %q", again)
		}
	})
}
