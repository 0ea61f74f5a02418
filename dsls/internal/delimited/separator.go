package delimited

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t -!#-~])"?[,;\t]*[\r\n]*$`)

// declaredSeparator reads a line such as "sep=;", which Excel obeys.
func declaredSeparator(text string, at int) (separator rune, next int, ok bool) {
	next = nextLine(text, at)
	match := separatorLine.FindStringSubmatch(text[at:next])
	if match == nil {
		return 0, 0, false
	}
	return rune(match[1][0]), next, true
}

// chooseSeparator returns a sample of text[start:] in the dialect that makes the best table of it.
func chooseSeparator(text string, start int, opts Options) (*sample, *fault) {
	try := func(separator byte) *sample { return newSample(newDialect(separator, opts), text, start) }
	if opts.Separator != 0 {
		return try(byte(opts.Separator)).orOneColumn(), nil
	}
	var candidates []*sample
	for _, separator := range []byte("\t,;|") {
		if s := try(separator); s.fields > 1 && (len(s.rows) > 1 || s.fits(s.records[0])) {
			candidates = append(candidates, s)
		}
	}
	if slices.ContainsFunc(candidates, (*sample).isMostlyRows) {
		candidates = slices.DeleteFunc(candidates, func(s *sample) bool { return !s.isMostlyRows() })
	} else if s := try(' '); s.fields > 1 && s.isMostlyRows() && s.numberShare() == 1 {
		candidates = []*sample{s} // spaces are too common in text to separate anything but numbers
	}
	if len(candidates) == 0 {
		candidates = []*sample{try(',')}
	}
	slices.SortStableFunc(candidates, func(a, b *sample) int { return compareSamples(b, a) })
	best := candidates[0]
	separator := best.dialect.separator
	if len(candidates) > 1 && compareSamples(best, candidates[1]) == 0 && separator != '\t' {
		return nil, faultf(best.rows[0].start, 1, "both %q and %q could separate the cells; set the separator option", separator, candidates[1].dialect.separator)
	}
	if best.splitsNumbers(text) {
		first := slices.IndexFunc(best.records, best.fits)
		underName := first > 0 && len(best.records[first-1].cells) == 1 && !best.records[first].afterBlank
		switch {
		case opts.Decimal == ',' && separator == ',':
			return try(';'), nil
		case underName || separator == ' ':
			r := best.rows[0]
			return nil, faultf(r.start, 1, "%s could be one number or %d cells; set the separator option to ';' for one column, or to %q",
				excerpt(strings.TrimSpace(text[r.start:r.next])), best.fields, separator)
		}
	}
	return best.orOneColumn(), nil
}

// compareSamples ranks by having a header, then by coverage, then by the share of numbers.
func compareSamples(a, b *sample) int {
	headed := func(s *sample) int {
		if s.isHeader(s.records[s.skipTitles()]) {
			return 1
		}
		return 0
	}
	return cmp.Or(headed(a)-headed(b), cmp.Compare(a.coverage(), b.coverage()), cmp.Compare(a.numberShare(), b.numberShare()))
}

// coverage returns the share of the sample's bytes that lie in rows. A count of rows would favour a
// wrong separator, which splits a quoted cell into its lines.
func (s *sample) coverage() float64 {
	size := func(records []record) (bytes float64) {
		for _, r := range records {
			bytes += float64(r.next - r.start)
		}
		return bytes
	}
	return size(s.rows) / size(s.records)
}

func (s *sample) isMostlyRows() bool { return 2*len(s.rows) >= len(s.records) }

// splitsNumbers reports whether each row is also a single number, as "1,5" and "12 500" are.
func (s *sample) splitsNumbers(text string) bool {
	return s.fields > 1 && !slices.ContainsFunc(s.rows, func(r record) bool { return !isNumber(strings.TrimSpace(text[r.start:r.next])) })
}

// orOneColumn keeps a list with a few stray separators from passing for titles above a small table.
func (s *sample) orOneColumn() *sample {
	if s.fields > 1 && !s.isMostlyRows() && len(s.records[0].cells) == 1 && !slices.ContainsFunc(s.records, s.isHeader) {
		s.setFields(1)
	}
	return s
}

// columnAt returns the cell that an offset lies in, for a fault that comes before the dialect is known.
func columnAt(text string, offset int, opts Options) int {
	d := newDialect(',', opts)
	if s, f := chooseSeparator(text, 0, opts); f == nil {
		d = s.dialect
	}
	start := strings.LastIndexAny(text[:offset], "\r\n") + 1
	bounds, _, _, f := d.scan(text[:offset], start, start, nil)
	if f != nil {
		return f.column
	}
	return len(bounds) - 1
}
