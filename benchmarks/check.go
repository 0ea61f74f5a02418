package benchmarks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// check compares every element of two results, and returns the checksum of the first.
// Each rank has a part of both.
func (t *team) check(got, want any, tolerance float64) (checksum json.Number, err error) {
	var sum float64
	switch got := got.(type) {
	case []int64:
		return t.checkOrder(got, want.([]int64))
	case []*table.Table:
		return want.(answers).check(got)
	case []group:
		sum, err = checkGroups(got, want.([]group), tolerance)
	default:
		xs, _ := flatten(got)
		ys, exact := flatten(want)
		if exact {
			tolerance = 0
		}
		xs, first := recut(t, xs, len(ys))
		if sum, err = checkCells(xs, ys, tolerance, func(i int) int { return first + i }); err == nil {
			sum = t.sum(sum)
		}
	}
	return json.Number(strconv.FormatFloat(sum, 'g', -1, 64)), err
}

func (t *team) checkOrder(got, want []int64) (json.Number, error) {
	got, first := recut(t, got, len(want))
	var own, sum uint64
	for i, x := range got {
		own += uint64(x) * uint64(first+i+1)
	}
	for _, part := range fromAll(t, own) {
		sum += part
	}
	return json.Number(strconv.FormatUint(sum, 10)), checkEqual("element", got, want)
}

func checkEqual(what string, got, want []int64) error {
	if len(got) != len(want) {
		return fmt.Errorf("the result has %d %ss, but plain Go gives %d", len(got), what, len(want))
	}
	for i, x := range got {
		if x != want[i] {
			return fmt.Errorf("%s %d of the result is %v, but plain Go gives %v", what, i, x, want[i])
		}
	}
	return nil
}

func checkGroups(got, want []group, tolerance float64) (checksum float64, err error) {
	columns := func(groups []group) (keys []int64, sums []float64) {
		for _, g := range slices.SortedFunc(slices.Values(groups), func(a, b group) int { return cmp.Compare(a.First, b.First) }) {
			keys, sums = append(keys, g.First), append(sums, g.Second)
		}
		return keys, sums
	}
	keys, xs := columns(got)
	wantKeys, ys := columns(want)
	if err := checkEqual("key", keys, wantKeys); err != nil {
		return 0, err
	}
	return checkCells(xs, ys, tolerance, func(i int) int { return int(keys[i]%101 + 101) })
}

// checkCells weighs each cell by its label. A float that is far below the others may be a
// difference of them, so its error is measured against their mean.
func checkCells(xs, ys []float64, tolerance float64, label func(i int) int) (checksum float64, err error) {
	if len(xs) != len(ys) {
		return 0, fmt.Errorf("the result has %d elements, but plain Go gives %d", len(xs), len(ys))
	}
	mean := 0.0
	for _, y := range ys {
		if !math.IsNaN(y - y) {
			mean += math.Abs(y) / float64(len(ys))
		}
	}
	for i, x := range xs {
		y := ys[i]
		if agree := x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= tolerance*max(min(math.Abs(x), math.Abs(y)), mean); !agree {
			return 0, fmt.Errorf("element %d of the result is %v, but plain Go gives %v", i, x, y)
		}
		checksum += x * float64(1+label(i)%101)
	}
	return checksum, nil
}

func flatten(result any) (cells []float64, exact bool) {
	switch r := result.(type) {
	case float64:
		return []float64{r}, false
	case []float32:
		return widen(r), false
	case [][]int32:
		return widen(slices.Concat(r...)), true
	}
	return result.([]float64), false
}

func widen[T float32 | int32](xs []T) []float64 {
	wide := make([]float64, len(xs))
	for i, x := range xs {
		wide[i] = float64(x)
	}
	return wide
}
