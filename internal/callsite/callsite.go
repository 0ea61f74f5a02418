// Package callsite captures the call stacks from which operations are staged, and finds the user's lines in them.
package callsite

import (
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// A Pos is a line of the user's program.
type Pos struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// String returns file:line.
func (p Pos) String() string {
	if p.File == "" {
		return "unknown position"
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Short is like String, but leaves out the directory.
func (p Pos) Short() string {
	if p.File != "" {
		p.File = filepath.Base(p.File)
	}
	return p.String()
}

// A Site is a call stack from which a node was staged. Capturing one is cheap; it is resolved to
// a position only on demand.
type Site struct {
	pcs    [24]uintptr
	helper bool
	outer  *Site // stands in if the stack does not reach the user's code, or reaches lms.At first
	region *Region
	once   sync.Once
	pos    Pos
}

// Caller captures the stack of its caller.
func Caller() *Site {
	s := new(Site)
	runtime.Callers(2, s.pcs[:])
	return s
}

// At returns a site that has no stack, but a given position.
func At(pos Pos) *Site {
	s := &Site{pos: pos}
	s.once.Do(func() {})
	return s
}

// Helper returns a site at the same place, for the nodes of the algorithm behind a pattern.
func Helper(s *Site) *Site {
	return &Site{pcs: s.pcs, outer: s.outer, region: s.region, helper: true}
}

// IsHelper reports whether s came from [Helper].
func IsHelper(s *Site) bool { return s.helper }

// Same reports whether s and t have one stack and one region, and are helpers alike.
func Same(s, t *Site) bool { return s.pcs == t.pcs && s.helper == t.helper && s.region.same(t.region) }

// A Region is a name that the user has given to some operations.
type Region struct {
	Name  string
	Outer *Region
}

func (r *Region) same(other *Region) bool {
	return r == other || r != nil && other != nil && r.Name == other.Name && r.Outer.same(other.Outer)
}

// Inside records that s, which is new, was staged in a block that began at outer, and in a region, which may be nil.
func Inside(s, outer *Site, r *Region) { s.outer, s.region = outer, r }

// Regions returns the names of those that s is in, the outermost first.
func Regions(s *Site) (names []string) {
	for r := s.region; r != nil; r = r.Outer {
		names = slices.Insert(names, 0, r.Name)
	}
	return names
}

// Pos returns the innermost frame that is outside Kiln, the libraries and the Go runtime.
func (s *Site) Pos() Pos {
	s.once.Do(func() {
		if frames, _ := s.ownFrames(1); len(frames) > 0 {
			s.pos = frames[0].Pos
		} else if s.outer != nil {
			s.pos = s.outer.Pos()
		}
	})
	return s.pos
}

// A Frame is a call in the user's code.
type Frame struct {
	Pos
	Function string // or "", if a library gave the position
}

// Stack returns such frames from the innermost up to the staging function.
func Stack(s *Site) []Frame {
	frames, complete := s.ownFrames(len(s.pcs))
	switch {
	case s.pcs[0] == 0:
		return []Frame{{Pos: s.pos}}
	case complete || s.outer == nil:
		return frames
	}
	outer := Stack(s.outer)
	if len(outer) > 0 && slices.Contains(frames, outer[0]) {
		frames = frames[:slices.Index(frames, outer[0])]
	}
	return append(frames, outer...)
}

// ownFrames returns some of the user's frames in s itself, and whether it has seen where staging began.
func (s *Site) ownFrames(most int) (found []Frame, complete bool) {
	frames := runtime.CallersFrames(s.pcs[:])
	for more := s.pcs[0] != 0; more && len(found) < most; {
		var f runtime.Frame
		f, more = frames.Next()
		if original, ok := originals.Load(Pos{f.File, f.Line}); ok {
			f.File, f.Line = original.(Pos).File, original.(Pos).Line
		}
		switch {
		case strings.HasSuffix(f.Function, "/kiln/lms.At"):
			return found, false
		case strings.HasSuffix(f.Function, "/kiln/internal/stage.stageInto"):
			complete, most = true, max(len(found), 1) // if a library compiles, its caller stands for all
		case !inLibrary(f):
			found = append(found, Frame{Pos{f.File, f.Line}, f.Function})
		}
	}
	return found, complete && len(found) > 0
}

// moduleDir is the prefix of the names of Kiln's own source files.
var moduleDir = func() string {
	_, file, _, _ := runtime.Caller(0)
	return strings.TrimSuffix(file, "internal/callsite/callsite.go")
}()

var originals sync.Map // of lines

// MarkGenerated has positions name the line that another was generated from.
func MarkGenerated(line, original Pos) { originals.LoadOrStore(line, original) }

var libraries sync.Map // of directories

// MarkLibrary has positions skip the frames in the directory of a source file, other than tests.
func MarkLibrary(file string) { libraries.Store(path.Dir(file), true) }

// inLibrary goes by file for Kiln's frames, since an inlined closure is named after its caller.
func inLibrary(f runtime.Frame) bool {
	if strings.HasPrefix(f.Function, "runtime.") || strings.HasPrefix(f.Function, "reflect.") {
		return true
	}
	if _, marked := libraries.Load(path.Dir(f.File)); marked && !strings.HasSuffix(f.File, "_test.go") {
		return true
	}
	file, ours := strings.CutPrefix(f.File, moduleDir)
	if !ours || strings.HasSuffix(file, "_test.go") {
		return false
	}
	dir, _, nested := strings.Cut(file, "/")
	return !nested || dir == "ir" || dir == "lms" || dir == "ops" || dir == "lift" || dir == "internal"
}
