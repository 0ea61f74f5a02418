package matfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/kiln-dsl/kiln/internal/testkit"
)

func npyFile(version byte, descr, order, shape, data string) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }  \n", descr, order, shape)
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(header)))
	if version == 1 {
		length = length[:2]
	}
	return npyMagic + string([]byte{version, 0}) + string(length) + header + data
}

func TestNPYTypes(t *testing.T) {
	for code, values := range map[string]any{
		"b1": []bool{false, true},
		"i1": []int8{-128, 127}, "i2": []int16{-32768, 258}, "i4": []int32{math.MinInt32, 258}, "i8": []int64{math.MinInt64, 1 - 1<<53},
		"u1": []uint8{0, 255}, "u2": []uint16{258, 65535}, "u4": []uint32{258, math.MaxUint32}, "u8": []uint64{258, 3 << 62},
		"f2": []uint16{0x3c00, 0xc100, 1, 0x7bff, 0xfc00, 0x7e00}, "f4": []float32{1.5, -0.25}, "f8": []float64{0.1, math.Inf(1)},
	} {
		want := map[string][]float64{
			"b1": {0, 1}, "i1": {-128, 127}, "i2": {-32768, 258}, "i4": {math.MinInt32, 258}, "i8": {math.MinInt64, 1 - 1<<53},
			"u1": {0, 255}, "u2": {258, 65535}, "u4": {258, math.MaxUint32}, "u8": {258, 3 << 62},
			"f2": {1, -2.5, 0x1p-24, 65504, math.Inf(-1), math.NaN()}, "f4": {1.5, -0.25}, "f8": {0.1, math.Inf(1)},
		}[code]
		for sign, order := range map[string]binary.ByteOrder{"<": binary.LittleEndian, ">": binary.BigEndian} {
			file := npyFile(1, "'"+sign+code+"'", "False", fmt.Sprintf("(%d,)", len(want)), string(testkit.Must(binary.Append(nil, order, values))))
			m, err := Read(t.Context(), "f", strings.NewReader(file))
			wantMatrix(t, file, m, err, Matrix{Rows: len(want), Cols: 1, Values: want})
		}
	}
}

func TestNPYShapes(t *testing.T) {
	const six = "\x01\x02\x03\x04\x05\x06"
	for file, want := range map[string]Matrix{
		npyFile(1, "'|u1'", "False", "()", "\x07"):    {Rows: 1, Cols: 1, Values: []float64{7}},
		npyFile(2, "'|u1'", "False", "(2L, 3L)", six): {Rows: 2, Cols: 3, Values: []float64{1, 2, 3, 4, 5, 6}},
		npyFile(3, "'|u1'", "True", "(2, 3)", six):    {Rows: 2, Cols: 3, Values: []float64{1, 3, 5, 2, 4, 6}},
		npyFile(1, "'<f8'", "True", "(0, 3)", ""):     {Cols: 3},
	} {
		m, err := Read(t.Context(), "f", strings.NewReader(file))
		wantMatrix(t, file, m, err, want)
	}
}

func TestNPYRefusals(t *testing.T) {
	for file, cause := range map[string]string{
		"1,2,3\n4,5,6\n":                                                         "unknown format",
		npyMagic + "\x02\x00\xff\xff\xff\xff":                                    "claims 4294967295 bytes",
		npyFile(4, "'|u1'", "False", "()", "x"):                                  "version is 4.0",
		npyFile(1, "'|u1'", "Maybe", "()", "x"):                                  "damaged",
		npyFile(1, "'|u1'", "False", "(1, 1, 1)", "x"):                           "3 dimensions",
		npyFile(1, "'|u1'", "False", "(-1, -1)", "x"):                            "negative",
		npyFile(1, "'|u1'", "False", "(4294967296, 4294967296)", ""):             "limit",
		npyFile(1, "'|u1'", "False", "(99999999999999999999,)", ""):              "limit",
		npyFile(1, "'|u1'", "False", "(2000000000,)", "xy"):                      "ends after 2",
		npyFile(1, "'|u1'", "False", "(1,)", "xy"):                               "more data follows",
		npyFile(1, "'<c16'", "False", "(1,)", ""):                                "complex",
		npyFile(1, "'|O'", "False", "(1,)", ""):                                  "objects",
		npyFile(1, "[('a', '<f8')]", "False", "(1,)", ""):                        "records",
		npyFile(1, "'>i8'", "False", "(1,)", "\x00\x20\x00\x00\x00\x00\x00\x01"): "cannot hold 9007199254740993",
		npyFile(1, "'<u8'", "False", "(1,)", strings.Repeat("\xff", 8)):          "cannot hold 18446744073709551615",
	} {
		wantRefusal(t, file, cause)
	}
	whole := npyFile(1, "'<i2'", "False", "(2,)", "abcd")
	for n := range len(whole) {
		wantRefusal(t, whole[:n], "f: ")
	}
}

func TestWriteNPY(t *testing.T) {
	large := Matrix{Rows: 300, Cols: 200, Values: make([]float64, 60000)}
	for i := range large.Values {
		large.Values[i] = float64(i) / 7
	}
	sparse := Matrix{Rows: 3, Cols: 2, Values: []float64{5, 6}, Starts: []int{0, 1, 1, 2}, Columns: []int{1, 0}}
	for m, want := range map[*Matrix][]float64{&large: large.Values, &sparse: {0, 5, 0, 0, 6, 0}} {
		var file bytes.Buffer
		testkit.Must(0, WriteNPY(&file, *m))
		other := testkit.Must(npy.NewReader(bytes.NewReader(file.Bytes())))
		var values []float64
		testkit.Must(0, other.Read(&values))
		if !slices.Equal(values, want) || !slices.Equal(other.Header.Descr.Shape, []int{m.Rows, m.Cols}) || (file.Len()-8*len(want))%64 != 0 {
			t.Errorf("npyio reads %v differently from %d bytes", other.Header, file.Len())
		}
		got, err := Read(t.Context(), "f", &file)
		wantMatrix(t, "what was written", got, err, Matrix{Rows: m.Rows, Cols: m.Cols, Values: want})
	}
	sparse.Columns[0] = 2
	for _, m := range []Matrix{{Rows: 1, Cols: 1}, {Rows: 1, Cols: 1, Starts: []int{0}}, sparse} {
		if WriteNPY(new(bytes.Buffer), m) == nil {
			t.Errorf("wrote %v", m)
		}
	}
}
