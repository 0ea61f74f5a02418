package exporter

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// checkErrors generates a package of one file, in which a comment "// want" comes before each line at fault.
func checkErrors(t *testing.T, source string) {
	t.Helper()
	dir := newModule(t.TempDir())
	write(dir, map[string]string{"p.go": source})
	_, _, err := Generate(t.Context(), dir, nil)
	if err == nil {
		t.Fatal("there is no error")
	}
	got, wanted := strings.Split(err.Error(), "\n"), 0
	for i, line := range strings.Split(source, "\n") {
		if pattern, ok := strings.CutPrefix(strings.TrimSpace(line), "// want "); ok {
			want := regexp.MustCompile(fmt.Sprintf(`^%s:%d:\d+: .*%s`, regexp.QuoteMeta(filepath.Join(dir, "p.go")), i+2, pattern))
			if wanted++; !slices.ContainsFunc(got, want.MatchString) {
				t.Errorf("no error matches %v", want)
			}
		}
	}
	if t.Failed() || len(got) != wanted {
		t.Errorf("the errors are:\n%v", err)
	}
}

func TestBadDirectives(t *testing.T) {
	t.Parallel()
	checkErrors(t, `package p

import "github.com/kiln-dsl/kiln/ops"

// want must be in the comment of a function
//kiln:export
type R = ops.Rep[int]

//kiln:export
//kiln:exported is another directive
// want has the name F too
//kiln:export
// want must agree
//kiln:export name=G purego
// want must agree
//kiln:export name=G c dir=fast
// want does not take "fast"
//kiln:export fast
// want does not take "c=1"
//kiln:export c=1
// want name is given twice
//kiln:export name=A name=B
// want name= must be followed by an identifier
//kiln:export name=a"b
// want cannot export the name g
//kiln:export name=g
// want a folder inside
//kiln:export dir=../out
// want a folder inside
//kiln:export dir=/out
// want a folder inside
//kiln:export dir=.
// want a-b cannot be the name of a Go package
//kiln:export dir=a-b
// want needs c or llvm too
//kiln:export lib=x
// want purego is for a Go package
//kiln:export c purego
// want purego is for a Go package
//kiln:export llvm purego
func f(x R) R {
	// want must be in the comment of a function
	//kiln:export
	return x
}

// want generic
//kiln:export
func generic[T any](x ops.Rep[T]) {}

// want generic
//kiln:export
func (b *box[T]) method() {}

// want \[\]int is not a Rep or a Buffer; if it is plain Go, mark it //kiln:lift too
//kiln:export
func plain(x R, xs []int) {}

//kiln:lift
// want the twin StagedLifted has not been generated
//kiln:export
func Lifted(xs []int) {}
`)
}

func TestExportsCannotNeedTheirOwnOutput(t *testing.T) {
	t.Parallel()
	const head = "package p\nimport (\"example.com/app/fast\"; . \"github.com/kiln-dsl/kiln/ops\")\n"
	checkErrors(t, head+`
var size, _ = fast.F(nil)

// want f depends on the package that is generated from it
//kiln:export
func f() Rep[int] { return Const(size) }
`)
	checkErrors(t, head+`
var size int

// want this init uses the generated package.*p.go:4:1, which an export needs
func init() { size = 3; fast.Configure(fast.Settings{}) }

//kiln:export
func f() Rep[int] { return Const(size) }
`)
}

func TestErrorsOfTheCompilerAreAtTheirDirective(t *testing.T) {
	t.Parallel()
	checkErrors(t, `package p

import ("context"; "github.com/kiln-dsl/kiln/ops")

func init() { println("what the package prints is not the answer") }

//kiln:export
func good(x ops.Rep[int]) ops.Rep[int] { return x }

// want Bad: p.go:13: ops.External cannot be compiled ahead of time
//kiln:export
func bad(x ops.Rep[int]) ops.Rep[int] {
	return ops.External("same", func(_ context.Context, x int) (int, error) { return x, nil }, x)
}
`)
}

func TestNothingMarked(t *testing.T) {
	t.Setenv("PATH", "") // so that it can build nothing
	parent := t.TempDir()
	dir := filepath.Join(parent, "p")
	write(dir, map[string]string{
		"p.go": "package p\n//kiln:export\nfunc f()", "p_test.go": "package p\n//kiln:export\nfunc g()",
		manifestName:   generatedLine + "\r\nfast/kiln.go\r\nfast/mine.go\r\nfast/missing.go\r\n../other.go\r\n",
		"fast/kiln.go": generatedLine, "fast/mine.go": "package fast", "fast/unlisted.go": generatedLine, "../other.go": generatedLine,
	})
	files, stale, err := Generate(t.Context(), dir, map[string][]byte{filepath.Join(dir, "p.go"): nil})
	want := []string{filepath.Join(dir, "fast", "kiln.go"), filepath.Join(dir, manifestName)}
	if len(files) != 0 || !slices.Equal(stale, want) || err != nil {
		t.Errorf("got %d files, the stale ones %v and the error %v; want only %v", len(files), stale, err, want)
	}
}

func TestOnlyGeneratedFilesAreReplaced(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(dir, map[string]string{"ours.go": generatedLine, "mine.go": "package p\n" + generatedLine, "folder/x": ""})
	check(os.Symlink("nowhere", filepath.Join(dir, "link.go")))
	for name, free := range map[string]bool{"new.go": true, "ours.go": true, "mine.go": false, "folder": false, "link.go": false} {
		if _, _, err := claim(dir, map[string][]byte{name: []byte(generatedLine)}); (err == nil) != free {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}
