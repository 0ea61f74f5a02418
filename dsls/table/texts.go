package table

import (
	"math"
	"slices"
	"strings"
)

// Texts is a sequence of strings, laid out as in Arrow. The zero value has none.
type Texts struct {
	Bytes   string
	Offsets any // []int32 or []int64: string i is Bytes[Offsets[i]:Offsets[i+1]]
}

// NewTexts returns a copy of the strings.
func NewTexts(texts []string) Texts {
	return joinTexts(len(texts), sizeOf(texts), slices.Values(texts))
}

func sizeOf(texts []string) (bytes int) {
	for _, s := range texts {
		bytes += len(s)
	}
	return bytes
}

// joinTexts copies n strings, which have up to size bytes in all.
func joinTexts(n, size int, texts func(yield func(string) bool)) Texts {
	if size > math.MaxInt32 {
		return joinWith[int64](n, size, texts)
	}
	return joinWith[int32](n, size, texts)
}

func joinWith[T int32 | int64](n, size int, texts func(yield func(string) bool)) Texts {
	var bytes strings.Builder
	bytes.Grow(size)
	offsets := make([]T, 1, n+1)
	for s := range texts {
		bytes.WriteString(s)
		offsets = append(offsets, T(bytes.Len()))
	}
	return Texts{bytes.String(), offsets}
}

// Len returns the number of strings.
func (t Texts) Len() int {
	switch offsets := t.Offsets.(type) {
	case []int32:
		return max(len(offsets)-1, 0)
	case []int64:
		return max(len(offsets)-1, 0)
	}
	return 0
}

// At returns string i.
func (t Texts) At(i int) string {
	if offsets, ok := t.Offsets.([]int32); ok {
		return t.Bytes[offsets[i]:offsets[i+1]]
	}
	offsets := t.Offsets.([]int64)
	return t.Bytes[offsets[i]:offsets[i+1]]
}

func (t Texts) valid() bool {
	switch offsets := t.Offsets.(type) {
	case []int32:
		return divides(offsets, len(t.Bytes))
	case []int64:
		return divides(offsets, len(t.Bytes))
	}
	return t.Offsets == nil
}

func divides[T integer](offsets []T, size int) bool {
	return len(offsets) == 0 || offsets[0] >= 0 && int64(offsets[len(offsets)-1]) <= int64(size) && slices.IsSorted(offsets)
}

func (t Texts) ascending() bool {
	for i := 1; i < t.Len(); i++ {
		if t.At(i-1) >= t.At(i) {
			return false
		}
	}
	return true
}
