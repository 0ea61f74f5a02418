package textfile

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
)

// tblOptions fills in the layout that the TPC generators write.
func tblOptions(o delimited.Options) delimited.Options {
	o.Separator, o.Decimal, o.Header = cmp.Or(o.Separator, '|'), cmp.Or(o.Decimal, '.'), cmp.Or(o.Header, csv.NoHeader)
	o.Skip, o.Footer = cmp.Or(o.Skip, csv.None), cmp.Or(o.Footer, csv.None)
	o.NoQuotes, o.KeepSpaces = true, true
	return o
}

// A delimitedPart is a part of a CSV or .tbl file.
type delimitedPart struct {
	delimited.Part
	mark       byte // the decimal mark, if it is given
	terminated bool // a separator follows each cell, even the last
}

func delimitedParts(parts iter.Seq2[delimited.Part, error], f format) iter.Seq2[part, error] {
	return func(yield func(part, error) bool) {
		for p, err := range parts {
			if !yield(delimitedPart{p, byte(f.csv.Decimal), f.terminated}, err) {
				return
			}
		}
	}
}

func (p delimitedPart) size() int { return p.Bytes }

// names returns the names of the columns, or the given ones if a row has as many cells.
func (p delimitedPart) names(given []string) ([]string, error) {
	names := p.Names()
	for p.terminated && len(names) < p.Width()-1 {
		names = append(names, fmt.Sprintf("column%d", len(names)+1))
	}
	switch {
	case len(given) == 0:
		return names, nil
	case len(given) < len(names) || len(given) > p.Width() || p.terminated && len(given) > len(names):
		return nil, fmt.Errorf("%d names are given for %d columns", len(given), len(names))
	}
	return given, nil
}

func (p delimitedPart) conventions() conventions {
	if p.mark != 0 {
		return conventions{mark: p.mark, markIsGiven: true}
	}
	mark, assumed := p.CommonDecimal()
	return conventions{mark: mark, markIsAssumed: assumed}
}

func (p delimitedPart) skipped() []csv.SkippedLine { return p.Skipped() }
