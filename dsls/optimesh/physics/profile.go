package physics

import (
	"cmp"
	"fmt"
	"math"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
)

// A Profile gives a number at each vertex or cell. It is the sum of Base, At and Values, except on the Sets.
// The zero Profile is 0 everywhere.
type Profile struct {
	Base   float64
	At     func(optimesh.Vec3) float64 // of the position of a vertex or the centre of a cell; may be nil
	Values []float64                   // one for each element; may be nil
	Sets   []On
}

// On is a value on a named set of the mesh. Where sets overlap, the last in a list holds.
type On struct {
	Set   string
	Value float64
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// sample returns the value at each element of a kind. What says which setting p is.
func (p Profile) sample(what string, m *optimesh.Mesh, kind optimesh.Kind) ([]float64, error) {
	values := make([]float64, m.Count(kind))
	if p.Values != nil && len(p.Values) != len(values) {
		return nil, fmt.Errorf("%s has %d values, but one for each %v makes %d", what, len(p.Values), kind, len(values))
	}
	copy(values, p.Values)
	for i := range values {
		if values[i] += p.Base; p.At != nil {
			values[i] += p.At(m.Centres(kind)[i])
		}
	}
	if err := eachOn(what, m, kind, p.Sets, func(i int32, x float64) { values[i] = x }); err != nil {
		return nil, err
	}
	for i, x := range values {
		if !finite(x) {
			return nil, fmt.Errorf("%s is %v at %v %d", what, x, kind, m.Original(kind)[i])
		}
	}
	return values, nil
}

// eachOn visits the elements of a kind in each set.
func eachOn(what string, m *optimesh.Mesh, kind optimesh.Kind, sets []On, visit func(i int32, x float64)) error {
	for _, on := range sets {
		members, err := m.Set(on.Set, kind)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", what, err)
		case len(members) == 0:
			return fmt.Errorf("%s: the set %q has no %v", what, on.Set, kind)
		case !finite(on.Value):
			return fmt.Errorf("%s is %v on the set %q", what, on.Value, on.Set)
		}
		for _, i := range members {
			visit(i, on.Value)
		}
	}
	return nil
}

// onBoundary returns the value of each face that is in the sets and on the boundary. Each set must have such a face.
func onBoundary(what string, m *optimesh.Mesh, sets []On) (map[int32]float64, error) {
	values, cells := map[int32]float64{}, m.Adjacent(optimesh.Faces, optimesh.Cells)
	for _, on := range sets {
		found := false
		err := eachOn(what, m, optimesh.Faces, []On{on}, func(f int32, x float64) {
			if len(cells.Of(int(f))) == 1 {
				values[f], found = x, true
			}
		})
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, fmt.Errorf("%s: the set %q has no face on the boundary", what, on.Set)
		}
	}
	return values, nil
}

// positive returns a setting, or its default in place of 0.
func positive(what string, x, otherwise float64) (float64, error) {
	if x < 0 || !finite(x) {
		return 0, fmt.Errorf("%s is %v, but must be positive and finite", what, x)
	}
	return cmp.Or(x, otherwise), nil
}

func reciprocals(xs []float64) []float64 {
	inverse := make([]float64, len(xs))
	for i, x := range xs {
		if x != 0 {
			inverse[i] = 1 / x
		}
	}
	return inverse
}
