package delimited

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomText(random *rand.Rand, n int) string {
	var text strings.Builder
	for range random.IntN(n) {
		text.WriteString(pick(random, "a", "é", "1", "2,5", " ", ",", ";", "\t", "|", `"`, "\n", "\r\n", "\r", "\n1,2,3\n"))
	}
	return text.String()
}

func TestRandomTablesInRandomDialects(t *testing.T) {
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		separator, lineEnd := pick(random, ",", ";", "\t", "|"), pick(random, "\n", "\r\n", "\r")
		mark, trailing, quoteAll := pick(random, ".", ","), pick(random, "", separator), random.IntN(4) == 0
		header := random.IntN(2) == 0

		text := pick(random, "", "Report"+lineEnd+lineEnd, "Report"+separator+separator+lineEnd)
		write := func(cells ...string) {
			for i, cell := range cells {
				if quoteAll || strings.ContainsAny(cell, separator+"\"\r\n") || cell != strings.TrimSpace(cell) {
					cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
				}
			}
			text += strings.Join(cells, separator) + trailing + lineEnd + pick(random, "", "", "", lineEnd)
		}
		if header {
			write("x", "note", "y")
		}
		var notes []string
		var numbers []float64
		var lines []int
		for range 3 + random.IntN(20) {
			x, y, note := float64(random.IntN(1e4))/4, float64(-random.IntN(100)), "n"+randomText(random, 6)
			notes, numbers, lines = append(notes, note), append(numbers, y, x), append(lines, 1+countLines(text))
			write(strings.Replace(fmt.Sprintf("%.2f", x), ".", mark, 1), note, fmt.Sprint(y))
		}
		text += pick(random, "", lineEnd+"Source: us")

		saved := pick(random, text, "\ufeff"+text, encode(utf16LE, "\ufeff"+text))
		table, err := parse(t.Context(), "f.csv", []byte(saved), Options{}, 1+random.IntN(60))
		if err != nil {
			t.Fatalf("seed %d: %q: %v", seed, text, err)
		}
		if table.HasHeader() != header || len(table.Names()) != 3 || !slices.Equal(table.Strings(1), notes) {
			t.Fatalf("seed %d: %q gave %q", seed, text, describe(table))
		}
		if got, err := table.Matrix([]int{2, 0}); !slices.Equal(got, numbers) {
			t.Fatalf("seed %d: %q gave %v, %v", seed, text, got, err)
		}
		for row, line := range lines {
			if table.Line(row) != line {
				t.Fatalf("seed %d: %q has row %d on line %d, not %d", seed, text, row, line, table.Line(row))
			}
		}
	}
}

// FuzzBlockSize checks that any text gives the same table or error wherever its blocks end.
func FuzzBlockSize(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 300 {
		f.Add(randomText(random, 30), uint8(random.IntN(8)), uint8(random.IntN(256)))
	}
	f.Fuzz(func(t *testing.T, text string, size, choices uint8) {
		opts := Options{Separator: []rune{0, 0, ',', ' '}[choices&3], Header: Header(choices >> 2 % 3), Skip: int(choices>>4&3) % 3, KeepSpaces: choices > 200}
		outcome := func(blockSize int) string {
			table, err := parse(t.Context(), "f.csv", []byte(text), opts, blockSize)
			if err != nil {
				return err.Error()
			}
			numbers, err := table.Floats(0)
			return fmt.Sprint(describe(table), numbers, err)
		}
		if whole, split := outcome(len(text)+1), outcome(1+int(size)); whole != split {
			t.Errorf("%q gave %q, and in blocks of %d %q", text, whole, 1+int(size), split)
		}
	})
}
