package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
)

const (
	jsonPartSize = 2 << 20
	maxJSONLine  = 128 << 20
	maxKeys      = 4096 // more are surely data, such as ids, and each would cost a whole column
)

// asUTF8 obeys a byte-order mark.
func asUTF8(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	if mark, _ := buffered.Peek(3); string(mark) == "\ufeff" {
		_, _ = buffered.Discard(3) // BOMOverride would hide invalid UTF-8 behind this mark
		return buffered
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
}

// A jsonPart is some lines of a JSON Lines file. It stores only the members that are present.
type jsonPart struct {
	file    string
	keys    []string  // of the file so far, in the order of their first use
	columns [][]entry // for each key
	lines   []int     // for each row
	bytes   int
}

// An entry is a cell and its place.
type entry struct {
	delimited.Cell
	row, member int32
}

func (p *jsonPart) Len() int                   { return len(p.lines) }
func (p *jsonPart) size() int                  { return p.bytes }
func (p *jsonPart) skipped() []csv.SkippedLine { return nil }

func (p *jsonPart) conventions() conventions {
	return conventions{mark: '.', markIsGiven: true, quotesAreText: true}
}

func (p *jsonPart) names(given []string) ([]string, error) {
	if len(given) > 0 {
		return nil, errors.New("names cannot be given for JSON Lines, whose keys name the columns")
	}
	return p.keys, nil
}

// entries returns those of a column from a row on.
func (p *jsonPart) entries(row, col int) []entry {
	if col >= len(p.columns) {
		return nil
	}
	i, _ := slices.BinarySearchFunc(p.columns[col], row, func(e entry, row int) int { return int(e.row) - row })
	return p.columns[col][i:]
}

func (p *jsonPart) Cells(cells []delimited.Cell, row, col int) {
	clear(cells)
	for _, e := range p.entries(row, col) {
		if int(e.row)-row >= len(cells) {
			break
		}
		cells[int(e.row)-row] = e.Cell
	}
}

func (p *jsonPart) CellError(row, col int, cause error) error {
	e := p.entries(row, col)[0]
	return &csv.Error{File: p.file, Line: p.lines[row], Column: int(e.member) + 1, Err: fmt.Errorf("%.40q under %.40q %w", e.Text, p.keys[col], cause)}
}

// A jsonReader gathers objects into parts.
type jsonReader struct {
	part    *jsonPart
	indices map[string]int // of the keys
	line    int
}

// jsonParts reads UTF-8 that comes after some lines. The keys, if any are known, are the first columns.
func jsonParts(name string, r io.Reader, keys []string, above int) iter.Seq2[part, error] {
	return func(yield func(part, error) bool) {
		j := jsonReader{&jsonPart{file: name, keys: slices.Clip(keys), columns: make([][]entry, len(keys))}, map[string]int{}, above}
		for col, key := range keys {
			j.indices[key] = col
		}
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 64<<10), maxJSONLine)
		// After an error in reading, the scanner still gives what it has, perhaps half a line.
		for lines.Scan() && lines.Err() == nil {
			if p := j.part; p.bytes >= jsonPartSize {
				if !yield(p, nil) {
					return
				}
				j.part = &jsonPart{file: name, keys: p.keys, columns: make([][]entry, len(p.keys))}
			}
			if err := j.addLine(lines.Bytes()); err != nil {
				yield(nil, err)
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			j.line++
			yield(nil, j.errorAt(0, fmt.Errorf("the line is longer than the limit of %d MiB", maxJSONLine>>20)))
		case err != nil:
			yield(nil, &csv.Error{File: name, Err: fmt.Errorf("cannot read to the end: %w", err)})
		default:
			yield(j.part, nil)
		}
	}
}

func (j *jsonReader) addLine(line []byte) error {
	j.line++
	if line = bytes.TrimSpace(line); len(line) == 0 {
		return nil
	}
	if offset, err := checkObject(line); err != nil {
		return j.errorAt(memberAt(string(line[:offset])), err)
	}
	p, member := j.part, 0
	row := int32(p.Len())
	for key, cell := range members(string(line)) {
		col, known := j.indices[key]
		if !known {
			if col = len(p.keys); col == maxKeys {
				return j.errorAt(member, fmt.Errorf("the key %.40q exceeds the limit of %d different ones", key, maxKeys))
			}
			key = strings.Clone(key)
			j.indices[key], p.keys, p.columns = col, append(p.keys, key), append(p.columns, nil)
		}
		if earlier := p.columns[col]; len(earlier) > 0 && earlier[len(earlier)-1].row == row {
			return j.errorAt(member, fmt.Errorf("the object has the key %.40q twice", key))
		}
		p.columns[col] = append(p.columns[col], entry{cell, row, int32(member)})
		member++
	}
	p.lines, p.bytes = append(p.lines, j.line), p.bytes+len(line)+1
	return nil
}

func (j *jsonReader) errorAt(member int, cause error) error {
	return &csv.Error{File: j.part.file, Line: j.line, Column: member + 1, Err: cause}
}
