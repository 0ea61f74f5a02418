package recording

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"
)

// A Recording is a file that has been read. All its indices are in range.
type Recording struct {
	Header
	Limits      *Limits
	Sources     []Source
	Programs    []Run
	Regions     []RegionRuns
	Collectives []CollectiveRuns
	Spans       []Span // by their starts

	SpansOmitted, ProgramsOmitted, RegionsOmitted int
	Bytes, WholeBytes                             int // the first is less if the file has been cut short
}

// A Run is a program, and what its calls have done.
type Run struct {
	Program
	Total Row
	Rows  []Row // of the steps
}

// A Row is the counters of a program or a step.
type Row struct {
	Counts  []float64 // by Counter
	Busy    []float64 // by worker
	Repeats []float64 // by term
}

// RegionRuns are those of one name.
type RegionRuns struct {
	Name string
	Runs int
	Time time.Duration
}

// Read reads as much of a recording as there is.
func Read(in io.Reader) (*Recording, error) {
	start, err := io.ReadAll(io.LimitReader(in, magicBytes))
	if err = cmp.Or(err, checkMagic(start)); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(in, MaxBytes+1))
	if err != nil {
		return nil, err
	} else if len(data) > MaxBytes {
		return nil, fmt.Errorf("it has more than %d MiB, which no recording does", MaxBytes>>20)
	}
	r := &reader{Recording: &Recording{Bytes: magicBytes + len(data)}, unzipped: maxUnzipped}
	for len(data) > 0 && (r.WholeBytes == 0 || r.Bytes-len(data) < r.WholeBytes) {
		at := r.Bytes - len(data)
		if data, err = r.section(data); err != nil {
			return nil, fmt.Errorf("it is damaged in the section at byte %d: %w", at, err)
		}
	}
	if r.WholeBytes == 0 {
		return nil, fmt.Errorf("it is truncated after %d bytes, before anything of use", r.Bytes)
	} else if r.Bytes-len(data) > r.WholeBytes {
		return nil, fmt.Errorf("it is damaged: its header says that it ends at byte %d, inside a section", r.WholeBytes)
	}
	r.Spans = slices.DeleteFunc(r.Spans, func(s Span) bool { return !r.knows(s) })
	slices.SortStableFunc(r.Spans, func(a, b Span) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End)) })
	r.SpansOmitted = max(r.SpansOmitted-len(r.Spans), 0)
	return r.Recording, nil
}

func checkMagic(start []byte) error {
	line, rest, _ := bytes.Cut(start, []byte("\n"))
	number, ours := bytes.CutPrefix(line, []byte(magic))
	version, err := strconv.Atoi(string(bytes.TrimSpace(number)))
	switch {
	case len(start) == 0:
		return errors.New("it is empty")
	case len(start) < magicBytes && (ours || bytes.HasPrefix([]byte(magic), start)):
		return fmt.Errorf("it is truncated after %d bytes, before anything of use", len(start))
	case !ours || err != nil || version < 1:
		return errors.New("it is not a recording; KILN_PROFILE=FILE makes one")
	case version > Version:
		return fmt.Errorf("it has version %d of the format, and this Kiln reads up to version %d; use a newer Kiln", version, Version)
	case bytes.HasSuffix(number, []byte("\r")) || len(bytes.Trim(rest, "\x00")) > 0:
		return errors.New("it has been copied as text, which damages it; copy it again as binary")
	}
	return nil
}

type reader struct {
	*Recording
	unzipped int64 // bytes that are still allowed
}

// section reads the first in data, and returns the rest.
func (r *reader) section(data []byte) (rest []byte, err error) {
	words := func(data []byte, n uint64) []uint64 {
		w := make([]uint64, min(n, uint64(len(data)/8)))
		for i := range w {
			w[i] = binary.LittleEndian.Uint64(data[8*i:])
		}
		return w
	}
	truncated := r.WholeBytes == 0 || r.Bytes < r.WholeBytes
	head := append(words(data, 3), MaxBytes, MaxBytes, MaxBytes)
	kind, zipped, count := sectionKind(head[0]), min(head[1], MaxBytes), min(head[2], MaxBytes)
	first := 24 + (zipped+7)&^7
	if end := first + 8*count; end <= uint64(len(data)) {
		rest = data[end:]
	} else if !truncated {
		return nil, errors.New("it goes past the end of the file")
	} else if kind != spansSection || first > uint64(len(data)) {
		return nil, nil
	}
	description, counters := data[24:][:zipped], words(data[first:], count)
	if (kind == headerSection) != (r.WholeBytes == 0) {
		return nil, errors.New("there must be one header, at the start")
	}
	if kind == spansSection {
		for span := range slices.Chunk(counters[:len(counters)/spanWords*spanWords], spanWords) {
			r.Spans = append(r.Spans, spanOf(span))
		}
		return rest, nil
	}
	counts := make([]float64, len(counters))
	for i, word := range counters {
		if counts[i] = math.Float64frombits(word); !plausible(counts[i]) {
			return nil, fmt.Errorf("a counter is %v", counts[i])
		}
	}
	return rest, r.described(kind, description, counts)
}

