package optigraph

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/kiln-dsl/kiln/ops"
)

// index returns the distinct ids of a list in ascending order, and the indices of the ends of its entries.
func index[K ID](list List[K]) (ids []K, from, to []int32) {
	columns := [][]K{list.From, list.To, list.Nodes}
	var (
		found   any
		indices [][]int32
	)
	switch columns := any(columns).(type) {
	case [][]int:
		found, indices = indexByTable(columns)
	case [][]int32:
		found, indices = indexByTable(columns)
	case [][]int64:
		found, indices = indexByTable(columns)
	}
	if ids, _ = found.([]K); ids == nil {
		ids, indices = indexByMap(columns)
	}
	return ids, indices[0], indices[1]
}

// indexByTable returns nothing if the ids are too far apart for a table with a place for each integer.
func indexByTable[K ops.Integer](columns [][]K) (ids []K, indices [][]int32) {
	var extremes []K
	total := 0
	for _, column := range columns {
		if total += len(column); len(column) > 0 {
			extremes = append(extremes, slices.Min(column), slices.Max(column))
		}
	}
	if total == 0 {
		return nil, nil
	}
	least := slices.Min(extremes)
	offset := func(id K) uint64 { return uint64(id) - uint64(least) }
	span := offset(slices.Max(extremes))
	if span >= 4*uint64(total) {
		return nil, nil
	}
	table := make([]int32, span+1)
	for _, column := range columns {
		for _, id := range column {
			table[offset(id)] = 1
		}
	}
	for k, present := range table {
		if present != 0 {
			table[k], ids = int32(len(ids)), append(ids, least+K(k))
		}
	}
	for _, column := range columns {
		places := make([]int32, len(column))
		for i, id := range column {
			places[i] = table[offset(id)]
		}
		indices = append(indices, places)
	}
	return ids, indices
}

func indexByMap[K ID](columns [][]K) (ids []K, indices [][]int32) {
	arrivals := map[K]int32{}
	for _, column := range columns {
		places := make([]int32, len(column))
		for i, id := range column {
			if i > 0 && id == column[i-1] { // lists often come by source
				places[i] = places[i-1]
				continue
			}
			arrival, seen := arrivals[id]
			if !seen {
				arrival = int32(len(ids))
				arrivals[id], ids = arrival, append(ids, id)
			}
			places[i] = arrival
		}
		indices = append(indices, places)
	}
	slices.Sort(ids)
	sorted := make([]int32, len(ids))
	for i, id := range ids {
		sorted[arrivals[id]] = int32(i)
	}
	for _, places := range indices {
		for i, arrival := range places {
			places[i] = sorted[arrival]
		}
	}
	return ids, indices
}

// leastHub is a degree up to which no node is a hub, however sparse the graph.
const leastHub = 32

// number returns the number for each index, and the inverse. Hubs, which have over twice the mean degree,
// come first, by descending degree. The rest keep their order, since it may have locality. But if hubs have most of
// the edges, there is little of that to lose, and the rest are grouped by the magnitudes of their degrees.
// The starts are those of rows with both ends of each entry.
func number(starts []int32) (numbers []NodeNumber, indices []int32) {
	n := len(starts) - 1
	entries := int(starts[n]) / 2
	degree := func(i int32) int { return int(starts[i+1] - starts[i]) }
	bound := max(leastHub, 4*entries/max(n, 1))
	endsAtHubs := 0
	for i := range int32(n) {
		if degree(i) > bound {
			indices, endsAtHubs = append(indices, i), endsAtHubs+degree(i)
		}
	}
	slices.SortStableFunc(indices, func(i, j int32) int { return cmp.Compare(degree(j), degree(i)) })
	var groups [33][]int32
	for i := range int32(n) {
		magnitude := 0
		if endsAtHubs > entries {
			magnitude = bits.Len(uint(degree(i)))
		}
		if degree(i) <= bound {
			groups[magnitude] = append(groups[magnitude], i)
		}
	}
	for _, group := range slices.Backward(groups[:]) {
		indices = append(indices, group...)
	}
	numbers = make([]NodeNumber, n)
	for v, i := range indices {
		numbers[i] = NodeNumber(v)
	}
	return numbers, indices
}
