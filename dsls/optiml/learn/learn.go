// Package learn is a library of machine learning for ordinary Go, written in OptiML.
//
// Each algorithm is a struct of settings, whose zero value has the defaults. Its method Fit takes a
// matrix with a row for each sample, and returns a model. Models have a method Predict, are safe
// for use by many goroutines, and are kept with [Save] and [Load].
//
// Data that are not finite are an error. The first use for a number of columns compiles, which takes up
// to a few seconds. Calls without options from one line then share that code, and other lines find it in the cache.
//
// With the option [kiln.Across] a Fit is collective, and learns from the rows of all ranks. docs/optiml.md says which can.
package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A Matrix has a row for each sample, and a column for each feature.
type Matrix = optiml.Dense[float64]

type (
	matrix  = optiml.Matrix[float64]
	vector  = optiml.Vector[float64]
	number  = ops.Rep[float64]
	integer = ops.Rep[int]
)

// Progress is told the number of each step of a fit, from 1 on, and the loss that it has reached.
// Across ranks, each calls its own.
type Progress func(step int, loss float64)

func (p Progress) report(step int, loss float64) {
	if p != nil {
		p(step, loss)
	}
}

// A program is the name of a staged function, and the sizes that it is specialised to.
type program struct {
	name       string
	cols, size int
	shared     int    // how many of its first arguments have a part on each rank, if there are ranks
	file       string // and line of the user's call, which traps and profiles will name
	line       int
}

func init() { lms.Library() }

// caller returns the innermost line that is outside this package.
func caller() (file string, line int) {
	var pcs [16]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs[:])])
	own, more := frames.Next()
	for f := own; more; {
		if f, more = frames.Next(); path.Dir(f.File) != path.Dir(own.File) || strings.HasSuffix(f.File, "_test.go") {
			return f.File, f.Line
		}
	}
	return "", 0
}

// mostKept bounds the compiled programs that are kept.
const mostKept = 64

var kept struct {
	sync.Mutex
	programs map[program]any
}

func compile[F any](ctx context.Context, opts []kiln.Option, p program, staged any) (F, error) {
	if w := kiln.WorldOf(opts...); w != nil {
		if p.shared == 0 {
			return *new(F), alone(opts)
		}
		opts = append(slices.Clip(opts), kiln.Across(w, []int{0, 1}[:p.shared]...))
	}
	if len(opts) > 0 {
		return kiln.Compile[F](ctx, staged, opts...)
	}
	p.file, p.line = caller()
	kept.Lock()
	f, ok := kept.programs[p].(F)
	kept.Unlock()
	if ok {
		return f, nil
	}
	f, err := kiln.Compile[F](ctx, staged)
	if err != nil {
		return f, err
	}
	kept.Lock()
	defer kept.Unlock()
	if kept.programs == nil || len(kept.programs) == mostKept {
		kept.programs = map[program]any{}
	}
	kept.programs[p] = f
	return f, nil
}

// A DataError is a cell of the data that an algorithm cannot use.
type DataError struct {
	Row, Col int // from 0; Col is -1 for the target
	Value    float64
	Want     string
}

// Error names the cell and what is wrong with it.
func (e *DataError) Error() string {
	if e.Col < 0 {
		return fmt.Sprintf("the target of row %d is %v, but must be %s", e.Row, e.Value, e.Want)
	}
	return fmt.Sprintf("row %d, column %d is %v, but must be %s", e.Row, e.Col, e.Value, e.Want)
}

const wantFinite = "a finite number"

func notFinite(x float64) bool { return math.IsNaN(x - x) }

func findCell(x Matrix, bad func(float64) bool, want string) error {
	for i := range x.Rows {
		if j := slices.IndexFunc(x.Row(i), bad); j >= 0 {
			return &DataError{i, j, x.Row(i)[j], want}
		}
	}
	return nil
}

func checkMatrix(x Matrix) error {
	stride, n := cmp.Or(x.Stride, x.Cols), len(x.Data)
	switch {
	case x.Cols == 0:
		return errors.New("the matrix has no columns")
	case x.Rows < 0, x.Cols < 0, stride < x.Cols, x.Rows > 0 && (n < x.Cols || x.Rows-1 > (n-x.Cols)/stride):
		return fmt.Errorf("%d elements do not make a %d×%d matrix with the stride %d", n, x.Rows, x.Cols, stride)
	}
	return findCell(x, notFinite, wantFinite)
}

// checkSamples checks the data of a fit, which come with a number of labels or targets.
func checkSamples(x Matrix, answers int) error {
	if x.Rows == 0 {
		return errNoRows
	}
	if err := checkRowsOf(x, answers); err != nil {
		return err
	}
	return checkUnderflow(x)
}

func checkRowsOf(x Matrix, answers int) error {
	if answers != x.Rows {
		return fmt.Errorf("there are %d labels or targets for %d rows", answers, x.Rows)
	}
	return checkMatrix(x)
}

// leastMagnitude is a magnitude whose square does not pass for 0.
const leastMagnitude = 1e-150

// magnitudes returns the largest in each column, or one that is large enough.
func magnitudes(x Matrix) []float64 {
	largest := make([]float64, x.Cols)
	for j := range largest {
		for i := 0; i < x.Rows && largest[j] < leastMagnitude; i++ {
			largest[j] = max(largest[j], math.Abs(x.Row(i)[j]))
		}
	}
	return largest
}

// checkUnderflow refuses a column in which all squares would pass for 0.
func checkUnderflow(x Matrix) error {
	if slices.ContainsFunc(magnitudes(x), func(largest float64) bool { return largest > 0 && largest < leastMagnitude }) {
		return errOverflow
	}
	return nil
}

// checkQuery checks a model, and the data that it is to predict from.
func checkQuery(m Model, x Matrix) error {
	if err := m.check(); err != nil {
		return fmt.Errorf("the model is damaged: %w", err)
	}
	if x.Cols != m.Features() {
		return fmt.Errorf("the data are %d×%d, but the model has %d features", x.Rows, x.Cols, m.Features())
	}
	return checkMatrix(x)
}

// checkSetting refuses NaN too.
func checkSetting[T int | float64](name string, value T) error {
	if value >= 0 {
		return nil
	}
	return fmt.Errorf("%s cannot be %v", name, value)
}

var errOverflow = errors.New("the data are so large or so small that the arithmetic overflows; scale them first")

// finished returns a model that has just been fitted, unless it has overflowed.
func finished[M Model](m M, err error) (none M, _ error) {
	if err != nil {
		return none, err
	}
	if m.check() != nil {
		return none, errOverflow
	}
	return m, nil
}

// clone returns a copy with no gaps between its rows.
func clone(x Matrix) Matrix {
	y := Matrix{Rows: x.Rows, Cols: x.Cols, Stride: x.Cols, Data: make([]float64, 0, x.Rows*x.Cols)}
	for i := range x.Rows {
		y.Data = append(y.Data, x.Row(i)...)
	}
	return y
}

// distinct returns the labels in order, without repeats.
func distinct(y []int) []int { return slices.Clone(slices.Compact(slices.Sorted(slices.Values(y)))) }

// decode is the inverse of learners.encode. It works in place.
func decode(classes, codes []int) []int {
	for i, code := range codes {
		codes[i] = classes[code]
	}
	return codes
}
