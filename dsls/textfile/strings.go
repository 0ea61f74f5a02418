package textfile

import (
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// nullMark is a null in any column, unless it is quoted. Databases write it so.
const nullMark = `\N`

func isNullString(c delimited.Cell) bool { return !c.Quoted && (c.Text == "" || c.Text == nullMark) }

func convertStrings(cells []delimited.Cell) table.Data {
	if d, ok := convertCategories(cells); ok {
		return d
	}
	d := table.Data{Type: table.Type{Kind: table.StringKind}}
	size := 0
	for _, c := range cells {
		size += len(c.Text)
	}
	var text strings.Builder
	text.Grow(size)
	offsets := make([]int32, len(cells)+1) // the limits on rows keep a part below 2 GiB
	for i, c := range cells {
		if isNullString(c) {
			setNull(&d, i, len(cells))
		} else {
			text.WriteString(c.Text)
		}
		offsets[i+1] = int32(text.Len())
	}
	d.Texts = table.Texts{Bytes: text.String(), Offsets: offsets}
	return d
}

// convertCategories gives codes to cells that have few different texts, which saves copying and
// hashing each in full.
func convertCategories(cells []delimited.Cell) (_ table.Data, ok bool) {
	const mostCategories = 64
	var (
		texts  = make([]string, 0, mostCategories)
		recent [256]int8 // the code last seen with each glance
		codes  = make([]int8, len(cells))
		d      = table.Data{Type: table.Type{Kind: table.StringKind}, Values: codes}
	)
	for i, c := range cells {
		if isNullString(c) {
			setNull(&d, i, len(cells))
			continue
		}
		guess := &recent[glance(c.Text)]
		if int(*guess) >= len(texts) || texts[*guess] != c.Text {
			code := slices.Index(texts, c.Text)
			if code < 0 {
				if code, texts = len(texts), append(texts, c.Text); code == mostCategories {
					return table.Data{}, false
				}
			}
			*guess = int8(code)
		}
		codes[i] = *guess
	}
	d.Texts = table.NewTexts(texts)
	return d, true
}

// glance is a hash that tells most short texts apart.
func glance(s string) byte {
	if s == "" {
		return 0
	}
	return s[0] + 11*s[len(s)/2] + 37*s[len(s)-1] + 101*byte(len(s))
}
