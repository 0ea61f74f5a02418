package exchange

import (
	"cmp"
	"hash/crc32"
	"math"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// A cell is a value in a form that does not depend on how its column is stored. Cells are equal, and
// are ordered, as queries take their values to be.
type cell struct {
	null bool
	hi   int64
	lo   uint64
	text string
}

func cellAt(d *table.Data, row int) cell {
	if d.Nulls != nil && d.Nulls[row] {
		return cell{null: true}
	}
	if d.Type.Kind == table.StringKind {
		return cell{text: textAt(*d, row)}
	}
	switch xs := d.Values.(type) {
	case []bool:
		if xs[row] {
			return cell{lo: 1}
		}
		return cell{}
	case []float64:
		return floatCell(xs[row])
	case []table.Int128:
		return cell{hi: xs[row].Hi, lo: xs[row].Lo}
	}
	x := integerAt(d.Values, row)
	return cell{hi: x >> 63, lo: uint64(x)}
}

func floatCell(x float64) cell {
	switch {
	case math.IsNaN(x):
		return cell{hi: math.MaxInt64}
	case x < 0:
		return cell{hi: -int64(math.Float64bits(-x))}
	}
	return cell{hi: int64(math.Float64bits(math.Abs(x)))}
}

func integerAt(integers any, row int) int64 {
	switch xs := integers.(type) {
	case []int8:
		return int64(xs[row])
	case []int16:
		return int64(xs[row])
	case []int32:
		return int64(xs[row])
	}
	return integers.([]int64)[row]
}

// textAt returns "" for a null.
func textAt(d table.Data, row int) string {
	switch {
	case d.Nulls != nil && d.Nulls[row]:
		return ""
	case d.Values != nil:
		row = int(integerAt(d.Values, row))
	}
	return d.Texts.At(row)
}

// compare puts nulls last in both directions.
func (a cell) compare(b cell, descending bool) int {
	switch {
	case a.null && b.null:
		return 0
	case a.null:
		return 1
	case b.null:
		return -1
	case descending:
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(a.hi, b.hi), cmp.Compare(a.lo, b.lo), strings.Compare(a.text, b.text))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// addTo returns a hash that takes in the cell, and is the same in every process.
func (a cell) addTo(h uint64) uint64 {
	if a.null {
		return mix(^h)
	}
	if a.text != "" {
		a.hi, a.lo = int64(len(a.text)), uint64(crc32.Checksum(unsafe.Slice(unsafe.StringData(a.text), len(a.text)), castagnoli))
	}
	return mix(mix(h^a.lo) ^ uint64(a.hi))
}

// mix is the step of SplitMix64, which loses no bit.
func mix(h uint64) uint64 {
	h += 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// Digest continues a hash with the values of a column, however those are stored or divided.
func Digest(h uint64, c *table.Column) uint64 {
	d := c.Data()
	for row := range c.Len() {
		h = cellAt(&d, row).addTo(h)
	}
	return h
}

// DigestOf returns a hash of a text.
func DigestOf(text string) uint64 { return cell{text: text}.addTo(0) }

// A key is some columns, taken together.
type key []table.Data

func (k key) cells(row int, into []cell) []cell {
	for i := range k {
		into = append(into, cellAt(&k[i], row))
	}
	return into
}

// owner returns the rank that gets the rows with the key of one, and whether part of that is null.
func (k key) owner(row, ranks int) (rank int, null bool) {
	var h uint64
	for i := range k {
		c := cellAt(&k[i], row)
		h, null = c.addTo(h), null || c.null
	}
	high, _ := bits.Mul64(h, uint64(ranks))
	return int(high), null
}
