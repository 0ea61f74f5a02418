package profiler

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/kiln-dsl/kiln/internal/recording"
)

// How much a table shows. The page has everything.
const (
	mostRows      = 12
	mostExplained = 3
	mostFindings  = 4
	mostText      = 70
	negligible    = 0.005 // of the time
)

// WriteTable writes a summary for a terminal: the slowest lines and kernels, and what holds them back.
func (p *Profile) WriteTable(w io.Writer) error {
	a := p.analyse()
	return a.writeTable(w, p.compare(a))
}

func (a *analysis) writeTable(w io.Writer, c *comparison) error {
	out := bufio.NewWriter(w)
	t := table{a, tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	t.row(fmt.Sprintf("%s on %s, %d cores", t.title(), t.CPU, t.Cores))
	for _, warning := range t.Warnings {
		t.row("Warning: " + warning)
	}
	t.lines()
	t.kernels()
	t.findings()
	t.ranks()
	t.programs()
	t.regions()
	if c != nil {
		t.comparison(c)
	}
	if err := t.out.Flush(); err != nil {
		return err
	}
	return out.Flush()
}

type table struct {
	*analysis
	out *tabwriter.Writer
}

// row escapes what a terminal would obey. An error comes back when the table is flushed.
func (t table) row(cells ...string) {
	var b strings.Builder
	for i, cell := range cells {
		if i > 0 {
			b.WriteByte('\t')
		}
		for _, r := range cell {
			if quoted := strconv.QuoteRune(r); unicode.IsGraphic(r) {
				b.WriteRune(r)
			} else {
				b.WriteString(quoted[1 : len(quoted)-1])
			}
		}
	}
	_, _ = fmt.Fprintln(t.out, strings.TrimRight(b.String(), "\t"))
}

// section writes a heading and a row for each of the first of xs, unless there are none.
func section[T any](t table, xs []T, heading string, cells func(T) []string) {
	if len(xs) > 0 {
		t.row()
		t.row(strings.Split(heading, "|")...)
	}
	for _, x := range xs[:min(len(xs), mostRows)] {
		t.row(cells(x)...)
	}
	if len(xs) > mostRows {
		t.row(fmt.Sprintf("and %d more", len(xs)-mostRows))
	}
}

func marked(estimated bool, text string) string {
	if estimated {
		return "~" + text
	}
	return text
}

func clipped(text string) string {
	if runes := []rune(strings.ReplaceAll(text, "\t", " ")); len(runes) > mostText {
		return string(runes[:mostText-1]) + "…"
	}
	return strings.ReplaceAll(text, "\t", " ")
}

// notable leaves out what is negligible, unless everything is.
func notable[T any](t table, xs []T, time func(T) float64) []T {
	if i := slices.IndexFunc(xs, func(x T) bool { return time(x) < negligible*t.Time }); i > 0 {
		return xs[:i]
	}
	return xs
}

func (t table) lines() {
	lines := notable(t, t.hotLines(), func(l *line) float64 { return l.Time })
	section(t, lines, "LINE|TIME|SHARE|SOURCE", func(l *line) []string {
		return []string{t.label(l), marked(l.Estimated, duration(l.Time)), percent(l.Time / t.Time), clipped(t.text(l))}
	})
	if slices.ContainsFunc(lines, func(l *line) bool { return l.Estimated }) {
		t.row("~ is an estimate: the time of a fused kernel is measured, and shared among its lines by the cost of their operations.")
	}
}

func (t table) name(k *kernel) string {
	if len(t.Programs) > 1 {
		return fmt.Sprintf("%d.%s", k.Program+1, k.Name)
	}
	return k.Name
}

// numbered tells apart functions of one name, as those of a DSL may be.
func (t table) numbered(p *program) string {
	if len(t.Programs) > 1 {
		return fmt.Sprintf("%d %s", slices.Index(t.Programs, p)+1, p.Name)
	}
	return p.Name
}

func orDash(x float64, format func(float64) string) string {
	if x == 0 {
		return "-"
	}
	return format(x)
}

func (r rate) text(unit string) string {
	if r.Value < 1e7 {
		return "-"
	}
	text := scaled(r.Value/1e9, " "+unit)
	if r.OfLimit > 0 {
		text += " (" + percent(r.OfLimit) + ")"
	}
	return text
}

func (t table) kernels() {
	kernels := notable(t, t.hotKernels(), func(k *kernel) float64 { return k.Time })
	section(t, kernels, "KERNEL|KIND|TARGET|RUNS|TIME|SHARE|THREADS|WAITING|LINES", func(k *kernel) []string {
		var lines []string
		for _, s := range k.Lines {
			lines = append(lines, t.label(t.Lines[s.Of]))
		}
		threads := orDash(ratio(k.busy(), k.counts[recording.Time]), func(n float64) string { return fmt.Sprintf("%.1f", n) })
		if k.Kind != "parallel" && threads != "-" {
			threads = "1"
		}
		return []string{t.name(k), k.Kind, k.Target, count(k.Runs), duration(k.Time), percent(k.Time / t.Time), threads, orDash(k.Waiting, duration), compact(lines)}
	})
	section(t, kernels, "KERNEL|ELEMENTS|ALLOCATED|MOVED|TRANSFERRED|BANDWIDTH|ARITHMETIC", func(k *kernel) []string {
		return []string{
			t.name(k), orDash(k.Elements, roughly), orDash(k.Allocated, bytes), orDash(k.Moved, bytes), orDash(k.Uploaded+k.Downloaded, bytes),
			k.Bandwidth.text("GB/s"), k.Arithmetic.text("GFLOP/s"),
		}
	})
	switch l := t.Limits; {
	case len(kernels) == 0:
	case l == nil:
		t.row("Elements, bytes moved and rates are estimates. The machine's limits have not been measured.")
	default:
		t.row(fmt.Sprintf("Elements, bytes moved and rates are estimates. The limits were measured as %s and %s in float64.",
			scaled(l.Bytes/1e9, " GB/s"), scaled(l.Flops/1e9, " GFLOP/s")))
	}
}

// compact joins labels, without repeating the file of the one before.
func compact(labels []string) string {
	var b strings.Builder
	var last string
	for _, label := range labels {
		i := strings.LastIndex(label, ":")
		if label[:i] == last {
			b.WriteString("," + label[i+1:])
		} else {
			b.WriteString(" " + label)
		}
		last = label[:i]
	}
	return strings.TrimPrefix(b.String(), " ")
}

func (t table) explain(subject string, fs []finding) {
	if fs = slices.DeleteFunc(slices.Clone(fs), func(f finding) bool { return f.minor }); len(fs) > 0 {
		t.row()
		t.row(subject)
	}
	for _, f := range fs[:min(len(fs), mostFindings)] {
		if t.row("  " + f.Text); f.Advice != "" {
			t.row("    " + f.Advice)
		}
	}
	if len(fs) > mostFindings {
		t.row(fmt.Sprintf("  The page from --html has %d more notes.", len(fs)-mostFindings))
	}
}

func (t table) findings() {
	const worthWords = 0.05
	for i, k := range t.hotKernels() {
		if i < mostExplained && k.Time >= worthWords*t.Time {
			t.explain(fmt.Sprintf("%s, mostly %s:", t.name(k), t.label(t.Lines[k.Lines[0].Of])), k.Findings)
		}
	}
	for _, p := range t.Programs {
		if p.Time > worthWords*t.Time {
			t.explain(fmt.Sprintf("%s, compiled at %s:", t.numbered(p), t.label(t.Lines[p.Line])), p.Findings)
		}
	}
}

// ranks has the totals of each, and the steps of the one that spent longest in them.
func (t table) ranks() {
	const headings = "RUNS|TIME|OF THE RUN|WAITING|SENT|RECEIVED"
	cells := func(c cost) []string {
		return []string{count(c.Runs), duration(c.Time), percent(ratio(c.Time, t.Elapsed)), duration(c.Waiting), bytes(c.Sent), bytes(c.Received)}
	}
	section(t, t.Ranks, "COMMUNICATION|"+headings, func(r *rank) []string { return append([]string{r.name()}, cells(r.cost)...) })
	if len(t.Ranks) == 0 {
		return
	}
	r := slowest(t.Ranks, func(r *rank) float64 { return r.Time + 1 })[0]
	section(t, r.Steps, fmt.Sprintf("STEP OF RANK %d|LINE|%s", r.Number, headings), func(c *collective) []string {
		line := "-"
		if c.Line >= 0 {
			line = t.label(t.Lines[c.Line])
		}
		return append([]string{clipped(c.name()), line}, cells(c.cost)...)
	})
	t.explain(r.name()+":", r.Findings)
}

func (t table) programs() {
	programs := slowest(t.Programs, func(p *program) float64 { return p.Time + 1 })
	section(t, programs, "FUNCTION|COMPILED AT|TARGET|CALLS|TIME|OUTSIDE KERNELS|STAGING|PASSES|BUILDING|CACHE HITS", func(p *program) []string {
		staging := 0.0
		if len(p.Phases) > 0 {
			staging = float64(p.Phases[0].End - p.Phases[0].Start)
		}
		return []string{
			t.numbered(p), t.label(t.Lines[p.Line]), p.Target, count(p.Calls), duration(p.Time), duration(p.Outside),
			duration(staging), duration(p.Compile - p.BuildTime - staging), duration(p.BuildTime), count(p.CacheHits) + " of " + count(p.Builds),
		}
	})
}

func (t table) regions() {
	section(t, slowest(t.Regions, func(r *region) float64 { return r.Time + 1 }), "REGION|RUNS|TIME", func(r *region) []string {
		return []string{r.Name, orDash(float64(r.Runs), count), marked(r.Staged, duration(r.Time))}
	})
}

func (t table) comparison(c *comparison) {
	cells := func(c change) []string {
		verdict := "new"
		switch {
		case c.After == 0:
			verdict = "gone"
		case c.Before > c.After:
			verdict = fmt.Sprintf("%.2fx faster", c.Before/c.After)
		case c.Before > 0:
			verdict = fmt.Sprintf("%.2fx slower", c.After/c.Before)
		}
		time := func(x float64) string { return marked(c.Estimated, duration(x)) }
		return []string{c.Label, orDash(c.Before, time), orDash(c.After, time), verdict, clipped(c.Text)}
	}
	section(t, c.Programs, "FUNCTION|A CALL BEFORE|NOW|CHANGE", cells)
	section(t, c.Lines, "LINE|A CALL BEFORE|NOW|CHANGE|SOURCE", cells)
}