// plausible leaves room to multiply.
func plausible(x float64) bool { return 0 <= x && x <= 1e100 }

func whole(x float64) int { return int(min(x, math.MaxInt/2)) }

func (r *reader) described(kind sectionKind, description []byte, counts []float64) error {
	decode := func(v any, counters func() int) error {
		unzip, err := gzip.NewReader(bytes.NewReader(description))
		if err != nil {
			return err
		}
		text, err := io.ReadAll(io.LimitReader(unzip, min(r.unzipped, maxRatio*int64(len(description)))))
		r.unzipped -= int64(len(text))
		if err = cmp.Or(err, json.Unmarshal(text, v)); err == nil && len(counts) != counters() {
			return fmt.Errorf("it has %d counters, which does not fit its description", len(counts))
		}
		return err
	}
	exactly := func(n int) func() int { return func() int { return n } }
	switch kind {
	case headerSection:
		if err := decode(&r.Header, exactly(headerCounters)); err != nil {
			return err
		}
		if _, err := r.Started.MarshalJSON(); err != nil {
			return err
		}
		r.WholeBytes, r.SpansOmitted = max(whole(counts[fileBytes]), 1), whole(counts[spansSeen])
		r.ProgramsOmitted, r.RegionsOmitted = whole(counts[programsOmitted]), whole(counts[regionsOmitted])
	case sourceSection:
		r.Sources = append(r.Sources, Source{})
		return decode(&r.Sources[len(r.Sources)-1], exactly(0))
	case limitsSection:
		r.Limits = new(Limits)
		return decode(r.Limits, exactly(0))
	case regionSection:
		var name string
		if err := decode(&name, exactly(2)); err != nil {
			return err
		}
		r.Regions = append(r.Regions, RegionRuns{name, whole(counts[0]), time.Duration(min(counts[1], 1<<62))})
	case collectiveSection:
		var c Collective
		if err := decode(&c, exactly(collectiveCounters)); err != nil {
			return err
		} else if !within(c.Ranks, c.Rank) || !within(len(r.Programs)+1, c.Program+1) {
			return errors.New("a collective step refers to what it does not have")
		}
		r.Collectives = append(r.Collectives, c.runs(counts))
	case programSection:
		var run Run
		if err := decode(&run.Program, func() int { return run.rows()[len(run.Steps)+1] }); err != nil {
			return err
		} else if !run.consistent() {
			return errors.New("a program refers to what it does not have")
		}
		run.Total, counts = run.row(counts, 0)
		run.Rows = make([]Row, len(run.Steps))
		for i, step := range run.Steps {
			run.Rows[i], counts = run.row(counts, step.Terms)
		}
		r.Programs = append(r.Programs, run)
	default:
		return fmt.Errorf("its kind is %d", kind)
	}
	return nil
}

func (p *Program) row(counts []float64, terms int) (Row, []float64) {
	return Row{counts[:counters], counts[counters:][:p.Threads], counts[p.rowLength(0):][:terms]}, counts[p.rowLength(terms):]
}

func within(limit int, indices ...int) bool {
	return !slices.ContainsFunc(indices, func(i int) bool { return i < 0 || i >= limit })
}

func all[T any](xs []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(xs, func(x T) bool { return !ok(x) })
}

func (p *Program) consistent() bool {
	known := func(at ...int) bool { return within(len(p.Positions), at...) }
	for id, s := range p.Steps {
		if !within(id+1, s.Parent+1) || !within(len(p.Steps), s.Needs...) || !within(MaxBytes, s.Terms, s.Wave) || !within(2, s.Graph) ||
			!all(s.Charges, func(c Charge) bool {
				return within(len(p.Stacks), c.Stack) && within(s.Terms, c.Term) && plausible(c.Cost)
			}) ||
			!all(s.Loops, func(l Loop) bool { return known(l.At...) && within(len(s.Loops), l.Depth) }) ||
			!all(s.Notes, func(n Note) bool { return known(n.At...) }) {
			return false
		}
	}
	return known(p.At) && all(p.Phases, func(f Phase) bool { return 0 <= f.Start && f.Start <= f.End }) && within(1<<16, p.Threads-1) &&
		all(p.Stacks, func(s Stack) bool {
			return len(s.Frames) > 0 && all(s.Frames, func(f Frame) bool { return known(f.At) })
		}) &&
		all(slices.Concat(p.IR, p.Code), func(l Line) bool { return known(l.At...) && within(len(p.Steps)+1, l.Step+1) })
}

// knows reports whether a slot holds a span of something that has been read.
func (r *Recording) knows(s Span) bool {
	switch {
	case s.Kind == 0 || s.Kind >= spanKinds || s.Start < 0 || s.End < s.Start:
		return false
	case s.Kind == Region:
		return within(len(r.Regions), s.Index)
	case s.Kind == Await || s.Kind == Communicate:
		return within(len(r.Collectives), s.Index)
	}
	return s.Program < len(r.Programs) && s.Index < len(r.Programs[s.Program].Steps)
}
