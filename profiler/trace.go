package profiler

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// A traceEvent is one of Chrome's Trace Event Format. Times are in microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Start    float64        `json:"ts"`
	Duration float64        `json:"dur"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Args     map[string]any `json:"args,omitempty"`
}

// WriteTrace writes the timeline as Chrome's trace JSON, for Perfetto. A kernel is named for its slowest line.
func (p *Profile) WriteTrace(w io.Writer) error {
	a := p.analyse()
	about := func(what string, thread int, args map[string]any) traceEvent {
		return traceEvent{Name: what, Phase: "M", Process: 1, Thread: thread, Args: args}
	}
	events := []traceEvent{about("process_name", 0, map[string]any{"name": a.title()})}
	described := map[int]map[string]any{}
	tracks, omitted := a.timeline()
	for i, t := range tracks {
		events = append(events, about("thread_name", i+1, map[string]any{"name": t.name}), about("thread_sort_index", i+1, map[string]any{"sort_index": i}))
		for _, s := range t.spans {
			e := traceEvent{Name: a.spanName(s), Category: s.kind, Phase: "X", Start: float64(s.start) / 1e3, Duration: float64(s.end-s.start) / 1e3, Process: 1, Thread: i + 1}
			switch s.kind {
			case "upload", "download":
				e.Args = map[string]any{"bytes": s.bytes}
			case "await", "communicate":
				if e.Args = map[string]any{"bytes": s.bytes}; s.subject >= 0 {
					e.Args["line"] = a.label(a.Lines[s.subject])
				}
			case "kernel":
				if described[s.subject] == nil {
					described[s.subject] = a.traceArgs(s.subject)
				}
				e.Args = described[s.subject]
			}
			events = append(events, e)
		}
	}
	other := map[string]any{"cpu": a.CPU, "spans omitted": omitted, "warnings": strings.Join(a.Warnings, " ")}
	return json.NewEncoder(w).Encode(map[string]any{"traceEvents": events, "displayTimeUnit": "ns", "otherData": other})
}

func (a *analysis) spanName(s span) string {
	switch {
	case s.kind == "build":
		return "build " + s.label
	case s.kind == "await":
		return "wait for " + s.label
	case s.label != "":
		return s.label
	case s.subject < 0 || s.kind == "wait":
		return s.kind
	}
	k := a.Kernels[s.subject]
	if s.kind != "kernel" || len(k.Lines) == 0 {
		return s.kind + " " + k.Name
	}
	return k.Name + " " + a.label(a.Lines[k.Lines[0].Of])
}

func (a *analysis) traceArgs(subject int) map[string]any {
	const mostLines = 16 // they are repeated in every event
	if subject < 0 {
		return nil
	}
	k := a.Kernels[subject]
	var lines []string
	for _, s := range k.Lines[:min(len(k.Lines), mostLines)] {
		lines = append(lines, a.label(a.Lines[s.Of])+" "+percent(ratio(s.Time, k.Time)))
	}
	if len(k.Lines) > mostLines {
		lines = append(lines, fmt.Sprintf("%d more", len(k.Lines)-mostLines))
	}
	key := "lines"
	if k.Estimated {
		key = "lines (estimated shares)"
	}
	return map[string]any{"function": a.Programs[k.Program].Name, key: strings.Join(lines, ", ")}
}
