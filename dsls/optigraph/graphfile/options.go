package graphfile

import (
	"cmp"
	"fmt"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/optigraph"
)

// Options override the readers' guesses. The zero value detects everything.
type Options struct {
	// Adjacency says that each line is a node and then its neighbours, rather than one edge.
	// So does a name that ends in .adj or .adjlist.
	Adjacency bool
	// Vertices is the path of a file that lists every node, even those with no edge.
	Vertices string
	// Direction says whether edges lead one way or both.
	Direction Direction
	// IDs says whether nodes go by integers or by texts.
	IDs IDKind
	// From, To and Weight choose columns, by name or by number from 1.
	From, To, Weight string
	// Unweighted leaves out any weights.
	Unweighted bool
	// DropLoops and Duplicates are as in [optigraph.List].
	DropLoops  bool
	Duplicates optigraph.Duplicates
	// Comments are the ASCII characters that start a comment, in place of # and %, or [NoComments].
	Comments string
	// CSV is the layout of a text file.
	CSV csv.Options

	_ [0]func() // so that fields of any type can be added
}

// NoComments as [Options.Comments] says that no line is a comment.
const NoComments = "none"

// A Direction says whether the edges of a file lead one way or both.
type Direction int

// The values of [Options.Direction].
const (
	DetectDirection Direction = iota // directed, unless the file says otherwise
	Directed
	Undirected
)

// An IDKind says what the ids of nodes are.
type IDKind int

// The values of [Options.IDs].
const (
	DetectIDs  IDKind = iota
	IntegerIDs        // 7, 007 and 7.0 are one node
	TextIDs           // they are three
)

func (o Options) check() error {
	switch {
	case o.Direction < DetectDirection || o.Direction > Undirected:
		return fmt.Errorf("the direction option is %d; want DetectDirection, Directed or Undirected", o.Direction)
	case o.IDs < DetectIDs || o.IDs > TextIDs:
		return fmt.Errorf("the ids option is %d; want DetectIDs, IntegerIDs or TextIDs", o.IDs)
	case (o.From == "") != (o.To == ""):
		return fmt.Errorf("the column %q is chosen for one end of the edges; set both the from and the to option", o.From+o.To)
	case o.Unweighted && o.Weight != "":
		return fmt.Errorf("the weight option is %q, but the unweighted option is set", o.Weight)
	}
	return nil
}

func (o Options) choosesColumns() bool { return o.From != "" || o.Weight != "" }

// markers returns the characters that start a comment.
func (o Options) markers() string {
	if o.Comments == NoComments {
		return ""
	}
	return cmp.Or(o.Comments, "#%")
}
