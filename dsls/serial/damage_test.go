package serial_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/serial"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func TestEveryPrefixIsRefused(t *testing.T) {
	t.Parallel()
	c, data := sampleCodec(), keptSample()
	for n := range data {
		back, err := c.Decode(t.Context(), nil, data[:n:n])
		if wantError(t, err, io.ErrUnexpectedEOF, fmt.Sprintf("after %d bytes", n)); back != nil || !errors.Is(err, serial.ErrDamaged) {
			t.Fatalf("%d bytes give %v, %v", n, back, err)
		}
	}
	wantError(t, failure(c.Decode(t.Context(), nil, append(data, 0, 0))), serial.ErrDamaged, fmt.Sprintf("at byte %d: the message ends, but 2 more", len(data)))
}

func TestDamageIsNamed(t *testing.T) {
	t.Parallel()
	type padded struct {
		On bool
		N  int16
	}
	type row struct {
		Name   string
		Flags  [70]bool
		Padded [40]padded
		Next   *int8
		Set    map[int8]bool
	}
	c, one := codecOf[row](t, interpreted), int8(1)
	good := testkit.Must(c.Encode(t.Context(), nil, []row{{Name: "abc", Next: &one, Set: map[int8]bool{1: true, 2: true}}, {Name: "d", Next: &one}}))
	const width = 4 + 70 + 120 + 4 + 4
	counts := 12 + int(le.Uint32(good[8:]))
	rows := counts + 4*8
	number := func(n uint64) []byte { return le.AppendUint64(nil, n) }
	for _, test := range []struct {
		patches map[int][]byte
		kind    error
		text    string
	}{
		{map[int][]byte{0: []byte("PK")}, serial.ErrDamaged, `begins with "KSER", not "PKER"`},
		{map[int][]byte{4: {2}}, serial.ErrVersion, "has version 2"},
		{map[int][]byte{8: {255, 255, 255, 255}}, io.ErrUnexpectedEOF, "in the description"},
		{map[int][]byte{19: []byte("G")}, serial.ErrType, `it has "struct{Game string; `},
		{map[int][]byte{counts: number(1 << 40)}, io.ErrUnexpectedEOF, "in row 2 of the 1099511627776 of row"},
		{map[int][]byte{counts + 8: number(math.MaxUint64)}, io.ErrUnexpectedEOF, "of row.Name[]"},
		{map[int][]byte{counts + 24: number(1<<63 + 2)}, io.ErrUnexpectedEOF, "of row.Set[]"},
		{map[int][]byte{rows: {255, 255, 255, 255}}, serial.ErrDamaged, fmt.Sprintf("at byte %d: row.Name has the length 4294967295, but only 4", rows)},
		{map[int][]byte{rows: {2}}, serial.ErrDamaged, "row.Name[] has 4 rows, but only 3 belong"},
		{map[int][]byte{rows + width + 73: {2}}, serial.ErrDamaged, fmt.Sprintf("at byte %d: the bool row.Flags[] is 2 in row 1", rows+width+73)},
		{map[int][]byte{rows + 74 + 39*3: {128}}, serial.ErrDamaged, "the bool row.Padded[].On is 128 in row 0"},
		{map[int][]byte{len(good) - 1: {3}}, serial.ErrDamaged, "the bool row.Set[].Value is 3 in row 1"},
		{map[int][]byte{rows + 194: {2}, rows + width + 194: {0}}, serial.ErrDamaged, "the pointer row.Next has 2 values"},
		{map[int][]byte{len(good) - 2: {1}}, serial.ErrDamaged, "entry 1 of the map row.Set repeats a key"},
	} {
		data := slices.Clone(good)
		for at, patch := range test.patches {
			copy(data[at:], patch)
		}
		wantError(t, failure(c.Decode(t.Context(), nil, data)), test.kind, test.text)
	}
}

func TestAnotherTypeIsRefused(t *testing.T) {
	t.Parallel()
	type (
		swapped struct{ Y, X float32 }
		renamed struct{ X, Y float32 }
	)
	data := testkit.Must(codecOf[Point](t, interpreted).Encode(t.Context(), nil, []Point{{1, 2}}))
	wantError(t, failure(codecOf[swapped](t, interpreted).Decode(t.Context(), nil, data)), serial.ErrType,
		`it has "struct{X float32; Y float32}" where serial_test.swapped has "struct{Y float32; X float32}"`)
	if back, err := codecOf[renamed](t, interpreted).Decode(t.Context(), nil, data); err != nil || back[0] != (renamed{1, 2}) {
		t.Errorf("got %v, %v", back, err)
	}
}

// checkRead wants data to be refused, or else to be read as what it says.
func checkRead(t *testing.T, data []byte) {
	back, err := sampleCodec().Decode(t.Context(), nil, data)
	if err != nil {
		if !errors.Is(err, serial.ErrDamaged) && !errors.Is(err, serial.ErrType) && !errors.Is(err, serial.ErrVersion) {
			t.Fatal(err)
		}
		return
	}
	again, err := sampleCodec().Encode(t.Context(), nil, back)
	if err != nil {
		return // package time reads zones that it does not write
	}
	// The last three tables are of the map and the time, which have other spellings.
	rest := 0
	for _, s := range back {
		rest += len(testkit.Must(s.When.MarshalBinary()))
		for key := range s.Stock {
			rest += 8 + len(key)
		}
	}
	if same := len(again) - rest; !bytes.Equal(again, referenceEncoding(reflect.ValueOf(back))) || len(again) == len(data) && !bytes.Equal(again[:same], data[:same]) {
		t.Fatalf("%q is read as %+v", data, back)
	}
}

func TestEveryByteDamaged(t *testing.T) {
	t.Parallel()
	data := keptSample()
	for i := range data {
		for _, flip := range []byte{1, 2, 128} {
			data[i] ^= flip
			checkRead(t, data)
			data[i] ^= flip
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(keptSample())
	f.Add(testkit.Must(sampleCodec().Encode(f.Context(), nil, samples()[1:2])))
	f.Fuzz(func(t *testing.T, data []byte) { testkit.InProportion(t, len(data), func() { checkRead(t, data) }) })
}
