package graphfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// endNames are what headers call the two ends of an edge, as fold gives them. Pairs that are
// likely names of nodes, such as u and v, are not among them.
var endNames = [][2]string{
	{"source", "target"}, {"source", "destination"}, {"source", "dest"}, {"origin", "destination"}, {"origin", "dest"},
	{"src", "dst"}, {"src", "dest"}, {"src", "tgt"}, {"src", "trg"}, {"from", "to"}, {"fromnode", "tonode"}, {"srcn", "dstn"},
}

var (
	weightNames = []string{"weight", "weights", "cost", "distance", "length"}
	nodeNames   = []string{"id", "node", "nodeid", "nodes", "vertex", "vertexid", "vertices", "name"}
)

var withoutGaps = strings.NewReplacer(" ", "", "_", "", "-", "", ".", "")

func fold(name string) string { return withoutGaps.Replace(strings.ToLower(name)) }

func isWeightName(name string) bool { return slices.Contains(weightNames, fold(name)) }

// namedEnds finds the columns whose names are like "source" and "target", or "From ID" and "To ID".
func namedEnds(names []string) (from, to int, ok bool) {
	var folded []string
	for _, name := range names {
		folded = append(folded, strings.TrimSuffix(fold(name), "id"))
	}
	for _, pair := range endNames {
		if from, to = slices.Index(folded, pair[0]), slices.Index(folded, pair[1]); from >= 0 && to >= 0 {
			return from, to, true
		}
	}
	return 0, 0, false
}

// namedNodes finds the column of ids in a file of vertices, or returns -1.
func namedNodes(names []string) int {
	for _, known := range nodeNames {
		if col := slices.IndexFunc(names, func(name string) bool { return fold(name) == known }); col == 0 || col > 0 && known == "id" {
			return col
		}
	}
	return -1
}

// A sheet describes the columns of an edge list or of a table.
type sheet struct {
	names     []string
	hasHeader bool
	find      func(name string) (int, error)
	isNumeric func(col int) bool
	isFiller  func(col int) bool // it only parts others, as arrows do
}

// A choice is the columns that make the edges.
type choice struct{ from, to, weight int }

const noColumn = -1

func (s sheet) choose(opts Options) (c choice, err error) {
	if c.from, c.to, err = s.chooseEnds(opts); err != nil {
		return c, err
	}
	switch {
	case opts.Unweighted:
		c.weight = noColumn
	case opts.Weight != "":
		c.weight, err = s.column(opts.Weight)
	default:
		c.weight, err = s.guessWeight(s.others(c.from, c.to))
	}
	return c, err
}

// column finds a column by its name or else by its number.
func (s sheet) column(name string) (int, error) {
	n, err := strconv.Atoi(name)
	switch {
	case err != nil || slices.Contains(s.names, name):
		return s.find(name)
	case n < 1 || n > len(s.names):
		return 0, fmt.Errorf("there is no column %d, but only 1 to %d", n, len(s.names))
	}
	return n - 1, nil
}

func (s sheet) chooseEnds(opts Options) (from, to int, err error) {
	if opts.From != "" {
		if from, err = s.column(opts.From); err == nil {
			to, err = s.column(opts.To)
		}
		return from, to, err
	}
	if from, to, ok := namedEnds(s.names); ok {
		return from, to, nil
	}
	switch {
	case len(s.names) < 2:
		return 0, 0, errors.New("there is one column, but an edge needs two; correct the file, or set the separator option")
	case isWeightName(s.names[0]) || isWeightName(s.names[1]):
		return 0, 0, fmt.Errorf("%q and %q do not look like the two ends of an edge; set the from and to options", s.names[0], s.names[1])
	case len(s.names) > 2 && s.isFiller(1):
		return 0, 2, nil
	case len(s.names) > 2 && s.hasHeader && looksLikeIndex(s.names):
		return 0, 0, fmt.Errorf("the first column, %q, could number the rows rather than name nodes; set the from and to options", s.names[0])
	}
	return 0, 1, nil
}

// looksLikeIndex reports whether the first column is such as pandas, R and databases add.
func looksLikeIndex(names []string) bool {
	return names[1] != "column2" && slices.Contains([]string{"column1", "unnamed:0", "index", "id", "edge", "edgeid", "row"}, fold(names[0]))
}

// others returns the columns that are neither used nor fillers.
func (s sheet) others(used ...int) (cols []int) {
	for col := range s.names {
		if !slices.Contains(used, col) && !s.isFiller(col) {
			cols = append(cols, col)
		}
	}
	return cols
}

// guessWeight goes by name if there is a header, and otherwise by the custom that a weight follows the ends.
func (s sheet) guessWeight(cols []int) (int, error) {
	if !s.hasHeader && len(cols) > 0 && s.isNumeric(cols[0]) {
		return cols[0], nil
	}
	named := slices.DeleteFunc(slices.Clone(cols), func(col int) bool { return !isWeightName(s.names[col]) })
	if len(named) == 1 {
		return named[0], nil
	}
	if i := slices.IndexFunc(cols, s.isNumeric); i >= 0 {
		return 0, fmt.Errorf("the column %q could be the weights or something else; set the weight option or the unweighted option", s.names[cols[i]])
	}
	return noColumn, nil
}

// unused lists the columns that a choice leaves out, for a note.
func (s sheet) unused(c choice) string {
	const most = 5
	var names []string
	for _, col := range s.others(c.from, c.to, c.weight) {
		if len(names) == most {
			return strings.Join(names, ", ") + " and more"
		}
		names = append(names, fmt.Sprintf("%.40q", s.names[col]))
	}
	return strings.Join(names, ", ")
}
