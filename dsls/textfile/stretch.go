package textfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
	"github.com/kiln-dsl/kiln/dsls/internal/fileset"
	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

// A stretch is the rows of a file that fall to this rank.
type stretch struct {
	*File
	fileset.Span

	// If other ranks have bytes of the file:
	format    format
	divisible bool
	divider   *delimited.Divider // of delimited text
	from      delimited.Cut
	last      bool
}

// A trace is what the ranks after one must know of its bytes of a file.
type trace struct {
	file      int
	delimited delimited.Trace
	lines     int // of JSON
}

// A start is where a rank's rows of a file begin.
type start struct {
	file int
	cut  delimited.Cut
}

// divide moves the ends of this rank's share of the bytes to the ends of rows. A file that can be read
// only from its start goes to the rank that has its middle.
func divide(ctx context.Context, w *kiln.World, paths []string, opts Options) ([]*stretch, error) {
	sizes, err := fileset.Sizes(ctx, w, paths, opts)
	if err != nil {
		return nil, err
	}
	if slices.Max(sizes) == 0 {
		return nil, &csv.Error{File: paths[0], Err: errors.New("there is no table: every file is empty")}
	}
	spans := fileset.Deal(w, sizes)
	stretches := make([]*stretch, len(spans))
	var mine []trace
	for i, span := range spans {
		f, err := newFile(ctx, paths[span.File], opts, false)
		if err != nil {
			return nil, err
		}
		if stretches[i] = (&stretch{File: f, Span: span}); !span.IsWhole() {
			t, err := using(stretches[i], func(file *io.SectionReader) (trace, error) { return stretches[i].trace(ctx, file) })
			if err != nil {
				return nil, err
			}
			mine = append(mine, t)
		}
	}
	traces, err := kiln.AllGather(ctx, w, mine)
	if err != nil {
		return nil, err
	}
	own := start{file: -1}
	if len(spans) > 0 && spans[0].Lo > 0 {
		s := stretches[0]
		own.file = s.Span.File
		if own.cut, err = using(s, func(file *io.SectionReader) (delimited.Cut, error) { return s.cut(ctx, file, traces[:w.Rank()]) }); err != nil {
			return nil, err
		}
	}
	starts, err := kiln.AllGather(ctx, w, own)
	var kept []*stretch
	for _, s := range stretches {
		if err == nil && s.narrow(starts, w.Rank()) {
			kept = append(kept, s)
		}
	}
	return kept, err
}

// using opens the file of a stretch for one call.
func using[T any](s *stretch, use func(*io.SectionReader) (T, error)) (result T, _ error) {
	file, err := os.Open(s.input.path)
	if err != nil {
		return result, err
	}
	result, err = use(io.NewSectionReader(file, 0, s.Size))
	if _, placed := errors.AsType[*csv.Error](err); err != nil && !placed {
		err = s.errorOf(err)
	}
	return result, errors.Join(err, file.Close())
}

// trace also settles the format, and whether the file can be divided.
func (s *stretch) trace(ctx context.Context, file *io.SectionReader) (t trace, err error) {
	t.file = s.Span.File
	head := bufio.NewReader(io.NewSectionReader(file, 0, s.Size))
	magic, _ := head.Peek(2) // an error comes again with the next read
	if mark := string(magic); plaintext.IsCompressed(magic) || mark == "\xff\xfe" || mark == "\xfe\xff" {
		return t, nil
	}
	if s.format = s.formatOf(head); s.format.isJSON {
		s.divisible = true
		t.lines, err = countLines(ctx, io.NewSectionReader(file, s.Lo, s.Hi-s.Lo))
		return t, err
	}
	s.divider, err = delimited.NewDivider(ctx, s.input.name, file, s.format.csv)
	if s.divisible = err == nil; s.divisible && s.Hi < s.Size {
		t.delimited, err = s.divider.Trace(ctx, file, s.Lo, s.Hi)
	} else if errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return t, err
}

func countLines(ctx context.Context, r io.Reader) (lines int, _ error) {
	buffer := make([]byte, chunkSize)
	for ctx.Err() == nil {
		n, err := r.Read(buffer)
		if lines += bytes.Count(buffer[:n], []byte("\n")); errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return 0, err
		}
	}
	return 0, ctx.Err()
}

// cut returns the start of a row soon after the bytes that the lower ranks have traced.
func (s *stretch) cut(ctx context.Context, file *io.SectionReader, lower [][]trace) (delimited.Cut, error) {
	var before []delimited.Trace
	lines := 0
	for _, traces := range lower {
		for _, t := range traces {
			if t.file == s.Span.File {
				before, lines = append(before, t.delimited), lines+t.lines
			}
		}
	}
	switch {
	case !s.divisible && s.Lo <= s.Size/2:
		return delimited.Cut{}, nil
	case !s.divisible:
		return delimited.Cut{Offset: s.Size}, nil
	case !s.format.isJSON:
		return s.divider.Cut(ctx, file, before)
	}
	cut := delimited.Cut{Offset: s.Lo, Lines: lines + 1}
	for rest := bufio.NewReader(io.NewSectionReader(file, s.Lo, s.Size-s.Lo)); ctx.Err() == nil; {
		line, err := rest.ReadSlice('\n')
		if cut.Offset += int64(len(line)); err == nil || errors.Is(err, io.EOF) {
			return cut, nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return cut, err
		}
	}
	return cut, ctx.Err()
}

// narrow has the file read from this rank's start to the next, and reports whether any bytes are left.
func (s *stretch) narrow(starts []start, rank int) bool {
	end := s.Size
	for r, other := range starts {
		if other.file != s.Span.File {
			continue
		}
		if r > rank {
			end = other.cut.Offset
			break
		}
		if other.cut.Offset > s.from.Offset {
			s.from = other.cut
		}
	}
	if s.last = end == s.Size; s.from.Offset > 0 || !s.last {
		s.input.lo, s.input.hi, s.stretch = s.from.Offset, end, s
	}
	return s.from.Offset < end
}

// partsOf splits the bytes of the stretch.
func (s *stretch) partsOf(ctx context.Context, r io.Reader) iter.Seq2[part, error] {
	switch {
	case !s.format.isJSON:
		return delimitedParts(s.divider.Parts(ctx, r, s.from, s.last), s.format)
	case s.from.Offset == 0:
		r = asUTF8(r)
	}
	return jsonParts(s.input.name, r, s.keys, s.from.Lines)
}
