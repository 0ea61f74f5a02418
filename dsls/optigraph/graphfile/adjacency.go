package graphfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/csv"
)

func (d *draft) readAdjacency(r io.Reader) error {
	if d.opts.choosesColumns() || d.opts.CSV.Footer > 0 {
		return fmt.Errorf("%s: an adjacency list has no columns or footer to choose", d.name)
	}
	t, s := newText(d.name, r, maxAdjacencyLine, d.opts), splitter{separator: d.opts.CSV.Separator, quotes: !d.opts.CSV.NoQuotes}
	number, mixed, header := 0, 0, d.opts.CSV.Header == csv.WithHeader
	at := func() place { return t.at(number) }
	for {
		block, err := t.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for line := range strings.Lines(string(block)) {
			number++
			ids, err := s.split(line)
			if err == nil && len(ids) > 0 && !header {
				err = d.addNeighbours(ids, at)
			}
			if err != nil {
				return at().errorf("%w", err)
			}
			if header = header && len(ids) == 0; s.bySpace && s.byOther {
				mixed = cmp.Or(mixed, number)
			}
		}
	}
	if d.spaced = s.bySpace; mixed > 0 && d.isText() && s.separator == 0 {
		return t.errorf(mixed, "spaces could separate ids or be part of them; set the separator option")
	}
	return d.heed(t)
}

// addNeighbours takes the ids of one line.
func (d *draft) addNeighbours(ids []string, at func() place) error {
	for i, id := range ids {
		l := targets
		if i == 0 {
			l = listed
		}
		if err := d.add(l, id, at); err != nil {
			return fmt.Errorf("%.40q %w", id, err)
		}
		if i > 0 { // a neighbour may have turned the node into a code
			d.ids[sources] = append(d.ids[sources], d.ids[listed][len(d.ids[listed])-1])
		}
	}
	return nil
}

// A splitter finds the ids in the lines of an adjacency list.
type splitter struct {
	separator        rune // or 0 for all the usual ones
	quotes           bool
	bySpace, byOther bool // what has separated ids so far
	ids              []string
}

func (s *splitter) separates(c rune) bool {
	return c == s.separator || s.separator == ' ' && c == '\t' || s.separator == 0 && isSeparator(c)
}

// split returns ids that last until the next call. A colon may follow the first.
func (s *splitter) split(line string) ([]string, error) {
	s.ids, line = s.ids[:0], strings.TrimSpace(line)
	for line != "" {
		var id string
		if s.quotes && line[0] == '"' {
			var closed bool
			if id, line, closed = strings.Cut(line[1:], `"`); len(s.ids) == 0 {
				line = strings.TrimPrefix(line, ":")
			}
			if !closed || line != "" && line[0] != ' ' && !s.separates(rune(line[0])) {
				return nil, errors.New("a quote does not enclose a whole id; correct it, or set the no-quotes option")
			}
		} else {
			end := strings.IndexFunc(line, s.separates)
			if end < 0 {
				end = len(line)
			}
			if id, line = strings.TrimSpace(line[:end]), line[end:]; len(s.ids) == 0 {
				id = strings.TrimSuffix(id, ":")
			}
		}
		s.ids = append(s.ids, id)
		rest := strings.TrimLeftFunc(line, func(c rune) bool { return c == ' ' || s.separates(c) })
		if gap := line[:len(line)-len(rest)]; rest != "" {
			onlySpaces := strings.TrimLeft(gap, " ") == ""
			s.bySpace, s.byOther = s.bySpace || onlySpaces, s.byOther || !onlySpaces
		}
		line = rest
	}
	return s.ids, nil
}
