package graphfile

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// checkIDs refuses texts that were probably meant as integers, and notes those that were perhaps meant as one.
func (d *draft) checkIDs() error {
	d.noteLookalikes()
	if d.kind != DetectIDs || !d.isText() {
		return nil
	}
	spellings, numerals, stray, odd := map[int64]int{}, 0, -1, -1
	for code, name := range d.names {
		if n, ok := d.wholeNumber(name); ok {
			if other, known := spellings[n]; known {
				return d.origins[code].errorf("the ids %q and %q could be one node or two; set the ids option to integer or to text", d.names[other], name)
			}
			spellings[n] = code
		}
		if _, plain := plainInteger(name); !plain && odd < 0 {
			odd = code
		}
		if strings.Trim(strings.TrimPrefix(name, "-"), "0123456789") == "" {
			numerals++
		} else if stray < 0 {
			stray = code
		}
	}
	switch {
	case stray >= 0 && numerals > 1 && 2*numerals >= len(d.names):
		return d.origins[stray].errorf("the id %.40q is not a plain integer, as the others mostly are; correct it, or set the ids option", d.names[stray])
	case len(spellings) == len(d.names):
		d.note(d.origins[odd], "the ids are texts, so that %q stays as it is; the ids option can make them integers", d.names[odd])
	}
	return nil
}

// noteLookalikes finds the first ids that differ only in case or in how their characters are stored.
func (d *draft) noteLookalikes() {
	first := make(map[string]int, len(d.names))
	for code, name := range d.names {
		look := strings.ToLower(norm.NFKC.String(name))
		if other, known := first[look]; known {
			d.note(d.origins[code], "%+.40q and %+.40q look alike, but are two nodes", d.names[other], name)
			return
		}
		first[look] = code
	}
}
