package profiler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kiln-dsl/kiln/internal/recording"
)

// A track is a row of a timeline. Its spans are in order, and do not overlap.
type track struct {
	name  string
	spans []span
}

type span struct {
	kind       string
	subject    int // a kernel, or else -1; but a program for a call, a build or a phase, a region for one of those, and a line for a collective
	label      string
	start, end time.Duration
	bytes      int64
}

// A lane is who does something. It has as many tracks as it needs, as when calls run side by side.
type lane struct{ group, number int }

const (
	regionLanes = iota
	compileLanes
	callLanes
	rankLanes
	threadLanes
	deviceLanes
)

func (a *analysis) laneName(l lane) string {
	switch l.group {
	case rankLanes:
		return a.Ranks[l.number].name()
	case threadLanes:
		return fmt.Sprint("thread ", l.number)
	case deviceLanes:
		return fmt.Sprint("device ", l.number)
	}
	return [...]string{"regions", "compiling", "calls"}[l.group]
}

var spanKinds = [...]struct {
	name  string
	group int
}{
	recording.Call: {"call", callLanes}, recording.Region: {"region", regionLanes}, recording.Build: {"build", compileLanes},
	recording.Work: {"kernel", threadLanes}, recording.Merge: {"merge", threadLanes}, recording.Wait: {"wait", threadLanes},
	recording.Launch: {"kernel", deviceLanes}, recording.Upload: {"upload", deviceLanes}, recording.Download: {"download", deviceLanes},
	recording.Await: {"await", rankLanes}, recording.Communicate: {"communicate", rankLanes},
}

// timeline also returns how many spans it lacks.
func (a *analysis) timeline() (tracks []track, omitted int) {
	omitted = a.run.SpansOmitted
	lanes := map[lane][]span{}
	for i, p := range a.Programs {
		for _, phase := range p.Phases {
			lanes[lane{compileLanes, 0}] = append(lanes[lane{compileLanes, 0}], span{"phase", i, phase.Name, phase.Start, phase.End, 0})
		}
	}
	for _, s := range a.run.Spans {
		kind := spanKinds[s.Kind]
		made := span{kind: kind.name, subject: -1, start: s.Start, end: s.End, bytes: s.Bytes}
		switch {
		case s.Kind == recording.Region:
			made.subject, made.label = s.Index, a.Regions[s.Index].Name
		case kind.group == rankLanes:
			c := a.collectives[s.Index]
			made.subject, made.label, s.Lane = c.Line, c.name(), c.rank
		case kind.group < threadLanes:
			made.subject, made.label = s.Program, a.Programs[s.Program].Name
		case s.Index >= 0:
			made.subject = a.Programs[s.Program].First + s.Index
		}
		lanes[lane{kind.group, s.Lane}] = append(lanes[lane{kind.group, s.Lane}], made)
	}
	for _, l := range slices.SortedFunc(maps.Keys(lanes), func(x, y lane) int { return cmp.Or(x.group-y.group, x.number-y.number) }) {
		own, crowdedOut := stack(a.laneName(l), lanes[l])
		tracks, omitted = append(tracks, own...), omitted+crowdedOut
	}
	return tracks, omitted
}

// stack puts each span into the first track that is free for it.
func stack(name string, spans []span) (tracks []track, omitted int) {
	const mostTracks = 64
	slices.SortStableFunc(spans, func(x, y span) int { return cmp.Compare(x.start, y.start) })
	for _, s := range spans {
		free := slices.IndexFunc(tracks, func(t track) bool { return t.spans[len(t.spans)-1].end <= s.start })
		switch {
		case free >= 0:
			tracks[free].spans = append(tracks[free].spans, s)
		case len(tracks) == 0:
			tracks = append(tracks, track{name, []span{s}})
		case len(tracks) < mostTracks:
			tracks = append(tracks, track{fmt.Sprintf("%s (%d)", name, len(tracks)+1), []span{s}})
		default:
			omitted++
		}
	}
	return tracks, omitted
}
