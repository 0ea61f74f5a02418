package profiler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A cost is that of some collective steps.
type cost struct {
	Runs     float64 `json:"runs"`
	Time     float64 `json:"time"`
	Waiting  float64 `json:"waiting"` // the part of it before the last rank had arrived
	Sent     float64 `json:"sent"`
	Received float64 `json:"received"`
}

func (c *cost) add(d cost) {
	*c = cost{c.Runs + d.Runs, c.Time + d.Time, c.Waiting + d.Waiting, c.Sent + d.Sent, c.Received + d.Received}
}

// A rank is one whose steps were recorded. A recording has several only if they were simulated.
type rank struct {
	Number int `json:"number"`
	Of     int `json:"of"`
	cost
	Steps    []*collective `json:"steps"` // the slowest first
	Findings []finding     `json:"findings"`
}

func (r *rank) name() string { return fmt.Sprintf("rank %d of %d", r.Number, r.Of) }

// A collective is the steps of one kind that a rank took for one line.
type collective struct {
	Kind   string `json:"kind"`
	Within string `json:"within"` // or "", if the kind says that
	Line   int    `json:"line"`   // or -1
	cost

	rank      int
	compiling bool // so it waited for a compiler, which the next run will not need
}

func (c *collective) name() string {
	if c.Within == "" {
		return c.Kind
	}
	return c.Kind + " in " + c.Within
}

func (c *collective) lines() []int {
	if c.Line < 0 {
		return nil
	}
	return []int{c.Line}
}

// addCollectives takes the time of those that were in calls out of what is outside kernels.
func (a *analysis) addCollectives() {
	numbers, merged := map[[2]int]int{}, map[collective]*collective{}
	for _, run := range a.run.Collectives {
		numbers[[2]int{run.Ranks, run.Rank}] = 0
	}
	for key := range numbers {
		a.Ranks = append(a.Ranks, &rank{Number: key[1], Of: key[0]})
	}
	slices.SortFunc(a.Ranks, func(x, y *rank) int { return cmp.Or(cmp.Compare(x.Of, y.Of), cmp.Compare(x.Number, y.Number)) })
	for i, r := range a.Ranks {
		numbers[[2]int{r.Of, r.Number}] = i
	}

	for _, run := range a.run.Collectives {
		spent := cost{float64(run.Runs), float64(run.Time), float64(run.Waited), float64(run.Sent), float64(run.Received)}
		key := collective{Kind: run.Kind, Line: -1, rank: numbers[[2]int{run.Ranks, run.Rank}], compiling: strings.HasPrefix(run.Within, "compiling")}
		if !strings.HasSuffix(run.Kind, " "+run.Within) {
			key.Within = run.Within
		}
		if run.At.File != "" {
			key.Line = a.line(run.At)
		} else if run.Program >= 0 {
			key.Line = a.Programs[run.Program].Line
		}
		if key.Line >= 0 {
			a.Lines[key.Line].Communication += spent.Time
		}
		r := a.Ranks[key.rank]
		if merged[key] == nil {
			merged[key] = new(key)
			r.Steps = append(r.Steps, merged[key])
		}
		merged[key].add(spent)
		r.add(spent)
		a.collectives = append(a.collectives, merged[key])
		if run.Program >= 0 {
			a.Programs[run.Program].Communication += spent.Time
		}
	}
	for _, p := range a.Programs {
		p.Outside = max(p.Outside-p.Communication, 0) // other kernels may have run meanwhile
	}
	for _, s := range a.run.Spans {
		a.Elapsed = max(a.Elapsed, float64(s.End))
	}
	for _, r := range a.Ranks {
		slices.SortStableFunc(r.Steps, func(x, y *collective) int { return byTime(x.Time, y.Time) })
		a.Elapsed = max(a.Elapsed, r.Time)
	}
}

// examineRank tells waiting for a slower rank from the delay that every step has, by how long a wait is.
func (a *analysis) examineRank(r *rank) []finding {
	const worthWords, delay = 0.1, 100e3
	if r.Of == 1 {
		return nil
	}
	var long, short, all cost
	var longest, commonest, heaviest *collective
	for _, c := range r.Steps {
		if c.compiling {
			continue
		}
		if c.Waiting > delay*c.Runs {
			if long.add(c.cost); longest == nil || c.Waiting > longest.Waiting {
				longest = c
			}
		} else if short.add(c.cost); commonest == nil || c.Runs > commonest.Runs {
			commonest = c
		}
		if all.add(c.cost); heaviest == nil || c.Time-c.Waiting > heaviest.Time-heaviest.Waiting {
			heaviest = c
		}
	}
	var fs findings
	if share := ratio(long.Waiting, a.Elapsed); share >= worthWords {
		fs.add("balance", "The rank that waits least is the slowest, and its recording says why. Give it less of the work, and see that each rank has cores of its own.", longest.lines(),
			"It waited for slower ranks for %s of the run, most of all at %s, for %s.", percent(share), a.where(longest.lines()), longest.name())
	}
	if share := ratio(short.Waiting, a.Elapsed); share >= worthWords {
		fs.add("steps", "Each step costs the network's delay, however little it moves. Use fewer ranks, or do more between steps.", commonest.lines(),
			"Short waits in %s steps took %s of the run. The commonest is at %s, for %s.", count(short.Runs), percent(share), a.where(commonest.lines()), commonest.name())
	}
	if share := ratio(all.Time-all.Waiting, a.Elapsed); share >= worthWords {
		fs.add("traffic", "Filter or reduce before the data move, or divide them so that what belongs together is on one rank.", heaviest.lines(),
			"Moving data took %s of the run, most of all at %s, for %s: %s sent and %s received.",
			percent(share), a.where(heaviest.lines()), heaviest.name(), bytes(heaviest.Sent), bytes(heaviest.Received))
	}
	return fs
}
