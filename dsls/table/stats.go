package table

import "math"

// Stats are facts about a column. Apart from the first two, they are about its integers or its
// codes, and are zero if it has none. They leave out the nulls.
type Stats struct {
	Nulls    int
	Distinct int // at most so many values differ
	Min, Max Int128
	Sorted   bool // no value is null, or less than the one before; never said of an Int128
	Unique   bool // no value is null or repeated; false may also mean that this is not known
}

// Stats returns facts about the column. The first call reads all of it.
func (c *Column) Stats() Stats { return c.stats() }

func (c *Column) measure() Stats {
	var s Stats
	for _, null := range c.data.Nulls {
		if null {
			s.Nulls++
		}
	}
	if s.Distinct = c.rows - s.Nulls; s.Distinct == 0 {
		return s
	}
	switch xs := c.data.Values.(type) {
	case []bool:
		s.Distinct = min(s.Distinct, 2)
	case []int8:
		measureIntegers(&s, xs, c.data.Nulls)
	case []int16:
		measureIntegers(&s, xs, c.data.Nulls)
	case []int32:
		measureIntegers(&s, xs, c.data.Nulls)
	case []int64:
		measureIntegers(&s, xs, c.data.Nulls)
	case []Int128:
		s.Min, s.Max = Int128{math.MaxUint64, math.MaxInt64}, Int128{0, math.MinInt64}
		for i, x := range xs {
			if !c.isNull(i) && x.less(s.Min) {
				s.Min = x
			}
			if !c.isNull(i) && s.Max.less(x) {
				s.Max = x
			}
		}
	}
	return s
}

func measureIntegers[T integer](s *Stats, xs []T, nulls []bool) {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for i, x := range xs {
		if nulls == nil || !nulls[i] {
			least, most = min(least, int64(x)), max(most, int64(x))
		}
	}
	s.Min, s.Max = widened(least), widened(most)
	span := uint64(most - least)
	if span < uint64(s.Distinct) {
		s.Distinct = int(span) + 1
	}
	if nulls != nil {
		return
	}
	if runs, sorted := countRuns(xs); sorted {
		s.Sorted, s.Distinct, s.Unique = true, runs, runs == len(xs)
	} else if s.Distinct == len(xs) && span/64 < uint64(len(xs)) {
		s.Unique = allDiffer(xs, least, span)
	}
}

func countRuns[T integer](xs []T) (runs int, sorted bool) {
	runs = 1
	for i, x := range xs[1:] {
		if x < xs[i] {
			return 0, false
		}
		if x > xs[i] {
			runs++
		}
	}
	return runs, true
}

func allDiffer[T integer](xs []T, least int64, span uint64) bool {
	seen := make([]uint64, span/64+1)
	for _, x := range xs {
		at := uint64(int64(x) - least)
		if seen[at/64]&(1<<(at%64)) != 0 {
			return false
		}
		seen[at/64] |= 1 << (at % 64)
	}
	return true
}
