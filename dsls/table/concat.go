package table

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// mostCodes is the size of the largest dictionary that Concat makes.
const mostCodes = math.MaxInt16

// fewRows are copied sooner than another core wakes.
const fewRows = 1 << 10

// Concat returns the rows of one or more tables that have the same fields, one after the other.
//
// The result is a compact copy, which queries read faster: integers take the fewest bytes that
// hold them all, and a column with up to 32,767 different strings becomes codes.
func Concat(tables ...*Table) (*Table, error) {
	if len(tables) == 0 {
		return nil, errors.New("there are no tables to put together")
	}
	fields, rows := tables[0].Fields(), 0
	for _, t := range tables {
		if rows += t.Len(); !slices.Equal(t.Fields(), fields) {
			return nil, fmt.Errorf("one table has the columns %v, and another %v", fields, t.Fields())
		}
	}
	columns := make([]*Column, len(fields))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for k := range columns {
		parts := make([]*Column, len(tables))
		for i, t := range tables {
			parts[i] = t.columns[k]
		}
		if rows < fewRows {
			columns[k] = concat(parts)
			continue
		}
		workers.Go(func() error {
			columns[k] = concat(parts)
			return nil
		})
	}
	return &Table{columns}, workers.Wait()
}

func concat(parts []*Column) *Column {
	rows, d := 0, Data{Type: parts[0].data.Type}
	for _, p := range parts {
		rows += p.rows
	}
	if slices.ContainsFunc(parts, func(p *Column) bool { return p.data.Nulls != nil }) {
		d.Nulls = fill(parts, rows, func(out []bool, k int) { copy(out, parts[k].data.Nulls) })
	}
	switch d.Type.Kind {
	case BoolKind:
		d.Values = fill(parts, rows, func(out []bool, k int) { copy(out, parts[k].data.Values.([]bool)) })
	case FloatKind:
		d.Values = fill(parts, rows, func(out []float64, k int) { copy(out, parts[k].data.Values.([]float64)) })
	case StringKind:
		d.Values, d.Texts = concatStrings(parts, rows)
	default:
		d.Values = concatIntegers(parts, rows)
	}
	return newColumn(parts[0].name, d, rows)
}

// fill returns a slice in which each part k has written its own rows.
func fill[T any](parts []*Column, rows int, write func(out []T, k int)) []T {
	all := make([]T, rows)
	rest := all
	for k, p := range parts {
		write(rest[:p.rows], k)
		rest = rest[p.rows:]
	}
	return all
}

func concatIntegers(parts []*Column, rows int) any {
	var magnitude int64
	for _, p := range parts {
		for _, x := range []Int128{p.stats().Min, p.stats().Max} {
			if x != widened(int64(x.Lo)) {
				return fill(parts, rows, func(out []Int128, k int) {
					for i := range out {
						out[i] = parts[k].unscaled(i)
					}
				})
			}
			magnitude |= int64(x.Lo) ^ x.Hi
		}
	}
	return narrowest(parts, rows, magnitude, func(k int) (any, []int32) { return parts[k].data.Values, nil })
}

// narrowest returns the integers of all parts in the least type that holds the magnitude. Where a
// part has a translation, its integers index that.
func narrowest(parts []*Column, rows int, magnitude int64, of func(k int) (integers any, translation []int32)) any {
	switch {
	case magnitude <= math.MaxInt8:
		return fill(parts, rows, copier[int8](of))
	case magnitude <= math.MaxInt16:
		return fill(parts, rows, copier[int16](of))
	case magnitude <= math.MaxInt32:
		return fill(parts, rows, copier[int32](of))
	}
	return fill(parts, rows, copier[int64](of))
}

func copier[T integer](of func(k int) (any, []int32)) func(out []T, k int) {
	return func(out []T, k int) {
		integers, translation := of(k)
		switch xs := integers.(type) {
		case []int8:
			convert(out, xs, translation)
		case []int16:
			convert(out, xs, translation)
		case []int32:
			convert(out, xs, translation)
		case []int64:
			convert(out, xs, translation)
		case []Int128:
			for i, x := range xs {
				out[i] = T(x.Lo)
			}
		}
	}
}

func convert[T, U integer](out []T, xs []U, translation []int32) {
	if translation == nil {
		for i, x := range xs {
			out[i] = T(x)
		}
		return
	}
	for i, x := range xs {
		if uint64(x) < uint64(len(translation)) { // unless the row is null
			out[i] = T(translation[x])
		}
	}
}

func concatStrings(parts []*Column, rows int) (codes any, _ Texts) {
	arrivals := map[string]int32{}
	translations := make([][]int32, len(parts))
	for k, p := range parts {
		translations[k] = make([]int32, p.data.Texts.Len())
		used := p.usedTexts()
		for i := range translations[k] {
			if used != nil && !used[i] {
				continue
			}
			s := p.data.Texts.At(i)
			arrival, known := arrivals[s]
			if !known {
				arrival = int32(len(arrivals))
				arrivals[s] = arrival
			}
			if translations[k][i] = arrival; len(arrivals) > mostCodes {
				return nil, concatPlain(parts, rows)
			}
		}
	}
	dictionary, ranks := slices.Sorted(maps.Keys(arrivals)), make([]int32, len(arrivals))
	for rank, s := range dictionary {
		ranks[arrivals[s]] = int32(rank)
	}
	return narrowest(parts, rows, int64(len(dictionary)), func(k int) (any, []int32) {
		if convert(translations[k], translations[k], ranks); parts[k].isCoded() {
			return parts[k].data.Values, translations[k]
		}
		return translations[k], nil
	}), NewTexts(dictionary)
}

// usedTexts returns which codes occur, or nil if the dictionary is too small for that to be worth a pass.
func (c *Column) usedTexts() []bool {
	if !c.isCoded() || c.data.Texts.Len() <= c.rows {
		return nil
	}
	used := make([]bool, c.data.Texts.Len())
	for row := range c.rows {
		if !c.isNull(row) {
			used[integerAt(c.data.Values, row)] = true
		}
	}
	return used
}

func concatPlain(parts []*Column, rows int) Texts {
	if texts, ok := concatWhole(parts, rows); ok {
		return texts
	}
	texts := func(yield func(string) bool) {
		for _, p := range parts {
			for row := range p.rows {
				s := ""
				if !p.isNull(row) {
					s = p.text(row)
				}
				if !yield(s) {
					return
				}
			}
		}
	}
	size := 0
	for s := range texts {
		size += len(s)
	}
	return joinTexts(rows, size, texts)
}

// concatWhole is the fast path of concatPlain, which copies the text of each part in one piece.
func concatWhole(parts []*Column, rows int) (_ Texts, ok bool) {
	pieces := make([]string, len(parts))
	offsets := make([]int32, 1, rows+1)
	for k, p := range parts {
		own, narrow := p.data.Texts.Offsets.([]int32)
		if !narrow || p.isCoded() || p.rows == 0 {
			return Texts{}, false
		}
		for row, null := range p.data.Nulls {
			if null && own[row] != own[row+1] {
				return Texts{}, false
			}
		}
		pieces[k] = p.data.Texts.Bytes[own[0]:own[p.rows]]
		start := offsets[len(offsets)-1]
		if len(pieces[k]) > int(math.MaxInt32-start) {
			return Texts{}, false
		}
		for _, offset := range own[1:] {
			offsets = append(offsets, start+(offset-own[0]))
		}
	}
	var bytes strings.Builder
	bytes.Grow(sizeOf(pieces))
	for _, piece := range pieces {
		bytes.WriteString(piece)
	}
	return Texts{bytes.String(), offsets}, true
}
