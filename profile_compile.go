package kiln

import (
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/ir"
)

// A description is what a recording will say of a function that is being compiled. It is nil, and
// its methods do nothing, unless that is profiled.
type description struct {
	*recording.Program
	config *config
	mark   time.Duration // the end of the latest phase
}

func (c *config) describe() *description {
	if c.recorder == nil {
		return nil
	}
	caller := append(callsite.Stack(callsite.Caller()), callsite.Frame{})[0]
	name := closure.ReplaceAllString(path.Base(caller.Function), "")
	d := &description{&recording.Program{Name: name, Target: c.target, Threads: c.Threads}, c, c.recorder.w.Now()}
	d.At = d.Position(caller.Pos)
	return d
}

func (d *description) program() *recording.Program {
	if d == nil {
		return nil
	}
	return d.Program
}

// phase ends one, which has left the graph g.
func (d *description) phase(name string, g *ir.Graph) {
	if d == nil {
		return
	}
	if d.Phases == nil {
		d.Name = nameOf(g, d.Name)
	}
	now := d.config.recorder.w.Now()
	d.Phases, d.mark = append(d.Phases, recording.Phase{Name: name, Start: d.mark, End: now}), now
}

// closure matches the end of the name of a function that the user has not named.
var closure = regexp.MustCompile(`(\.func\d+(\.\d+)*)+$`)

// nameOf returns the name of the outermost function that has one, for most of a sample of the nodes, or else the fallback.
func nameOf(staged *ir.Graph, fallback string) string {
	const sample = 32
	name, votes, nodes := fallback, map[string]int{}, staged.Nodes()
	for i := 0; i < len(nodes); i += 1 + len(nodes)/sample {
		for _, site := range nodes[i].Sites() {
			named := slices.DeleteFunc(callsite.Stack(site), func(f callsite.Frame) bool { return f.Function == "" || closure.MatchString(f.Function) })
			if len(named) == 0 || nodes[i].Op() == ir.OpParam {
				continue
			}
			outermost := path.Base(named[len(named)-1].Function)
			if votes[outermost]++; votes[outermost] > votes[name] {
				name = outermost
			}
		}
	}
	return name
}

// record adds the function to the recording, in which its config then counts.
func (d *description) record() {
	if d != nil {
		d.config.Meter = sealed.New(d.config.recorder.w.AddProgram(d.Program))
		d.config.recorder.latest.Store(d.config)
	}
}
