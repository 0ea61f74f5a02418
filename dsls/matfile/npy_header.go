package matfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// The header is parsed here because npyio lacks version 3, allocates whatever length a header
// claims, and panics on damaged ones.

const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 16
)

type npyHeader struct {
	dtype       dtype
	rows, cols  int
	columnMajor bool
}

// place returns the row and column of the file's value at an index.
func (h npyHeader) place(index int) (row, col int) {
	if h.columnMajor {
		return index % h.rows, index / h.rows
	}
	return index / h.cols, index % h.cols
}

func readNPYHeader(r io.Reader) (npyHeader, error) {
	read := func(p []byte) error {
		_, err := io.ReadFull(r, p)
		if isEnd(err) {
			return errors.New("the file ends inside its header")
		}
		return err
	}
	var start [len(npyMagic) + 2]byte
	err := read(start[:])
	if err != nil {
		return npyHeader{}, err
	}
	var length [4]byte
	switch major, minor := start[6], start[7]; {
	case major == 1 && minor == 0:
		err = read(length[:2])
	case (major == 2 || major == 3) && minor == 0:
		err = read(length[:])
	default:
		err = fmt.Errorf("the .npy version is %d.%d; want 1.0, 2.0 or 3.0", major, minor)
	}
	if err != nil {
		return npyHeader{}, err
	}
	n := binary.LittleEndian.Uint32(length[:])
	if n > maxNPYHeader {
		return npyHeader{}, fmt.Errorf("the header claims %d bytes, past the limit of %d", n, maxNPYHeader)
	}
	text := make([]byte, n)
	if err := read(text); err != nil {
		return npyHeader{}, err
	}
	return parseNPYHeader(string(text))
}

// The header is a Python dictionary with three keys, in any order.
var (
	descrEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^()]*)\)`)
)

func parseNPYHeader(text string) (h npyHeader, err error) {
	descr, order, shape := descrEntry.FindStringSubmatch(text), orderEntry.FindStringSubmatch(text), shapeEntry.FindStringSubmatch(text)
	// A header whose length is too short would shift every value.
	if descr == nil || order == nil || shape == nil || !strings.HasSuffix(text, "\n") {
		return h, fmt.Errorf("the header is damaged: %.100q", strings.TrimSpace(text))
	}
	if h.dtype, err = parseDtype(descr[1]); err != nil {
		return h, err
	}
	sizes := strings.Fields(strings.ReplaceAll(shape[1], ",", " "))
	if len(sizes) > 2 {
		return h, fmt.Errorf("the shape (%s) has %d dimensions, and a matrix has at most 2; reshape the array", shape[1], len(sizes))
	}
	dims := [2]int{1, 1}
	for i, size := range sizes {
		if dims[i], err = strconv.Atoi(strings.TrimSuffix(size, "L")); err != nil { // Python 2 wrote 3L
			return h, fmt.Errorf("the shape (%.100s) is damaged, or past the limit of %d values", shape[1], maxValues)
		}
	}
	h.rows, h.cols, h.columnMajor = dims[0], dims[1], order[1] == "True"
	return h, nil
}

// formatNPYHeader returns a header of version 1, padded as NumPy does so that the values are aligned.
func formatNPYHeader(rows, cols int) []byte {
	const prefix, alignment = len(npyMagic) + 4, 64
	text := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", rows, cols)
	text += strings.Repeat(" ", alignment-1-(prefix+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(text))), text...)
}
