package recording

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
)

// Assemble returns a recording of a program and a collective step, which are given as JSON and need
// not make sense. The bytes of counts are the counters in turn, and those of spans their section.
func Assemble(program, collective string, counts, spans []byte) []byte {
	var sections []byte
	add := func(kind sectionKind, text string, counters []byte) {
		zipped := describe(json.RawMessage(text)).zipped
		for _, word := range []int{int(kind), len(zipped), len(counters) / 8} {
			sections = binary.LittleEndian.AppendUint64(sections, uint64(word))
		}
		sections = append(append(append(sections, zipped...), make([]byte, -len(zipped)&7)...), counters[:len(counters)&^7]...)
	}
	take := func(n int) (counters []byte) {
		for i := range min(n, 1<<12) {
			x := 0.0
			if len(counts) > 0 {
				x = math.Floor(math.Pow(1.25, float64(counts[i%len(counts)]))) - 1
			}
			counters = binary.LittleEndian.AppendUint64(counters, math.Float64bits(x))
		}
		return counters
	}
	header := make([]byte, 8*headerCounters)
	add(headerSection, `{"cores":2}`, header)
	size := len(sections) - len(header) + 8*fileBytes
	var p Program
	_ = json.Unmarshal([]byte(program), &p) // the reader must refuse what this does
	add(programSection, program, take(p.rows()[len(p.Steps)+1]))
	add(collectiveSection, collective, take(collectiveCounters))
	add(regionSection, `"region"`, take(2))
	add(spansSection, "null", spans)
	binary.LittleEndian.PutUint64(sections[size:], math.Float64bits(float64(magicBytes+len(sections))))
	start := make([]byte, magicBytes)
	copy(start, fmt.Sprintf("%s%d\n", magic, Version))
	return append(start, sections...)
}

// AppendSpan appends a span as its section has it.
func AppendSpan(spans []byte, s Span) []byte {
	for _, word := range s.words() {
		spans = binary.LittleEndian.AppendUint64(spans, word)
	}
	return spans
}
