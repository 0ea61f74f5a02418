package ranks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/ir"
)

// An Error is the failure of one rank, as all ranks report it.
type Error struct {
	Rank int   // the lowest that failed
	Err  error // on other ranks a copy, which has the text, the trap and the well-known errors that it wraps
}

// Error returns the rank and its message.
func (e *Error) Error() string {
	return fmt.Sprintf("kiln: rank %d: %s", e.Rank, strings.TrimPrefix(e.Err.Error(), "kiln: "))
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// ErrOutOfStep means that the ranks are not running the same program.
var ErrOutOfStep = errors.New("the ranks are out of step")

// Known lists the errors that are still found by [errors.Is] on other ranks. Only package kiln adds to it.
var Known = []error{context.Canceled, context.DeadlineExceeded, fs.ErrNotExist, fs.ErrPermission, ErrClosed, ErrOutOfStep}

// A report is what a rank says when the headers have not matched.
type report struct {
	At      string
	Tag     uint64
	Failure *copied
}

// copied is an error that has crossed to another rank.
type copied struct {
	Text  []byte // which need not be UTF-8
	Trap  *ir.Trap
	Known []int
}

func (c *copied) Error() string { return string(c.Text) }

func (c *copied) Unwrap() (all []error) {
	if c.Trap != nil {
		all = append(all, c.Trap)
	}
	for _, i := range c.Known {
		if i < len(Known) {
			all = append(all, Known[i])
		}
	}
	return all
}

func copyOf(err error) *copied {
	c := &copied{Text: []byte(err.Error())}
	errors.As(err, &c.Trap)
	for i, known := range Known {
		if errors.Is(err, known) {
			c.Known = append(c.Known, i)
		}
	}
	return c
}

// agree settles the error of the session: that of the lowest rank which has failed of itself.
func (c *Channel) agree() error {
	mine, cause := report{At: c.place(), Tag: c.tag()}, c.cause.Load()
	if cause != nil {
		mine.Failure = copyOf(*cause)
	}
	reports, err := c.gatherReports(mine)
	if err != nil {
		return c.broken(err)
	}
	failed := slices.IndexFunc(reports, func(r report) bool { return r.Failure != nil })
	switch {
	case failed == c.Rank():
		c.err = &Error{failed, *cause}
	case failed >= 0:
		c.err = &Error{failed, reports[failed].Failure}
	default:
		other := max(0, slices.IndexFunc(reports, func(r report) bool { return r.Tag != reports[0].Tag }))
		c.err = &Error{other, outOfStep(reports[other].At, reports[0].At)}
	}
	c.stop(stopped{c.session})
	return c.err
}

func outOfStep(other, first string) error {
	if other == first {
		return fmt.Errorf("%w: it and rank 0 hold different programs, at %s", ErrOutOfStep, first)
	}
	return fmt.Errorf("%w: it is at %s, but rank 0 is at %s", ErrOutOfStep, other, first)
}

func (c *Channel) place() string {
	place := c.event.Kind
	if c.event.Pos != (ir.Pos{}) {
		place += fmt.Sprintf(" for %v", c.event.Pos)
	}
	if within := c.event.Within; within != "" && !strings.HasSuffix(place, within) {
		place += " in " + within
	}
	return place
}

func (c *Channel) gatherReports(mine report) ([]report, error) {
	text, err := json.Marshal(mine)
	if err != nil {
		return nil, err
	}
	sizes := make([]int, c.Size())
	sizes[c.Rank()] = len(text)
	if err := c.allGather(bytesOf(sizes), slices.Repeat([]int{len(bytesOf(sizes[:1]))}, len(sizes))); err != nil {
		return nil, err
	}
	all, err := c.gather(text, sizes)
	reports := make([]report, len(sizes))
	for r, part := range cut(all, sizes) {
		if err == nil {
			err = json.Unmarshal(part, &reports[r])
		}
	}
	return reports, err
}
