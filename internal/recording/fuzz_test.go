package recording_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/internal/testkit"
	"github.com/kiln-dsl/kiln/profiler"
)

const (
	program = `{"name":"f","at":0,"target":"c","threads":2,"phases":[{"name":"stage","start":1,"end":5}],
		"positions":[{"File":"f.go","Line":1},{"File":"g.go","Line":2}],"stacks":[{"frames":[{"at":0,"function":"f"},{"at":1}],"regions":["r"]}],
		"steps":[{"kind":"while","parent":-1,"graph":0,"wave":0,"terms":0},{"kind":"parallel","kernel":"k","parent":0,"graph":1,"wave":1,"needs":[0],"terms":1,
		"charges":[{"stack":0,"term":0,"cost":2}],"loops":[{"at":[0],"depth":0,"lanes":0,"scalar":"why"}],"notes":[{"topic":"fusion","reason":"why","at":[0,1]}]}],
		"ir":[{"text":"v1","step":1,"at":[0]}],"code":[{"text":"x","step":-1}]}`
	collective = `{"kind":"barrier","rank":0,"ranks":2,"program":0}`
)

var counts = []byte{1, 0, 90, 5, 70}

func spans() (all []byte) {
	for kind := recording.Call; kind <= recording.Communicate; kind++ {
		all = recording.AppendSpan(all, recording.Span{Kind: kind, Start: 10, End: 2000, Bytes: 8})
	}
	return all
}

// checkRead wants an error about the file, or a recording of which every report can be written.
func checkRead(t *testing.T, file []byte) (err error) {
	testkit.InProportion(t, len(file), func() { _, err = recording.Read(bytes.NewReader(file)) })
	if err != nil {
		if !strings.HasPrefix(err.Error(), "it ") {
			t.Fatalf("the error says nothing of the file: %v", err)
		}
		return err
	}
	p := testkit.Must(profiler.Read(bytes.NewReader(file)))
	for _, write := range []func(io.Writer) error{p.WriteTable, p.WriteHTML, p.WriteTrace, p.WritePprof} {
		if err := write(io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	return nil
}

func TestTheSeedIsRead(t *testing.T) {
	if err := checkRead(t, recording.Assemble(program, collective, counts, spans())); err != nil {
		t.Error(err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(recording.Assemble(program, collective, counts, spans()))
	f.Fuzz(func(t *testing.T, file []byte) { _ = checkRead(t, file) })
}

// FuzzDescriptions gets behind the checksums of gzip, which stop nearly all that FuzzRead does to those.
func FuzzDescriptions(f *testing.F) {
	f.Add(program, collective, counts, spans())
	f.Fuzz(func(t *testing.T, program, collective string, counts, spans []byte) {
		_ = checkRead(t, recording.Assemble(program, collective, counts, spans))
	})
}
