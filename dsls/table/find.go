package table

import (
	"fmt"
	"slices"
	"strings"
)

// Find returns the index of the field with a name. Failing that, the error suggests the nearest name.
func Find(fields []Field, name string) (int, error) {
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return i, nil
	}
	if len(fields) == 0 {
		return 0, fmt.Errorf("there is no column %q, nor any other", name)
	}
	nearest := slices.MinFunc(fields, func(a, b Field) int { return editDistance(a.Name, name) - editDistance(b.Name, name) })
	return 0, fmt.Errorf("there is no column %q; the nearest is %q", name, nearest.Name)
}

// editDistance is Levenshtein's, without regard to case.
func editDistance(s, t string) int {
	const longest = 200 // runes that are compared
	a, b := []rune(strings.ToLower(s)), []rune(strings.ToLower(t))
	a, b = a[:min(len(a), longest)], b[:min(len(b), longest)]
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i, x := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j, y := range b {
			if x != y {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
