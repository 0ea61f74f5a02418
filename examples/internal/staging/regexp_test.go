package staging

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/ops"
)

func randomText(random *rand.Rand, alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func TestRegexp(t *testing.T) {
	t.Parallel()
	patterns := []string{``, `a*`, `(a|b)*abb`, `(a*)*b?`, `[^a]+1{1,2}`, `(?i)a.\d|b+`, `(ab|a)(1|b1)?`, `(?s).*\n`}
	random, texts := rand.New(rand.NewPCG(1, 2)), make([]string, 1000)
	for i := range texts {
		texts[i] = randomText(random, "aaabbbA11\n", i%6)
	}
	got := must(kilntest.Compile1(t, func(texts ops.Rep[[]string]) ops.Rep[[8][]bool] {
		var matches []ops.Rep[[]bool]
		for _, pattern := range patterns {
			matches = append(matches, ops.Map(texts, must(ParseRegexp(pattern)).Match))
		}
		return ops.Array[[8][]bool](matches...)
	}).Call(texts))
	for k, pattern := range patterns {
		r, standard := must(ParseRegexp(pattern)), regexp.MustCompile(`^(?:`+pattern+`)$`)
		for i, text := range texts {
			if want := standard.MatchString(text); got[k][i] != want || r.Interpret(text) != want {
				t.Errorf("%q on %q: compiled %v, interpreted %v, want %v", pattern, text, got[k][i], r.Interpret(text), want)
			}
		}
		if !slices.Contains(got[k], true) {
			t.Errorf("no text matches %q", pattern)
		}
	}
	for _, pattern := range []string{`(`, `^a`, `a\b`} {
		if _, err := ParseRegexp(pattern); err == nil {
			t.Errorf("%q is taken", pattern)
		}
	}
}

func TestNothingOfTheInterpreterIsLeft(t *testing.T) {
	t.Parallel()
	match := must(ParseRegexp(`(a|b)*abb`)).Match
	wantCount(t, match, 1, "for ")
	wantCount(t, match, 1, "[") // the read of the text
	wantCount(t, match, 0, "if ")
}

func BenchmarkRegexp(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, c := range []struct{ pattern, text string }{
		{`(a|b)*a(a|b){8}`, randomText(random, "ab", 1<<20) + "abbbbbbbb"},
		{`.*[a-z]+@[a-z]+\.(com|org).*`, randomText(random, "abcdefghijklmnopqrstuvwxyz   ", 1<<20) + "a@b.org"},
	} {
		r := must(ParseRegexp(c.pattern))
		compiled := must(kiln.Compile1(b.Context(), r.Match, kiln.Threads(1)))
		run := func(name string, match func(string) bool) {
			b.Run(fmt.Sprint(i, "/", name), func(b *testing.B) {
				b.SetBytes(int64(len(c.text)))
				for b.Loop() {
					if !match(c.text) {
						b.Fatal("the text does not match")
					}
				}
			})
		}
		run("interpreted", r.Interpret)
		run("standard", regexp.MustCompile(`^(?:`+c.pattern+`)$`).MatchString)
		run("staged", func(text string) bool { return must(compiled.Call(b.Context(), text)) })
	}
}
