package stress

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
	"github.com/kiln-dsl/kiln/ops"
)

type (
	octet  = ops.Rep[byte]
	octets = ops.Rep[[]byte]
)

// The input counts from 1 to a prime and starts again, so an index that has lost a bit gives another
// element. It has one zero, near its end.
const (
	period = 251
	huge   = period*(1<<31/period+1<<16) + 100
	zeroAt = huge - 7
)

func element(i int) byte {
	if i == zeroAt {
		return 0
	}
	return byte(1 + i%period)
}

// occurrences returns how many of the first n elements are x.
func occurrences(x byte, n int) int {
	lost := 0
	if n > zeroAt {
		lost = 1
	}
	switch count := (n + period - int(x)) / period; {
	case x == 0:
		return lost
	case x > period:
		return 0
	case x == 1+zeroAt%period:
		return count - lost
	default:
		return count
	}
}

// total returns the sum of the first n elements.
func total(n int) (sum int) {
	for x := range byte(period + 1) {
		sum += int(x) * occurrences(x, n)
	}
	return sum
}

// A trial runs functions of the input on one target.
type trial struct {
	*testing.T
	target string
	input  []byte
}

func try[R any](t trial, f func(octets) ops.Rep[R]) (R, error) {
	debug.FreeOSMemory()
	debug.FreeOSMemory() // for what pools held
	compiled := testkit.Must(kiln.Compile1(t.Context(), f, kiln.Target(t.target)))
	defer func() { testkit.Must(0, compiled.Close()) }()
	return compiled.Call(t.Context(), t.input)
}

func wantValue[R comparable](t trial, want R, f func(octets) ops.Rep[R]) {
	if got, err := try(t, f); got != want || err != nil {
		t.Errorf("got %v and the error %v, want %v", got, err, want)
	}
}

// wantElements checks all those near the ends and near 2³¹, and a sample of the rest.
func wantElements(t trial, n int, want func(i int) byte, f func(octets) octets) {
	got, err := try(t, f)
	if len(got) != n || err != nil {
		t.Fatalf("got %d elements and the error %v, want %d", len(got), err, n)
	}
	for i := 0; i < n; i++ {
		if got[i] != want(i) {
			t.Fatalf("element %d is %d, want %d", i, got[i], want(i))
		}
		const near, stride = 1 << 14, 4099
		if min(i, n-i, max(i-1<<31, 1<<31-i)) > near {
			i += stride - 1
		}
	}
}

func wide(x octet) integer { return ops.Convert[int](x) }
func one[T any](T) integer { return ops.Const(1) }

// smooth adds to each element the next, and doubles the last.
func smooth(xs octets) octets {
	return ops.Tabulate(ops.Len(xs), func(i integer) octet {
		return ops.Add(ops.At(xs, i), ops.At(xs, ops.Min(ops.AddC(i, 1), ops.SubC(ops.Len(xs), 1))))
	})
}

func smoothed(times, i int) byte {
	if times == 0 {
		return element(i)
	}
	return smoothed(times-1, i) + smoothed(times-1, min(i+1, huge-1))
}

