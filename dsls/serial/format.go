package serial

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

// A message is the magic, the version, the length of the description and that text, the number of
// rows in each table, and the tables.
const (
	magic   = "KSER"
	version = 1

	versionAt     = len(magic)
	lengthAt      = versionAt + 4
	descriptionAt = lengthAt + lengthBytes

	lengthBytes = 4
	countBytes  = 8
)

var le = binary.LittleEndian

func prefixOf(description string) []byte {
	return append(le.AppendUint32(le.AppendUint32([]byte(magic), version), uint32(len(description))), description...)
}

func (s *schema) headerSize() int { return len(s.prefix) + countBytes*len(s.tables) }

func (s *schema) tablesSize(counts []int) (size int) {
	for k, row := range s.tables {
		size += counts[k] * row.width
	}
	return size
}

func (s *schema) appendHeader(dst []byte, counts []int) []byte {
	dst = append(dst, s.prefix...)
	for _, n := range counts {
		dst = le.AppendUint64(dst, uint64(n))
	}
	return dst
}

// parse finds the tables, which then are known to fill the data exactly.
func (s *schema) parse(data []byte) (*message, error) {
	if !bytes.HasPrefix(data, s.prefix) {
		return nil, s.badPrefix(data)
	}
	at := s.headerSize()
	if len(data) < at {
		return nil, truncated(data, "the numbers of rows")
	}
	m := &message{data: data, sections: make([]section, len(s.tables))}
	for k, row := range s.tables {
		countAt := len(s.prefix) + countBytes*k
		switch count := le.Uint64(data[countAt:]); {
		case row.width > 0 && count > uint64((len(data)-at)/row.width):
			return nil, truncated(data, fmt.Sprintf("row %d of the %d of %s", (len(data)-at)/row.width, count, row.path))
		case count > math.MaxInt:
			return nil, damaged(countAt, "%s cannot have %d rows", row.path, count)
		default:
			m.sections[k] = section{row: row, start: at, rows: rows{count: int(count)}}
			at += int(count) * row.width
		}
	}
	if at < len(data) {
		return nil, damaged(at, "the message ends, but %d more bytes follow", len(data)-at)
	}
	return m, nil
}

func (s *schema) badPrefix(data []byte) error {
	switch {
	case !bytes.HasPrefix([]byte(magic), data[:min(len(data), len(magic))]):
		return damaged(0, "a message begins with %q, not %q", magic, data[:min(len(data), len(magic))])
	case len(data) >= lengthAt && le.Uint32(data[versionAt:]) != version:
		return fmt.Errorf("%w: the data has version %d, and this program reads %d", ErrVersion, le.Uint32(data[versionAt:]), version)
	case len(data) < descriptionAt:
		return truncated(data, "the header")
	}
	length := int(le.Uint32(data[lengthAt:]))
	if len(data)-descriptionAt < length {
		return truncated(data, "the description of the type")
	}
	stored, own := data[descriptionAt:][:length], s.prefix[descriptionAt:]
	differ := 0
	for differ < min(len(stored), len(own)) && stored[differ] == own[differ] {
		differ++
	}
	return fmt.Errorf("%w: it has %q where %v has %q", ErrType, excerpt(stored, differ), s.root.elem.original, excerpt(own, differ))
}

// excerpt returns the text around an offset.
func excerpt(text []byte, at int) string {
	const reach = 40
	lo, hi := max(at-reach, 0), min(at+reach, len(text))
	part := string(text[lo:hi])
	if lo > 0 {
		part = "…" + part
	}
	if hi < len(text) {
		part += "…"
	}
	return part
}

func truncated(data []byte, within string) error {
	return fmt.Errorf("%w: %w after %d bytes, in %s", ErrDamaged, io.ErrUnexpectedEOF, len(data), within)
}

func damaged(at int, format string, args ...any) error {
	return fmt.Errorf("%w at byte %d: %s", ErrDamaged, at, fmt.Sprintf(format, args...))
}
