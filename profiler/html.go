package profiler

import (
	"embed"
	"io"
	"strings"

	"github.com/kiln-dsl/kiln/internal/page"
	"github.com/kiln-dsl/kiln/internal/recording"
)

//go:embed page/*.js page/*.css
var assets embed.FS

// pageData is the analysis, and what only the page shows.
type pageData struct {
	*analysis
	IR           [][]listed  `json:"ir"` // by program
	Code         [][]listed  `json:"code"`
	Tracks       []pageTrack `json:"tracks"`
	SpansOmitted int         `json:"spansOmitted"`
	Comparison   *comparison `json:"comparison"`
}

// These are many, so they are arrays rather than objects.
type (
	listed   [3]any // the text, the kernel or -1, and the lines of source
	pageSpan [6]any // the fields of a span
)

type pageTrack struct {
	Name  string     `json:"name"`
	Spans []pageSpan `json:"spans"`
}

// WriteHTML writes one page that has everything, the source included, and needs no network.
func (p *Profile) WriteHTML(w io.Writer) error {
	a := p.analyse()
	tracks, omitted := a.timeline()
	data := pageData{analysis: a, SpansOmitted: omitted, Comparison: p.compare(a)}
	for _, prog := range data.Programs {
		data.IR, data.Code = append(data.IR, prog.listing(prog.run.IR)), append(data.Code, prog.listing(prog.run.Code))
	}
	for _, t := range tracks {
		spans := make([]pageSpan, len(t.spans))
		for i, s := range t.spans {
			spans[i] = pageSpan{s.kind, s.subject, s.label, s.start, s.end, s.bytes}
		}
		data.Tracks = append(data.Tracks, pageTrack{t.name, spans})
	}
	var summary strings.Builder
	if err := a.writeTable(&summary, data.Comparison); err != nil {
		return err
	}
	return page.Page{Title: "Kiln profile of " + a.title(), Assets: assets, Data: data, Plain: summary.String()}.Write(w)
}

func (p *program) listing(lines []recording.Line) []listed {
	all := make([]listed, len(lines))
	for i, l := range lines {
		if all[i] = (listed{l.Text, -1, p.linesAt(l.At)}); l.Step >= 0 {
			all[i][1] = p.First + l.Step
		}
	}
	return all
}