var hugeTests = map[string]func(trial){
	"map": func(t trial) {
		wantElements(t, huge, func(i int) byte { return 3 * element(i) }, func(xs octets) octets {
			return ops.Map(xs, func(x octet) octet { return ops.MulC(x, 3) })
		})
	},
	"reduce": func(t trial) {
		wantValue(t, total(huge), func(xs octets) integer { return ops.Sum(ops.Map(xs, wide)) })
	},
	"minimum": func(t trial) { wantValue(t, zeroAt, ops.MinIndex) },
	"filter": func(t trial) {
		wantElements(t, huge-1, func(i int) byte { return element(i + i/zeroAt) }, func(xs octets) octets {
			return ops.Filter(xs, func(x octet) ops.Rep[bool] { return ops.Ne(x, ops.Const[byte](0)) })
		})
	},
	"scan": func(t trial) {
		wantElements(t, huge, func(i int) byte { return byte(total(i + 1)) }, func(xs octets) octets { return ops.Scan(xs, ops.Const[byte](0), ops.Add) })
	},
	"gather": func(t trial) {
		wantElements(t, huge, func(i int) byte { return element(i - i>>30) }, func(xs octets) octets {
			return ops.Gather(xs, ops.Tabulate(ops.Len(xs), func(i integer) integer { return ops.Sub(i, ops.Shr(i, ops.Const(30))) }))
		})
	},
	"stencil": func(t trial) {
		wantElements(t, huge, func(i int) byte { return smoothed(3, i) }, func(xs octets) octets {
			v := ops.NewVar(xs)
			ops.For(ops.Const(3), func(integer) { v.Set(smooth(v.Get())) })
			return v.Get()
		})
	},
	"rows": func(t trial) {
		const whole = huge / period * period
		wantElements(t, whole/period, func(int) byte { return byte(total(period)) }, func(xs octets) octets {
			return ops.Map(ops.Rows(ops.Slice(xs, ops.Const(0), ops.Const(whole)), ops.Const(period)), ops.Sum)
		})
	},
	"groups": func(t trial) {
		groups := testkit.Must(try(t, func(xs octets) ops.Rep[[]ops.Pair[byte, int]] { return ops.GroupReduce(xs, itself, one, ops.Add) }))
		if len(groups) != period+1 || slices.ContainsFunc(groups, func(g ops.Pair[byte, int]) bool { return g.Second != occurrences(g.First, huge) }) {
			t.Errorf("got %v", groups)
		}
	},
	"buckets": func(t trial) {
		wantValue(t, huge-1, func(xs octets) integer {
			key := func(x octet) octet { return ops.Min(x, ops.Const[byte](1)) }
			return ops.At(ops.GroupReduceDense(xs, ops.Const(2), key, one, ops.Const(0), ops.Add), ops.Const(1))
		})
	},
	"sort": func(t trial) {
		ends := []int{1} // of the run of each value
		for x := range byte(period) {
			ends = append(ends, ends[x]+occurrences(x+1, huge))
		}
		wantElements(t, huge, func(i int) byte { x, _ := slices.BinarySearch(ends, i+1); return byte(x) }, ops.Sort)
	},
	"text": func(t trial) {
		f := testkit.Must(kiln.Compile1(t.Context(), func(s ops.Rep[string]) integer { return ops.IndexOf(s, ops.Const("\x00")) }, kiln.Target(t.target)))
		if got, err := f.Call(t.Context(), unsafe.String(&t.input[0], huge)); got != zeroAt || err != nil {
			t.Errorf("got %d and the error %v, want %d", got, err, zeroAt)
		}
	},
	"beyond 2³²": func(t trial) {
		wantValue(t, 2*huge+5, func(xs octets) integer {
			return ops.MinIndex(ops.Tabulate(ops.AddC(ops.MulC(ops.Len(xs), 2), 9), func(i integer) integer { return ops.Abs(ops.SubC(i, 2*huge+5)) }))
		})
	},
	"trap": func(t trial) {
		_, err := try(t, func(xs octets) octet {
			return ops.Sum(ops.Tabulate(ops.Len(xs), func(i integer) octet { return ops.At(xs, ops.AddC(i, 1)) }))
		})
		if trap, ok := errors.AsType[*kiln.Trap](err); !ok || strings.Count(trap.Message, fmt.Sprint(huge)) != 2 {
			t.Errorf("got the error %v, want one with the index and the length %d", err, huge)
		}
	},
}

func TestHugeArrays(t *testing.T) {
	if os.Getenv("KILN_TEST_HUGE") == "" {
		t.Skip("it needs 9 GiB; set KILN_TEST_HUGE=1")
	}
	input := kiln.Make[byte](huge)
	for i := range period {
		input[i] = element(i)
	}
	for done := period; done < huge; {
		done += copy(input[done:], input[:done])
	}
	input[zeroAt] = 0

	samples := map[string][]string{"go": {"map", "minimum", "trap"}, "llvm": {"filter", "gather", "minimum", "trap"}}
	for target, tool := range map[string]string{"c": "cc", "go": "go", "llvm": "clang"} {
		for name, test := range hugeTests {
			if target == "c" || slices.Contains(samples[target], name) {
				t.Run(target+"/"+name, func(t *testing.T) {
					testenv.Need(t, tool)
					test(trial{t, target, input})
				})
			}
		}
	}
}
