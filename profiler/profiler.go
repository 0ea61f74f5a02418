// Package profiler turns a recording into reports that lead from a slow run to the line of source.
//
// KILN_PROFILE=FILE, or the option kiln.Profile, makes a recording. The command kiln report does
// what this package does.
//
// The time of each kernel is measured. Where several lines were fused into one kernel, their shares
// of it are estimates, and every report marks them so.
package profiler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	goruntime "runtime"
	"slices"
	"strings"
	"time"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/runtime"
)

// A Profile is a recording that has been read. It comes from [Open] or [Read].
type Profile struct {
	run      recording.Recording
	base     *Profile
	standIns map[string]string // by the path of the missing source
}

// Open reads the recording in a file.
func Open(name string) (*Profile, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	p, err := Read(f)
	if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return p, errors.Join(err, f.Close())
}

// Read reads a recording of this or any earlier version. Of one that has been cut short it reads what
// there is, and [Profile.Warnings] says so.
func Read(r io.Reader) (*Profile, error) {
	run, err := recording.Read(r)
	if err != nil {
		return nil, err
	}
	return &Profile{run: *run, standIns: map[string]string{}}, nil
}

// A Line is one of the user's, and the time of the operations that it staged.
type Line struct {
	File      string
	Line      int
	Time      time.Duration
	Estimated bool // some of the time is a share of a kernel that has other lines too
}

// Lines returns those that took any time, the slowest first.
func (p *Profile) Lines() (lines []Line) {
	a := p.analyse()
	for _, l := range a.hotLines() {
		lines = append(lines, Line{a.Files[l.File].Path, l.Line, time.Duration(l.Time), l.Estimated})
	}
	return lines
}

// Warnings says what the recording lacks. The table and the page show these too.
func (p *Profile) Warnings() []string { return p.analyse().Warnings }

// SetBase has the table and the page set p beside an earlier run.
func (p *Profile) SetBase(base *Profile) { p.base = base }

// FindSource looks in dir for the source files that the recording lacks, by ever shorter ends of their paths.
// A recording has those that could be read when it was made.
func (p *Profile) FindSource(dir fs.FS) {
	for _, f := range p.analyse().Files {
		for name, more := f.Path, f.Text == nil; more; _, name, more = strings.Cut(name, "/") {
			if info, err := fs.Stat(dir, name); err != nil || !info.Mode().IsRegular() || info.Size() > recording.MaxSourceBytes {
				continue
			}
			if text, err := fs.ReadFile(dir, name); err == nil {
				p.run.Sources = append(p.run.Sources, recording.Source{Path: f.Path, Text: string(text)})
				if !strings.Contains(name, "/") && !inModuleRoot(dir, f.Path) {
					p.standIns[f.Path] = name
				}
				break
			}
		}
	}
}

// inModuleRoot reports whether dir is the module that a path from -trimpath has its file in.
func inModuleRoot(dir fs.FS, file string) bool {
	text, err := fs.ReadFile(dir, "go.mod")
	return err == nil && slices.Contains(strings.Fields(string(text)), path.Dir(file))
}

// MeasureMachine finds the limits of this machine's memory and arithmetic, unless the recording has
// them. That takes about a second, and needs a C compiler. It fails if the run was on another kind of machine.
func (p *Profile) MeasureMachine(ctx context.Context) error {
	if p.run.Limits != nil || len(p.run.Programs) == 0 {
		return nil
	}
	if p.run.CPU != runtime.ThisMachine().CPU || p.run.Cores != goruntime.NumCPU() {
		return errors.New("the run was on another kind of machine, so its limits cannot be measured here")
	}
	main := slices.MaxFunc(p.run.Programs, func(a, b recording.Run) int {
		return byTime(b.Total.Counts[recording.Time], a.Total.Counts[recording.Time])
	})
	config := runtime.Config{Compiler: os.Getenv("CC"), CacheDir: os.Getenv("KILN_CACHE"), Threads: min(main.Threads, p.run.Cores)}
	limits, err := sealed.Open(config.Services()).MeasureLimits(ctx, codegen.Target(main.Target))
	if err != nil {
		return fmt.Errorf("measuring this machine: %w", err)
	}
	p.run.Limits = &limits
	return nil
}
