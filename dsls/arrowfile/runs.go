package arrowfile

import "encoding/binary"

// overread is how much spare capacity the data of runs needs, for a word to be loaded at any byte.
const overread = 8

// runs decodes Parquet's mix of repeated and bit-packed integers, which holds definition levels and
// dictionary indices. arrow-go does not export its decoder, which is slow over short runs.
type runs struct {
	data  []byte
	width uint // of an integer in bits, up to 32
	next  uint // where the next run begins in data

	left   int // integers in this run
	packed bool
	bit    uint  // where the next one is, if they are packed
	value  int32 // or else what they all are
}

// read fills out. It panics if the data ends first.
func (r *runs) read(out []int32) {
	for len(out) > 0 {
		for r.left == 0 {
			r.turn()
		}
		run := out[:min(len(out), r.left)]
		if r.packed {
			r.unpack(run)
		} else {
			for i := range run {
				run[i] = r.value
			}
		}
		out, r.left = out[len(run):], r.left-len(run)
	}
}

// skip passes n integers if it is plain that all of them are x.
func (r *runs) skip(n int, x int32) bool {
	if r.left == 0 {
		r.turn()
	}
	if r.packed || r.value != x || r.left < n {
		return false
	}
	r.left -= n
	return true
}

func (r *runs) turn() {
	header, size := binary.Uvarint(r.data[min(r.next, uint(len(r.data))):])
	if size <= 0 || header>>32 != 0 {
		panic("a page ends before its rows do")
	}
	r.next += uint(size)
	if r.left, r.packed = int(header>>1), header&1 != 0; r.packed {
		r.bit = 8 * r.next
		r.next += uint(r.left) * r.width
		r.left *= 8
		return
	}
	r.value = 0
	for shift := uint(0); shift < r.width; shift += 8 {
		r.value |= int32(r.data[r.next]) << shift
		r.next++
	}
}

func (r *runs) unpack(out []int32) {
	data, bit, width, mask := r.data, r.bit, r.width, uint64(1)<<r.width-1
	if r.bit += uint(len(out)) * width; r.bit > 8*uint(len(data)) {
		panic("a page ends before its rows do")
	}
	for i := range out {
		out[i] = int32(binary.LittleEndian.Uint64(data[bit/8:bit/8+8]) >> (bit % 8) & mask)
		bit += width
	}
}
