package arrowfile

import (
	"encoding/binary"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// randomRuns encodes integers of a width in short runs of both kinds.
func randomRuns(random *rand.Rand, width uint) (data []byte, want []int32) {
	next := func() uint32 { return uint32(random.Uint64() & (1<<width - 1)) }
	for range 20 {
		n := 1 + random.IntN(70)
		if x := next(); random.IntN(2) == 0 {
			data = binary.AppendUvarint(data, uint64(2*n))
			data = append(data, binary.LittleEndian.AppendUint32(nil, x)[:(width+7)/8]...)
			want = append(want, slices.Repeat([]int32{int32(x)}, n)...)
			continue
		}
		packed := new(big.Int)
		for i := range uint(8 * n) {
			x := next()
			packed.Or(packed, new(big.Int).Lsh(big.NewInt(int64(x)), i*width))
			want = append(want, int32(x))
		}
		bytes := packed.FillBytes(make([]byte, n*int(width)))
		slices.Reverse(bytes)
		data = append(binary.AppendUvarint(data, uint64(2*n+1)), bytes...)
	}
	return slices.Grow(data, overread), want
}

func TestRunsOfEveryWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for width := range uint(33) {
		data, want := randomRuns(random, width)
		r, got := runs{data: data, width: width}, make([]int32, len(want))
		for part := range slices.Chunk(got, 1+random.IntN(50)) {
			r.read(part)
		}
		if !slices.Equal(got, want) {
			t.Errorf("integers of %d bits are misread", width)
		}
		short := runs{data: data[:len(data)-1], width: width}
		if attempt(func() error { short.read(got); return nil }) == nil {
			t.Errorf("integers of %d bits are read beyond their end", width)
		}
	}
}

func TestOldLevelsHaveTheHighestBitFirst(t *testing.T) {
	r, got := runs{data: asPackedRun([]byte{0b1101_0000, 0b1000_0000}), width: 1}, make([]int32, 10)
	if r.read(got); !slices.Equal(got, []int32{1, 1, 0, 1, 0, 0, 0, 0, 1, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestBigEndianDecimalsOfAnyLength(t *testing.T) {
	got, padding := make([]table.Int128, 3), make([]byte, 17)
	err := bigEndians(got, [][]byte{{0x80}, slices.Repeat([]byte{0xff}, 20), append(padding, 0x80)}, 0)
	if want := []table.Int128{{Lo: 1<<64 - 128, Hi: -1}, {Lo: 1<<64 - 1, Hi: -1}, {Lo: 128}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	padding[1] = 0x80 // 2^127
	if err := bigEndians(got, [][]byte{padding}, 0); err == nil {
		t.Errorf("2^127 is read as %v", got[0])
	}
}
