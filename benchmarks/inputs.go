package benchmarks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/kiln-dsl/kiln"
)

// inputs generates or reads the arrays of one app, or this rank's rows of them.
type inputs struct {
	Data
	*team
	app    string
	random *rand.Rand
}

func newInputs(app string, data Data) *inputs {
	app, _, _ = strings.Cut(app, "_") // the forms of one app share their files
	if data.share == nil && data.World != nil {
		data.share = data.World.Share
	}
	return &inputs{data, &team{ctx: context.Background(), world: data.World}, app, rand.New(rand.NewPCG(2011, 0))}
}

// scale returns how many times the standard size the inputs are.
func (d Data) scale() float64 {
	if d.Dir != "" || d.Scale == 0 {
		return 1
	}
	return d.Scale
}

func (d Data) sized(n int) int { return int(float64(n) * d.scale()) }

// whole returns the source of an input that every rank has all of.
func (in *inputs) whole() *inputs {
	all := *in
	all.share = nil
	return &all
}

// own returns which of n rows this rank has.
func (in *inputs) own(n int) (lo, hi int) {
	if in.share == nil {
		return 0, n
	}
	return in.share(n)
}

func (in *inputs) uniform(name string, n int, lo, hi float64) []float64 {
	if in.Dir != "" {
		xs, _ := read[float64](in, name, "<f8", 1)
		return xs
	}
	return generate(in, in.sized(n), 1, func() float64 { return lo + (hi-lo)*in.random.Float64() })
}

func (in *inputs) normalMatrix(name string, rows, width int, deviation float64) (cells []float32, _ int) {
	if in.Dir != "" {
		return read[float32](in, name, "<f4", 2)
	}
	return generate(in, in.sized(rows), width, func() float32 { return float32(deviation * in.random.NormFloat64()) }), width
}

func (in *inputs) uniformMatrix(name string, rows, width int) (cells []float64, _ int) {
	if in.Dir != "" {
		return read[float64](in, name, "<f8", 2)
	}
	return generate(in, in.sized(rows), width, in.random.Float64), width
}

// samples returns points of d dimensions.
func (in *inputs) samples(name string, d int) dense {
	cells, width := in.uniformMatrix(name, 500_000, d)
	return dense{Rows: len(cells) / max(width, 1), Cols: width, Data: cells}
}

// twoClasses returns points, and a label of 0 or 1 that depends on each.
func (in *inputs) twoClasses(d int) (x dense, y []float64) {
	in.app = "classify"
	x, y = in.samples("x", d), in.uniform("y", 500_000, 0, 1)
	if in.Dir == "" {
		for i := range y {
			y[i] = math.Round((y[i] + x.Row(i)[0]) / 2)
		}
	}
	return x, y
}

func (in *inputs) integers(name string, n int, next func() int64) []int64 {
	if in.Dir != "" {
		xs, _ := read[int64](in, name, "<i8", 1)
		return xs
	}
	return generate(in, in.sized(n), 1, next)
}

// distinct scales a large number of keys along with the rows.
func (in *inputs) distinct(n int) int {
	if n <= 100 {
		return n
	}
	return max(in.sized(n), 100)
}

type cell interface {
	float32 | float64 | int32 | int64
}

// generate keeps this rank's rows. It draws the others too, so that the input is the same for any number of ranks.
func generate[T cell](in *inputs, rows, width int, next func() T) []T {
	lo, hi := in.own(rows)
	xs := kiln.Make[T]((hi - lo) * width)
	for i := -lo * width; i < (rows-lo)*width; i++ {
		if x := next(); i >= 0 && i < len(xs) {
			xs[i] = x
		}
	}
	return xs
}

// read returns the cells of this rank's rows of an array, and its last dimension.
func read[T cell](in *inputs, name, dtype string, rank int) (cells []T, width int) {
	path := filepath.Join(in.Dir, in.app+"_"+name+".npy")
	f, err := os.Open(path)
	if err != nil {
		in.err = cmp.Or(in.err, err)
		return nil, 0
	}
	cells, width, err = readNPY[T](f, dtype, rank, in.own)
	if err = errors.Join(err, f.Close()); err != nil {
		in.err = cmp.Or(in.err, fmt.Errorf("%s: %w", path, err))
	}
	return cells, width
}

func readNPY[T cell](f *os.File, dtype string, rank int, own func(rows int) (lo, hi int)) (cells []T, width int, err error) {
	header, start, err := readHeader(f)
	if err != nil {
		return nil, 0, fmt.Errorf("not a whole .npy file of version 1: %w", err)
	}
	shape := header.Descr.Shape
	if strings.Trim(header.Descr.Type, "'") != dtype || len(shape) != rank || header.Descr.Fortran {
		return nil, 0, fmt.Errorf("the array has type %s, shape %v and fortran_order %v; want type %s with %d dimensions in row-major order",
			header.Descr.Type, shape, header.Descr.Fortran, dtype, rank)
	}
	info, err := f.Stat()
	if err != nil {
		return nil, 0, err
	}
	count, size := 1.0, float64(binary.Size(T(0))) // floats, since a lying shape could overflow
	for _, n := range shape {
		count *= float64(max(n, 0))
	}
	if have := info.Size() - start; count*size != float64(have) || slices.Min(shape) < 0 {
		return nil, 0, fmt.Errorf("the header promises shape %v, but %d bytes of data follow it", shape, have)
	}
	lo, hi := own(shape[0])
	perRow := int(count) / max(shape[0], 1)
	if _, err := f.Seek(start+int64(lo*perRow)*int64(size), io.SeekStart); err != nil {
		return nil, 0, err
	}
	cells = kiln.Make[T]((hi - lo) * perRow)
	const batch = 1 << 16
	buf := make([]byte, batch*int(size)) // just one, or the collector would still be busy during the timing
	for part := range slices.Chunk(cells, batch) {
		if _, err := io.ReadFull(f, buf[:binary.Size(part)]); err != nil {
			return nil, 0, err
		}
		if _, err := binary.Decode(buf, binary.LittleEndian, part); err != nil {
			return nil, 0, err
		}
	}
	return cells, shape[rank-1], nil
}

// readHeader leaves f at the data, and returns that offset.
func readHeader(f io.Reader) (header npy.Header, start int64, err error) {
	defer func() {
		if recover() != nil { // the library indexes past the end of some damaged headers
			err = errors.New("the header is damaged")
		}
	}()
	prefix := make([]byte, 10) // the magic, the version and the length of the rest
	if _, err := io.ReadFull(f, prefix); err != nil {
		return header, 0, err
	}
	start = int64(len(prefix)) + int64(binary.LittleEndian.Uint16(prefix[8:]))
	if !bytes.HasPrefix(prefix, append(npy.Magic[:], 1)) {
		return header, 0, fmt.Errorf("it starts with %q", prefix)
	}
	r, err := npy.NewReader(io.LimitReader(io.MultiReader(bytes.NewReader(prefix), f), start))
	if err != nil {
		return header, 0, err
	}
	return r.Header, start, nil
}
