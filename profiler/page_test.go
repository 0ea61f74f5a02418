package profiler

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/browser"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/ops"
)

// A visit is of some pages, in one browser.
type visit struct {
	*testing.T
	*browser.Tab
}

func TestPages(t *testing.T) {
	t.Parallel()
	for name, test := range map[string][]func(visit){
		"a recorded run": {clicks, keyboard, timeline, colours, passes},
		"made-up runs":   {thousandKernels, markupStaysText, comparing, lackingThings, communication},
	} {
		t.Run(name, func(t *testing.T) {
			v := visit{t, browser.Start(t)}
			for _, part := range test {
				part(v)
			}
		})
	}
}

func (v visit) show(write func(io.Writer) error) {
	path := filepath.Join(v.TempDir(), "page.html")
	check(v.T, os.WriteFile(path, []byte(written(v.T, write)), 0o600))
	v.Open(path)
}

func (v visit) see(selector string, parts ...string) {
	v.Helper()
	wantText(v.T, v.Text(selector), parts...)
}

func (v visit) holds(expression string, args ...any) {
	v.Helper()
	if v.Eval(expression, args...) != "true" {
		v.Errorf("it does not hold that "+expression, args...)
	}
}

// inView reports whether an element is where the user can see it.
const inView = `(e => (r => e.contains(document.elementFromPoint(Math.max(r.x, 0) + 8, r.y + r.height / 2)))(e.getBoundingClientRect()))(document.querySelector(%q))`

func twoKernels(xs Reals) Reals {
	total := planted(xs)
	return ops.Map(xs, func(x Real) Real { return ops.Div(x, total) }) // normalises
}

func (v visit) showRun() {
	p := record(v.T, twoKernels, waves(200_000), 5)
	p.run.Limits = &recording.Limits{Threads: 2, Bytes: 1e10, Flops: 1e11}
	// On a busy machine any kernel may be the slowest.
	kernels := slices.DeleteFunc(p.analyse().Kernels, func(k *kernel) bool { return k.Kind != "parallel" })
	for _, row := range p.run.Programs[0].Rows {
		row.Counts[recording.Time] = 1e3
	}
	kernels[0].counts[recording.Time], kernels[1].counts[recording.Time] = 9e6, 1e6
	v.show(p.WriteHTML)
}

func clicks(v visit) {
	v.showRun()
	v.see("#hot > :first-child", plantedLabel("hot"), "ops.Pow", "~")
	v.see("#source [aria-current]", "// hot", "%")
	v.holds(inView, "#source [aria-current]")
	v.see("#source .fused", "// scales", "// hot", "// sums")
	v.see("#inspector", "with estimated shares", "were not fused: the second needs the finished result")

	v.Click("#source [data-line]", "// scales")
	v.see("#listing .related", "mul", "0.5")
	v.holds(inView, "#listing .related")
	v.Click("#show-Code", "")
	v.see("#listing", "void loop")
	v.see("#listing .related", "// "+plantedLabel("scales"))
	v.Click("#listing [data-item]", "// "+plantedLabel("sums"))
	v.see("#source [aria-current]", "// sums")

	v.Click("nav button", "Kernels")
	v.Click("tbody tr", "page_test.go")
	v.see("#fused", "// normalises")
	v.Click("#fused [data-item]", "// normalises")
	v.see("#source [aria-current]", "// normalises")
	v.Eval(`new Promise(done => { addEventListener("popstate", () => setTimeout(done)); history.back(); })`)
	v.see("nav [aria-selected=true]", "Kernels")

	v.Click("nav button", "Graph")
	v.holds(`document.querySelectorAll("#graph .edge").length > 0`)
	v.Click("#graph .step", plantedLabel("hot"))
	v.see("#fused [aria-current]", "// hot")

	v.Click("nav button", "Limits")
	v.see("#stage", "10.0 GB/s from memory", "100 GFLOP/s")
	v.holds(`document.querySelectorAll("#roofline circle").length > 0`)
	v.Click("nav button", "Functions")
	v.see("#stage", "profiler.twoKernels", "in 5 calls", "fuse", "from the cache")
}

func keyboard(v visit) {
	v.showRun()
	focus := func(selector string) {
		for range 40 {
			if v.Press("Tab"); v.Eval(`document.activeElement.matches(%q)`, selector) == "true" {
				return
			}
		}
		v.Fatalf("Tab does not lead to %s", selector)
	}
	focus("#source [aria-current]")
	v.Press("ArrowDown", "Enter")
	v.see("#source [aria-current]", "// scales")
	focus("#show-Code")
	v.Press("Enter")
	v.holds(`document.activeElement.id === "show-Code"`)
	focus("#listing [data-item]")
	v.Press("End", "Enter")
	v.see("#source [aria-current]", "// sums")
	v.holds(`document.activeElement !== document.body`)
	v.Press("2")
	focus("tbody tr")
	v.Press("Home", "ArrowDown", "Enter")
	v.see("#inspector .facts", "// normalises")
	v.Press("3")
	v.holds(`document.activeElement.matches("#graph [aria-current]")`)
}

