package delimited

// A sample is the first records of a file in one dialect, and the table that they suggest.
type sample struct {
	dialect *dialect
	records []record
	fields  int      // the number of cells in a row
	rows    []record // the records with that many
	extent  int      // fields, less the columns at the end that are empty in all rows
	figures []bool   // for each column, whether it holds figures rather than words
}

const (
	sampleSize = 200 // records
	maxMargin  = 50  // records above or below a table that are examined as titles or notes
)

// newSample takes the commonest number of cells above 1 for that of the table.
func newSample(d *dialect, text string, start int) *sample {
	s := &sample{dialect: d, records: d.records(text, start, sampleSize)}
	fields, counts := 1, map[int]int{}
	for _, r := range s.records {
		if n := len(r.cells); n > 1 {
			if counts[n]++; counts[n] >= counts[fields] {
				fields = n
			}
		}
	}
	s.setFields(fields)
	return s
}

func (s *sample) setFields(fields int) {
	s.fields, s.rows, s.extent = fields, nil, 0
	for _, r := range s.records {
		if len(r.cells) == fields {
			s.rows, s.extent = append(s.rows, r), max(s.extent, r.extent())
		}
	}
	s.figures = make([]bool, fields)
	for col := range fields {
		var counts [word + 1]int
		for _, r := range s.body() {
			counts[kindOf(r.cells[col])]++
		}
		s.figures[col] = counts[figure] >= max(counts[word], 1)
	}
}

// body returns the rows that are least likely to be titles or a header.
func (s *sample) body() []record { return s.rows[min(len(s.rows)/2, maxMargin):] }

// fits reports whether r could head the table. A header need not share the rows' trailing separators.
func (s *sample) fits(r record) bool {
	return len(r.cells) >= max(s.extent, 1) && r.extent() <= s.fields
}

// inFigureColumns counts the figures and the words that r has in the columns of figures.
func (s *sample) inFigureColumns(r record) (figures, words int) {
	var counts [word + 1]int
	for col, cell := range r.cells[:min(len(r.cells), s.fields)] {
		if s.figures[col] {
			counts[kindOf(cell)]++
		}
	}
	return counts[figure], counts[word]
}

// isHeader reports whether r has mostly words where the rows have figures.
func (s *sample) isHeader(r record) bool {
	figures, words := s.inFigureColumns(r)
	return s.fits(r) && words > figures
}

// isData reports whether r has figures, and no words, where the rows have figures.
func (s *sample) isData(r record) bool {
	figures, words := s.inFigureColumns(r)
	return figures > 0 && words == 0
}

// numberShare returns the share of the body's cells that are numbers or missing.
func (s *sample) numberShare() float64 {
	numbers := 0
	for _, r := range s.body() {
		for _, cell := range r.cells {
			if IsMissing(cell) || isNumber(cell) {
				numbers++
			}
		}
	}
	return float64(numbers) / float64(max(len(s.body())*s.fields, 1))
}
