package matfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
)

// A dtype is the type of the values in a .npy file.
type dtype struct {
	kind      byte // 'b', 'i', 'u' or 'f'
	size      int
	bigEndian bool
}

var unreadableKinds = map[byte]string{
	'c': "complex numbers", 'O': "Python objects", 'S': "strings", 'U': "strings",
	'M': "dates", 'm': "durations", 'V': "raw bytes",
}

// parseDtype reads a description such as "<f8". That of a record is a list, and comes here empty.
func parseDtype(descr string) (dtype, error) {
	code := strings.TrimLeft(descr, "<>|=")
	switch code {
	case "b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8":
		return dtype{kind: code[0], size: int(code[1] - '0'), bigEndian: descr[0] == '>'}, nil
	case "f12", "f16":
		return dtype{}, fmt.Errorf("the array holds long doubles (%s), whose layout depends on the machine; save it as float64", descr)
	case "":
		return dtype{}, errors.New("the array holds records; want bools, integers or floats")
	}
	if what, ok := unreadableKinds[code[0]]; ok {
		return dtype{}, fmt.Errorf("the array holds %s (%.20s); want bools, integers or floats", what, descr)
	}
	return dtype{}, fmt.Errorf("unknown dtype %.20q", descr)
}

// decode returns the value that p starts with.
func (d dtype) decode(p []byte) (float64, error) {
	var raw uint64
	switch d.size {
	case 1:
		raw = uint64(p[0])
	case 2:
		raw = uint64(binary.LittleEndian.Uint16(p))
	case 4:
		raw = uint64(binary.LittleEndian.Uint32(p))
	default:
		raw = binary.LittleEndian.Uint64(p)
	}
	unused := 64 - 8*d.size
	if d.bigEndian {
		raw = bits.ReverseBytes64(raw) >> unused
	}
	const inexact = "a float64 cannot hold %d exactly; save the array as floats to accept rounding"
	switch {
	case d.kind == 'f' && d.size == 8:
		return math.Float64frombits(raw), nil
	case d.kind == 'f' && d.size == 4:
		return float64(math.Float32frombits(uint32(raw))), nil
	case d.kind == 'f':
		return fromFloat16(uint16(raw)), nil
	case d.kind == 'b':
		return float64(min(raw, 1)), nil
	case d.kind == 'u' && !fitsFloat(raw):
		return 0, fmt.Errorf(inexact, raw)
	case d.kind == 'u':
		return float64(raw), nil
	}
	n := int64(raw<<unused) >> unused
	if !fitsFloat(min(uint64(n), -uint64(n))) {
		return 0, fmt.Errorf(inexact, n)
	}
	return float64(n), nil
}

func fitsFloat(magnitude uint64) bool {
	return bits.Len64(magnitude)-bits.TrailingZeros64(magnitude) <= 53
}

func fromFloat16(raw uint16) float64 {
	exponent, fraction := int(raw>>10&0x1f), float64(raw&0x3ff)
	var x float64
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		x = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		x = math.Inf(1)
	default:
		return math.NaN()
	}
	if raw>>15 == 1 {
		return -x
	}
	return x
}
