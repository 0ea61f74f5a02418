package meshfile

import (
	"bufio"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"strconv"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
)

// The layout of a picture, in pixels.
const (
	plotSize    = 800 // the longer side of the mesh
	margin      = 32
	barWidth    = 20
	barHeight   = 256
	legendWidth = 210
)

// WritePNGFile draws a field of a two-dimensional mesh, with its name and a scale of colours from its least value to its
// greatest. Vectors and matrices are drawn by their norm, and values that are not finite in red.
// The font has only ASCII.
// A surface in space is seen along the axis in which it is thinnest, from the positive side.
func WritePNGFile(path string, m *optimesh.Mesh, f Field) error {
	if m.Dimension() != 2 {
		return fmt.Errorf("cannot draw %s: the mesh has three dimensions; write VTK instead", path)
	}
	if err := f.check(m); err != nil {
		return err
	}
	values := f.values
	if f.width > 1 {
		values = make([]float64, m.Count(f.kind))
		for i := range values {
			values[i] = floats.Norm(f.at(i), 2)
		}
	}
	return replace(path, func(w *bufio.Writer) error { return png.Encode(w, picture(m, f.name, f.kind, values)) })
}

func picture(m *optimesh.Mesh, name string, kind optimesh.Kind, values []float64) image.Image {
	v, s := newView(m), scale{math.Inf(1), math.Inf(-1)}
	for t := range triangles(m, v, kind, values) {
		for _, x := range t.values {
			if finite(x) {
				s = scale{min(s.low, x), max(s.high, x)}
			}
		}
	}
	img := image.NewRGBA(image.Rect(0, 0, v.width+2*margin+legendWidth, max(v.height, barHeight)+2*margin))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	v.paint(triangles(m, v, kind, values), func(x, y int, value float64) { img.SetRGBA(margin+x, margin+y, s.colour(value)) })
	write(img, margin, margin-12, name)
	write(img, margin, margin+v.height+20, v.caption())
	if s.low <= s.high {
		s.draw(img, v.width+2*margin, margin)
	}
	return img
}

func write(img draw.Image, x, baseline int, text string) {
	(&font.Drawer{Dst: img, Src: image.Black, Face: basicfont.Face7x13, Dot: fixed.P(x, baseline)}).DrawString(text)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// A scale maps a range of values to colours.
type scale struct{ low, high float64 }

// viridis samples at equal steps the map of van der Walt, Smith and Firing (CC0), whose lightness rises evenly.
var viridis = [...][3]float64{
	{68, 1, 84}, {71, 45, 123}, {59, 82, 139}, {44, 114, 142}, {33, 145, 140}, {40, 174, 128}, {94, 201, 98}, {173, 220, 48}, {253, 231, 37},
}

var notFinite = color.RGBA{R: 255, A: 255}

func (s scale) colour(x float64) color.RGBA {
	if !finite(x) {
		return notFinite
	}
	share := 0.5
	if span := s.high/2 - s.low/2; span > 0 { // halved, so that it cannot overflow
		share = min(max((x/2-s.low/2)/span, 0), 1)
	}
	position := share * float64(len(viridis)-1)
	k := min(int(position), len(viridis)-2)
	channel := func(c int) uint8 { return uint8(math.Round(mix(viridis[k][c], viridis[k+1][c], position-float64(k)))) }
	return color.RGBA{channel(0), channel(1), channel(2), 255}
}

func mix(a, b, share float64) float64 { return a*(1-share) + b*share }

func (s scale) draw(img *image.RGBA, left, top int) {
	// Labels have as many digits as it takes to tell them apart.
	digits := 4
	if s.high > s.low {
		digits = min(17, 4+int(max(0, math.Log10(max(-s.low, s.high)/(s.high-s.low)))))
	}
	for y := range barHeight + 1 {
		value := mix(s.high, s.low, float64(y)/barHeight)
		draw.Draw(img, image.Rect(left, top+y, left+barWidth, top+y+1), image.NewUniform(s.colour(value)), image.Point{}, draw.Src)
		if y%(barHeight/4) == 0 {
			if y%barHeight != 0 && math.Abs(value) < 1e-9*s.high-1e-9*s.low { // what rounding leaves of zero
				value = 0
			}
			write(img, left+barWidth+8, top+y+4, strconv.FormatFloat(value, 'g', digits, 64))
		}
	}
}
