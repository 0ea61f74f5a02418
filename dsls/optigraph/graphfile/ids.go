package graphfile

import (
	"cmp"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
)

// A list is one of the roles that an id has in a file.
type list int

const (
	sources list = iota
	targets
	listed // nodes that exist whether or not they have an edge
	lists
)

// A roster collects ids. It holds integers until it meets an id that an integer would not give
// back letter for letter. From then on it holds codes, which index its names.
type roster struct {
	kind    IDKind
	decimal byte // the mark in an integer such as 7.0
	ids     [lists][]int64
	codes   map[string]int64
	names   []string
	origins []place // where each name was first added; unknown for those that were integers
}

func (r *roster) isText() bool { return r.codes != nil }

// add appends an id to a list. Its error continues a sentence about the id.
func (r *roster) add(l list, id string, at func() place) error {
	if r.kind != TextIDs && !r.isText() {
		n, ok := plainInteger(id)
		if !ok && r.kind == IntegerIDs {
			if n, ok = r.wholeNumber(id); !ok {
				return errors.New("is not an integer of 64 bits")
			}
		}
		if ok {
			r.ids[l] = append(r.ids[l], n)
			return nil
		}
	}
	r.turnToText()
	code, known := r.codes[id]
	switch {
	case known:
	case strings.TrimSpace(id) == "":
		return errors.New("is empty, but must be the id of a node")
	case !utf8.ValidString(id):
		return errors.New("is not UTF-8; set the encoding option")
	default:
		code = r.enter(strings.Clone(id), at())
	}
	r.ids[l] = append(r.ids[l], code)
	return nil
}

func (r *roster) enter(name string, origin place) int64 {
	code := int64(len(r.names))
	r.codes[name], r.names, r.origins = code, append(r.names, name), append(r.origins, origin)
	return code
}

func (r *roster) turnToText() {
	if r.isText() {
		return
	}
	r.codes = map[string]int64{}
	codes := map[int64]int64{}
	for _, ids := range r.ids {
		for i, n := range ids {
			code, known := codes[n]
			if !known {
				code = r.enter(strconv.FormatInt(n, 10), place{})
				codes[n] = code
			}
			ids[i] = code
		}
	}
}

// spell returns the id that an element of a list stands for.
func (r *roster) spell(id int64) string {
	if r.isText() {
		return r.names[id]
	}
	return strconv.FormatInt(id, 10)
}

// plainInteger accepts only what strconv.FormatInt writes.
func plainInteger(id string) (n int64, ok bool) {
	const safeDigits = 18
	if id == "" || id[0] == '0' {
		return 0, id == "0"
	}
	if len(id) > safeDigits || id[0] == '-' {
		n, err := strconv.ParseInt(id, 10, 64)
		return n, err == nil && strconv.FormatInt(n, 10) == id
	}
	for i := range len(id) {
		digit := id[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = 10*n + int64(digit)
	}
	return n, true
}

// wholeNumber accepts any exact spelling of an integer, such as 007, 7.0 or 1e+05.
func (r *roster) wholeNumber(id string) (int64, bool) {
	const longest = 64 // so that 256 bits round off no fraction
	if len(id) > longest {
		return 0, false
	}
	plain, ok := delimited.AppendNumber(make([]byte, 0, longest), id, cmp.Or(r.decimal, '.'))
	if !ok {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(plain), 10, 64); err == nil {
		return n, true
	}
	x, _, err := big.ParseFloat(string(plain), 10, 256, big.ToNearestEven)
	if err != nil || !x.IsInt() {
		return 0, false
	}
	n, accuracy := x.Int64()
	return n, accuracy == big.Exact
}

// sortNames makes the codes ascend with the names. No id may be added afterwards.
func (r *roster) sortNames() {
	slices.Sort(r.names)
	ranks := make([]int32, len(r.names))
	for rank, name := range r.names {
		ranks[r.codes[name]] = int32(rank)
	}
	for _, codes := range r.ids {
		for i, code := range codes {
			codes[i] = int64(ranks[code])
		}
	}
}

// spellAll returns the lists as texts.
func (r *roster) spellAll() (texts [lists][]string) {
	for l, codes := range r.ids {
		texts[l] = make([]string, len(codes))
		for i, code := range codes {
			texts[l][i] = r.names[code]
		}
	}
	return texts
}
