package delimited

import "slices"

// findTop returns the index of the table's first record, and whether that is a header.
func (s *sample) findTop(opts Options) (first int, header bool, _ *fault) {
	if opts.Skip == 0 {
		first = s.skipTitles()
		if opts.Header != NoHeader {
			first = s.seekHeader(first)
		}
	}
	for _, r := range s.records[:first+1] {
		if r.fault != nil {
			return 0, false, r.fault
		}
	}
	top := s.records[first]
	if !s.fits(top) {
		return 0, false, s.dialect.misfit(top.start, len(top.cells), s.fields)
	}
	if f := s.checkTitles(first); f != nil {
		return 0, false, f
	}
	if opts.Header != DetectHeader {
		return first, opts.Header == WithHeader, nil
	}
	header, f := s.detectHeader(first)
	return first, header, f
}

// skipTitles passes the records that have the wrong number of cells, or only a caption.
func (s *sample) skipTitles() int {
	for i, r := range s.records[:len(s.records)-1] {
		// Above a column of words, a lone word may be a row whose numbers are missing.
		isCaption := s.extent > 1 && r.isLone() && (s.figures[0] || s.records[i+1].afterBlank || !s.hasFigures())
		if s.fits(r) && !isCaption && !r.isFence() {
			return i
		}
	}
	return len(s.records) - 1
}

// seekHeader passes titles that have as many cells as the table. Only a better header shows them up.
func (s *sample) seekHeader(first int) int {
	weight := func(r record) int {
		if r.isComment() {
			return 0
		}
		return r.filled()
	}
	best, most, sawData := first, weight(s.records[first]), s.isData(s.records[first])
	for i := first + 1; i < min(len(s.records)-1, maxMargin); i++ {
		r := s.records[i]
		if !s.fits(r) {
			continue
		}
		fuller, setApart := weight(r) > most, r.afterBlank && !sawData && weight(r) == most
		if s.isHeader(r) && (fuller || setApart) || !s.hasFigures() && r.afterBlank && weight(r) >= max(2*most, 2) {
			best = i
		}
		most, sawData = max(most, weight(r)), sawData || s.isData(r)
	}
	return best
}

func (s *sample) hasFigures() bool { return slices.Contains(s.figures, true) }

// checkTitles refuses to skip what may be a damaged header or row.
func (s *sample) checkTitles(first int) *fault {
	if s.isHeader(s.records[first]) {
		return nil
	}
	for i, r := range s.records[:first] {
		if r.isComment() || r.isFence() || r.isLone() {
			continue
		}
		adjoins := !slices.ContainsFunc(s.records[i+1:first+1], func(r record) bool { return r.afterBlank })
		if s.isData(r) || adjoins && 2*r.filled() > s.extent {
			return s.dialect.misfit(r.start, len(r.cells), s.fields)
		}
	}
	return nil
}
