package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// version changes when a reader of the old format would misread the new.
const version = 1

const (
	magic            = "kiln checkpoint "
	maxManifestBytes = 64 << 20 // enough for half a million ranks
)

// A manifest describes a complete checkpoint.
type manifest struct {
	Generation string `json:"generation"`
	Type       string `json:"type"`
	BigEndian  bool   `json:"bigEndian,omitempty"`
	Whole      bool   `json:"whole,omitempty"`
	Parts      []part `json:"parts"` // by rank, or one for all if it is whole
}

// A part is the encoding of one rank's value.
type part struct {
	Bytes  int    `json:"bytes"`
	SHA256 string `json:"sha256"`
}

var bigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

func (m *manifest) text() ([]byte, error) {
	body, err := json.Marshal(m)
	return seal(fmt.Appendf(nil, "%s%d\n%s\n", magic, version, body)), err
}

// seal adds the last line to the others.
func seal(lines []byte) []byte { return fmt.Appendf(slices.Clip(lines), "%x\n", sha256.Sum256(lines)) }

// errDamaged is for a manifest of Kiln's that is of no use to anyone, so that it may be replaced.
var errDamaged = errors.New("its file " + manifestName + " is damaged or truncated")

func parseManifest(text []byte) (*manifest, error) {
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	number, ours := bytes.CutPrefix(first, []byte(magic))
	if !ours && !bytes.HasPrefix([]byte(magic), text) {
		return nil, errors.New("its file " + manifestName + " is not one that Kiln wrote")
	}
	if v, _ := strconv.Atoi(string(number)); v > version {
		return nil, fmt.Errorf("it has version %d of the format, and this Kiln knows up to version %d; use a newer Kiln", v, version)
	}
	body, _, whole := bytes.Cut(rest, []byte("\n"))
	m := new(manifest)
	if !whole || !bytes.Equal(text, seal(text[:len(first)+len(body)+2])) || json.Unmarshal(body, m) != nil ||
		generationOf(partName(m.Generation, 0)) == "" || len(m.Parts) == 0 {
		return nil, errDamaged
	}
	return m, nil
}

// fits reports why a job of so many ranks cannot load the checkpoint as a type.
func (m *manifest) fits(t reflect.Type, ranks int) error {
	switch {
	case m.Type != shapeOf(t):
		return fmt.Errorf("it holds a %s, but a %v is a %s", m.Type, t, shapeOf(t))
	case m.BigEndian != bigEndian:
		return errors.New("it was saved on a machine of the other byte order")
	case !m.Whole && len(m.Parts) != ranks:
		return fmt.Errorf("it holds the parts of %d ranks, and this job has %d; start it on %[1]d", len(m.Parts), ranks)
	}
	return nil
}

// shapeOf spells a type out. It leaves out the names of types, which are free to change, but not those of fields.
func shapeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Int:
		return fmt.Sprint("int", t.Bits())
	case reflect.Uint, reflect.Uintptr:
		return fmt.Sprint("uint", t.Bits())
	case reflect.Slice:
		return "[]" + shapeOf(t.Elem())
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), shapeOf(t.Elem()))
	case reflect.Struct:
		var fields []string
		for f := range t.Fields() {
			if f.Name != "_" {
				fields = append(fields, f.Name+" "+shapeOf(f.Type))
			}
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	}
	return t.Kind().String()
}
