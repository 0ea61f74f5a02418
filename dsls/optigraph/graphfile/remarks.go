package graphfile

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Remarks are what the comments of a file say about it.
type remarks struct {
	undirected remark // as the collections SNAP and KONECT put it
	edges      remark // SNAP's count
	tag        remark // the first comment that could be data, as "#go #rust" could
}

// A remark is a part of a comment. Its line is 0 if there is none.
type remark struct {
	text string
	line int
}

var (
	saysUndirected = regexp.MustCompile(`^(?:#\s*Undirected graph\b|%\s*sym\s)`)
	saysEdges      = regexp.MustCompile(`\bNodes:\s*\d+\s+Edges:\s*(\d{1,18})\b`)
)

func (r *remarks) hear(comment string, line int, aboveData bool) {
	if aboveData && saysUndirected.MatchString(comment) {
		r.undirected = remark{comment, line}
	}
	if aboveData && r.edges.line == 0 {
		if match := saysEdges.FindStringSubmatch(comment); match != nil {
			r.edges = remark{match[1], line}
		}
	}
	if c, _ := utf8.DecodeRuneInString(comment[1:]); r.tag.line == 0 && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
		if _, _, isHeader := namedEnds(strings.FieldsFunc(comment[1:], isSeparator)); !isHeader {
			r.tag = remark{comment, line}
		}
	}
}

// checkComments refuses a text, read to its end, in which a comment may have been data.
func (d *draft) checkComments(t *text) error {
	switch doubt := t.tag.line > 0 && d.opts.Comments == ""; {
	case doubt && d.isText():
		return t.errorf(t.tag.line, "%.40q could be a comment, or start with an id; set the comments option to %q or to %s", t.tag.text, t.markers, NoComments)
	case doubt && !t.hasData:
		d.note(t.at(t.tag.line), "every line is taken for a comment, as %.40q is", t.tag.text)
	}
	return nil
}

// heed takes in the remarks of the text that had the edges.
func (d *draft) heed(t *text) error {
	if t.undirected.line > 0 && d.opts.Direction == DetectDirection {
		d.opts.Direction = Undirected
		d.note(t.at(t.undirected.line), "the graph is read as undirected, since the comment is %.40q", t.undirected.text)
	}
	if stated, _ := strconv.Atoi(t.edges.text); stated > len(d.ids[sources]) { // 0 if there is none
		d.note(t.at(t.edges.line), "the comment counts %d edges, but there are %d; the file may be cut short", stated, len(d.ids[sources]))
	}
	return d.checkComments(t)
}
