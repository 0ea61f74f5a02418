package matfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

const maxLine = 1 << 20

// lines splits a Matrix Market file into lines of fields.
type lines struct {
	scanner *bufio.Scanner
	number  int // of the last line read
	fields  []string
	err     error // of the underlying reader
}

func newLines(r io.Reader) *lines {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLine)
	scanner.Split(plaintext.SplitLines)
	return &lines{scanner: scanner}
}

// next returns the fields of the next line that is not blank, or nil. They last until the next call.
func (in *lines) next() []string {
	for in.scanner.Scan() {
		in.number++
		in.fields = in.fields[:0]
		for field := range strings.FieldsSeq(in.scanner.Text()) {
			in.fields = append(in.fields, field)
		}
		if len(in.fields) > 0 {
			return in.fields
		}
	}
	if in.err = in.scanner.Err(); errors.Is(in.err, bufio.ErrTooLong) {
		in.number, in.err = in.number+1, fmt.Errorf("the line is longer than the limit of %d bytes", maxLine)
	}
	return nil
}

// nextData is next without comments.
func (in *lines) nextData() []string {
	for {
		if fields := in.next(); fields == nil || fields[0][0] != '%' {
			return fields
		}
	}
}

// eachEntry calls do with the remaining lines, which must be as many as the line just read promises.
func (in *lines) eachEntry(count int, want []string, do func(fields []string) error) error {
	promise := in.number
	for i := range count {
		fields := in.nextData()
		if fields == nil {
			return fmt.Errorf("the file ends after %d of the %d entries that line %d promises", i, count, promise)
		}
		if err := checkFields(fields, want); err != nil {
			return err
		}
		if err := do(fields); err != nil {
			return err
		}
	}
	if fields := in.nextData(); fields != nil {
		return fmt.Errorf("%.40q follows the %d entries that line %d promises", strings.Join(fields, " "), count, promise)
	}
	return nil
}

func checkFields(fields, want []string) error {
	switch {
	case fields == nil:
		return fmt.Errorf("the file ends; want a line with: %s", strings.Join(want, ", "))
	case len(fields) != len(want):
		return fmt.Errorf("the line is %.40q; want: %s", strings.Join(fields, " "), strings.Join(want, ", "))
	}
	return nil
}

func parseInt(field, what string, low, high int) (int, error) {
	n, err := strconv.Atoi(field)
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("the %s is %.40q; want a whole number from %d to %d", what, field, low, high)
	}
	return n, nil
}
