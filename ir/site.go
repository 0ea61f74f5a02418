package ir

import (
	"fmt"
	"path"
	"path/filepath"
	"runtime"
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
	once   sync.Once
	pos    Pos
}

// Caller captures the stack of its caller.
func Caller() *Site {
	s := new(Site)
	runtime.Callers(2, s.pcs[:])
	return s
}

// SiteAt returns a site that has no stack, but a given position.
func SiteAt(pos Pos) *Site {
	s := &Site{pos: pos}
	s.once.Do(func() {})
	return s
}

// Helper returns a site at the same place, for the nodes of the algorithm behind a pattern.
func (s *Site) Helper() *Site { return &Site{pcs: s.pcs, outer: s.outer, helper: true} }

// Inside records that s, which is new, was staged in a block that began at outer.
func (s *Site) Inside(outer *Site) { s.outer = outer }

// Pos returns the innermost frame that is outside Kiln, the libraries and the Go runtime.
func (s *Site) Pos() Pos {
	s.once.Do(func() {
		frames := runtime.CallersFrames(s.pcs[:])
		for more := true; more; {
			var f runtime.Frame
			if f, more = frames.Next(); strings.HasSuffix(f.Function, "/kiln/lms.At") {
				break
			} else if !inLibrary(f) {
				s.pos = Pos{f.File, f.Line}
				return
			}
		}
		if s.outer != nil {
			s.pos = s.outer.Pos()
		}
	})
	return s.pos
}

// moduleDir is the prefix of the names of Kiln's own source files.
var moduleDir = func() string {
	_, file, _, _ := runtime.Caller(0)
	return strings.TrimSuffix(file, "ir/site.go")
}()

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
	return !nested || dir == "ir" || dir == "lms" || dir == "ops" || dir == "internal"
}