func timeline(v visit) {
	v.showRun()
	v.Press("4")
	typical := v.Text("#timeline-range")
	v.Click("button", "Everything")
	whole := v.Text("#timeline-range")
	v.Eval(`document.getElementById("timeline").focus()`)
	if v.Press("+"); whole == typical || v.Text("#timeline-range") == whole {
		v.Errorf("the timeline does not zoom from %s", whole)
	}
	v.Press("c", "ArrowDown")
	v.see("#timeline-status", "profiler.twoKernels", "calls")
	v.Press("ArrowDown")
	for range 20 {
		if !strings.Contains(v.Text("#timeline-status"), "page_test.go") {
			v.Press("ArrowRight")
		}
	}
	v.Press("Enter")
	v.see("#fused", "// normalises")

	// The middle of the widest run of the other kernel, which is found as the page itself would draw it.
	v.Press("0")
	var x, y float64
	must(fmt.Sscan(v.Eval(`(() => {
		const spans = data.tracks.flatMap((t, row) => t.spans.map(s => ({s, row}))), box = document.getElementById("timeline").getBoundingClientRect();
		const {s, row} = spans.filter(({s}) => s[0] === "kernel" && s[1] === hotKernels[0]).sort((a, b) => b.s[4] - b.s[3] - (a.s[4] - a.s[3]))[0];
		const start = Math.min(...spans.map(({s}) => s[3])), all = Math.max(...spans.map(({s}) => s[4])) - start, {names, axis, track} = timelineSizes;
		return [box.x + names + (box.width - names) * (((s[3] + s[4]) / 2 - start) / all + 0.02) / 1.04, box.y + axis + track * (row + 0.5)].join(" ");
	})()`), &x, &y))
	v.ClickAt(x, y)
	v.see("#fused [aria-current]", "// hot")
}

func colours(v visit) {
	isDark := `(c => c.match(/\d+/g).every(x => x < 64))(getComputedStyle(document.body).backgroundColor) === %v`
	for _, dark := range []bool{true, false} {
		v.Prefer(map[bool]string{true: "dark", false: "light"}[dark])
		v.showRun()
		v.holds(isDark, dark)
		v.Click("#theme", "")
		v.holds(isDark, !dark)
	}
}

func passes(v visit) {
	f := must(kiln.Compile1(v.Context(), planted, kiln.Target("c")))
	v.show(f.ExplainHTML)
	last := "section:nth-last-child(2)"
	v.Click(`[data-pass="0"] [data-item]`, "= sin")
	v.see("section:first-child .related", "// hot")
	if got := v.Text(`[data-pass="6"] .related`); !strings.Contains(got, "= sin") || strings.Contains(got, "\n") {
		v.Errorf("after fusion, the sine is:\n%s", got)
	}
	v.see(last+" .related", "fma")

	v.Click(last+" [data-item]", "0.5")
	v.see(`[data-pass="0"] .related`, "mul", "0.5")
	v.see("section:first-child .related", "// scales")
	v.Click("section:first-child [data-item]", "// sums")
	v.Click("section > button", "hoist")
	v.see(`[data-pass="5"] .related`, "fold")
}

func thousandKernels(v visit) {
	const n = 1000
	times, lines := make([]float64, n), make([]string, n)
	for i := range n {
		times[i], lines[i] = float64(1e6+i), fmt.Sprintf("step(%d)", i)
	}
	v.show(must(madeUp{"f", sourceFile(v.T, "f.go", lines...), times, 80}.profile(v.T, asItIs)).WriteHTML)
	v.holds(inView, "#source [aria-current]")
	v.Press("2")
	v.holds(`document.querySelectorAll("tbody tr").length === %d`, n)
	v.Click("th button", "Time")
	v.Click("th button", "Time")
	v.see("tbody tr:first-child", "f.go:1")
	v.Click("input", "")
	v.Press("p", "7", "7", "7")
	v.Click("tbody tr", "")
	v.see("#listing", "v777 = f")
	v.Press("3")
	v.holds(`document.querySelectorAll("#graph .step").length === %d`, n)
	v.holds(inView, "#graph [aria-current]")
	v.Click("#graph .step", "loop123")
	v.see("#fused", "step(123)")
	v.Press("4")
	v.Click("button", "Everything")
	v.see("#stage", "spans are left out here")
}

func markupStaysText(v visit) {
	const markup = `</script></title></pre></noscript><script>alert(1)</script><img src=x onerror=alert(2)><!--`
	path := sourceFile(v.T, "<script>alert(3)<img src=x>.go", markup)
	p := must(madeUp{markup, path, []float64{1e9}, 1}.profile(v.T, asItIs))
	p.SetBase(p)
	v.show(p.WriteHTML)
	v.see("#source", markup)
	v.see("#listing", markup)
	v.see("#hot", filepath.Base(path))
	v.holds(`document.title.endsWith(%q)`, markup)
	v.Press("2", "3", "4", "5", "7", "6")
	v.see("#stage td", markup)
	const untouched = `document.scripts.length === 2 && document.images.length === 0`
	v.holds(untouched)

	f := must(kiln.Compile1(v.Context(), func(x Int) Int {
		ops.Assert(ops.Gt(x, ops.Const(0)), markup) // </script><script>alert(4)</script>
		return x
	}, kiln.Target("interp")))
	v.show(f.ExplainHTML)
	v.see(`[data-pass="0"]`, markup)
	v.see("section:first-child [data-item]", "<script>alert(4)")
	v.holds(untouched)
}

func comparing(v visit) {
	v.show(movedLines(v.T).WriteHTML)
	v.Click("nav button", "Compare")
	v.see("#stage tbody", "4.00× faster", "gone", "new")
	v.Click("tbody tr", "fresh()")
	v.see("#source [aria-current]", "fresh()")
}

func lackingThings(v visit) {
	data := must(os.ReadFile(stored))
	v.show(must(read(data[:len(data)/2])).WriteHTML)
	v.see(".warning", "is truncated", "main.go is missing")
	v.see("#source [aria-current]", "%")
	for _, p := range []*Profile{record(v.T, planted, waves(10), 1, kiln.Target("interp")), record(v.T, planted, nil, 0), new(Profile)} {
		v.show(p.WriteHTML)
		v.Press("2", "3", "4", "5", "6", "1")
		v.see("#stage", "No kernel has run")
	}
}
