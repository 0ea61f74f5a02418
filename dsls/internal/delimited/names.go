package delimited

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kiln-dsl/kiln/dsls/internal/spelling"
)

// Names returns the names of the columns, which all differ. A column that has none is named by its
// place, as in "column3", and one that repeats an earlier name gets a suffix, as in "price_2".
func (t *Table) Names() []string { return slices.Clone(t.names) }

// Column returns the index of the column with a name. Failing an exact match, it accepts the only
// name that differs just in case, in surrounding spaces or in how accents are stored.
func (t *Table) Column(name string) (int, error) {
	if col := slices.Index(t.names, name); col >= 0 {
		return col, nil
	}
	fold := func(s string) []rune { return []rune(strings.ToLower(norm.NFC.String(strings.TrimSpace(s)))) }
	distances := make([]int, len(t.names))
	for col, other := range t.names {
		distances[col] = spelling.Distance(fold(name), fold(other))
	}
	nearest := slices.Index(distances, slices.Min(distances))
	if distances[nearest] == 0 && !slices.Contains(distances[nearest+1:], 0) {
		return nearest, nil
	}
	hint := fmt.Sprintf("the nearest is %q", t.names[nearest])
	if !t.hasHeader {
		hint = fmt.Sprintf("there is no header, so the names are %q to %q", t.names[0], t.names[len(t.names)-1])
	}
	return 0, &Error{File: t.file, Err: fmt.Errorf("no column is named %q; %s", name, hint)}
}

// uniqueNames names n columns. A made-up name never takes one that the file uses.
func uniqueNames(labels []string, n int) []string {
	names := make([]string, n)
	copy(names, labels)
	owner := map[string]int{}
	for col, name := range slices.Backward(names) {
		owner[name] = col
	}
	suffixes := map[string]int{}
	for col, stem := range names {
		if stem == "" {
			stem = fmt.Sprintf("column%d", col+1)
		}
		name := stem
		for other, taken := owner[name]; taken && other != col; other, taken = owner[name] {
			suffixes[stem]++
			name = fmt.Sprintf("%s_%d", stem, suffixes[stem]+1)
		}
		names[col], owner[name] = name, col
	}
	return names
}
