package kiln_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/kiln-dsl/kiln"

var loadModule = sync.OnceValue(func() []*packages.Package {
	return must(packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports}, "./..."))
})

// fromSource returns settings that find types without compiling anything, which takes a small part of
// the time. Only the files that whole accepts keep the bodies of their functions.
func fromSource(whole func(file string) bool, env ...string) *packages.Config {
	return &packages.Config{
		Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedTypesSizes,
		Env:  slices.Concat(os.Environ(), env, []string{"CGO_ENABLED=0"}),
		ParseFile: func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
			file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
			if err == nil && !whole(name) {
				for _, d := range file.Decls {
					if f, ok := d.(*ast.FuncDecl); ok {
						f.Body = nil
					}
				}
			}
			return file, err
		},
	}
}

func TestImports(t *testing.T) {
	t.Parallel()
	// A folder may import its own subfolders and these. The root and cmd may import anything.
	allowed := map[string][]string{
		"ir":                  {"internal/callsite"},
		"lms":                 {"ir", "internal/callsite", "internal/stage"},
		"ops":                 {"ir", "internal/callsite", "internal/stage", "lms"},
		"fusion":              {"ir", "internal/callsite"},
		"codegen":             {"ir", "internal/callsite", "internal/sealed", "internal/plan", "internal/recording"},
		"runtime":             {"ir", "internal/plan", "internal/golayout", "internal/recording", "internal/ranks", "internal/sealed", "internal/service", "codegen"},
		"profiler":            {"ir", "internal/recording", "internal/page", "internal/sealed", "codegen", "runtime"},
		"internal/recording":  {"ir"},
		"internal/callsite":   {},
		"internal/sealed":     {},
		"internal/service":    {"codegen", "internal/ranks", "internal/recording"},
		"internal/api":        {},
		"internal/page":       {},
		"internal/browser":    {"internal/testenv"},
		"internal/stage":      {"ir", "internal/golayout", "internal/callsite"},
		"internal/ranks":      {"ir", "internal/valuecodec"},
		"internal/distribute": {"ir", "internal/golayout", "internal/ranged", "internal/ranks"},
		"internal/ranged":     {"ir", "internal/callsite"},
		"internal/tile":       {"ir", "internal/ranged"},
		"internal/valuecodec": {},
		"internal/checkpoint": {"internal/ranks", "internal/valuecodec"},
		"internal/plan":       {"ir"},
		"internal/golayout":   {"ir"},
		"internal/prelude":    {"ir", "internal/callsite", "internal/bigmath"},
		"internal/interp":     {"ir", "internal/bigmath"},
		"internal/bigmath":    {},
		"scripts":             {"benchmarks", "internal/recording"},
		"internal/fakecuda":   {},
		"internal/exporter":   {"", "internal/lifter"},
		"internal/random":     {},
		"internal/testenv":    {"internal/fakecuda"},
		"internal/testkit":    {},
		"internal/mpitest":    {},
		"internal/gputest":    {},
		"internal/stress":     {},
		"internal/lifter":     {},
		"internal/oracle":     {"", "ir", "ops", "internal/stage", "internal/testenv"},
		"lift":                {"ir", "internal/callsite", "internal/stage", "internal/bigmath", "lms", "ops"},
		"kilntest":            {"", "lms"},
		"dsls":                {"", "lms", "ops"},
		"benchmarks":          {"", "ops", "lift", "dsls"},
		"examples":            {"", "ir", "lms", "ops", "lift", "dsls", "internal/numbers"},
		"internal/numbers":    {"lms", "ops", "lift"},
	}
	folder := func(path string) string {
		return regexp.MustCompile(`^(internal/)?[^/]*`).FindString(strings.TrimPrefix(path[len(module):], "/"))
	}
	for _, p := range loadModule() {
		if !strings.HasPrefix(p.PkgPath, module+"/") || folder(p.PkgPath) == "cmd" {
			continue
		}
		from := folder(p.PkgPath)
		if allowed[from] == nil {
			t.Errorf("%s is not in the table", p.PkgPath)
		}
		for path := range p.Imports {
			if strings.HasPrefix(path, module) && folder(path) != from && !slices.Contains(allowed[from], folder(path)) {
				t.Errorf("%s imports %s", p.PkgPath, path)
			}
		}
	}
}

// A worker of the Go target is built from these packages alone, and each import slows every build.
func TestWorkerImportsLittle(t *testing.T) {
	t.Parallel()
	const prefix = module + "/runtime/internal/"
	allowed := []string{"errors", "io", "math", "math/bits", "runtime", "runtime/metrics", "slices", "strings", "sync", "sync/atomic", "syscall", "time", "unsafe"}
	var own []string
	for _, name := range []string{"engine", "memory", "pool", "serve", "wire"} {
		own = append(own, prefix+name)
	}
	for _, p := range loadModule() {
		for path := range p.Imports {
			if slices.Contains(own, p.PkgPath) && !slices.Contains(own, path) && !slices.Contains(allowed, path) {
				t.Errorf("%s imports %s", p.PkgPath, path)
			}
		}
	}
}

// snippetImports are the packages that a snippet may use without importing them.
var snippetImports = sync.OnceValue(func() []string {
	paths := []string{"context", "errors", "fmt", "io", "log", "math", "os", "path/filepath", "testing", "gonum.org/v1/gonum/mat"}
	for _, p := range loadModule() {
		if p.Name != "main" && !regexp.MustCompile(`/(internal|benchmarks|lift/)`).MatchString(p.PkgPath) {
			paths = append(paths, p.PkgPath)
		}
	}
	return paths
})

// snippetNames are the names that snippets use for packages, where those are not their own.
var snippetNames = map[string]string{module + "/dsls/optiql": "ql"}

func snippetHeader() string {
	header := "package main\n"
	for _, path := range snippetImports() {
		header += fmt.Sprintf("import %s %q\n", snippetNames[path], path)
	}
	return header
}

var loadSnippetImports = sync.OnceValue(func() []*packages.Package {
	// These are most of the source, and only the insides of the packages above use them.
	unseen := regexp.MustCompile(`/(github.com/(andybalholm|apache|goccy|klauspost/compress)|google.golang.org|golang.org/x|src/(crypto|net|vendor))[/@]`)
	config := fromSource(func(string) bool { return false })
	parse := config.ParseFile
	config.ParseFile = func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
		if unseen.MatchString(filepath.ToSlash(name)) {
			return parser.ParseFile(files, name, source, parser.PackageClauseOnly)
		}
		return parse(files, name, source)
	}
	return must(packages.Load(config, snippetImports()...))
})

// A snippetImporter finds its own packages, and those of snippetImports.
type snippetImporter []*types.Package

func (own snippetImporter) Import(path string) (*types.Package, error) {
	if i := slices.IndexFunc(own, func(p *types.Package) bool { return p.Path() == path }); i >= 0 {
		return own[i], nil
	}
	for p := range packages.Postorder(loadSnippetImports()) {
		if p.PkgPath == path {
			return p.Types, nil
		}
	}
	return nil, os.ErrNotExist
}

// typeErrors returns the errors in a package, other than unused imports.
func typeErrors(positions *token.FileSet, files []*ast.File, importer snippetImporter) (all []types.Error) {
	unused := regexp.MustCompile(`imported (as \w+ )?and not used`)
	config := types.Config{Importer: importer, Error: func(err error) {
		if e, _ := errors.AsType[types.Error](err); !unused.MatchString(e.Msg) {
			all = append(all, e)
		}
	}}
	_, _ = config.Check("main", positions, files, nil) // the same errors went to the function above
	return all
}

// typeCheck returns the first error in some declarations.
func typeCheck(declarations string) error {
	positions := token.NewFileSet()
	file := must(parser.ParseFile(positions, "main.go", snippetHeader()+declarations, 0))
	if all := typeErrors(positions, []*ast.File{file}, nil); len(all) > 0 {
		return all[0]
	}
	return nil
}

func TestIllTypedProgramsDoNotCompile(t *testing.T) {
	t.Parallel()
	const scope = `type row struct{ A int }
		func f(ctx context.Context, i ops.Rep[int], x ops.Rep[float64], b ops.Rep[bool], xs ops.Rep[[]int], v ops.Var[int]) { _ = `
	// Each bad expression has a good twin, to show that it fails for the intended reason.
	for bad, good := range map[string]string{
		"ops.Add(i, x)":                           "ops.Add(ops.Convert[float64](i), x)",
		"ops.Add(b, b)":                           "ops.And(b, b)",
		"ops.Add(i, 1)":                           "ops.AddC(i, 1)",
		"ops.AddC(i, 1.5)":                        "ops.AddC(x, 1.5)",
		"ops.Rem(x, x)":                           "ops.Rem(i, i)",
		"ops.Exp(i)":                              "ops.Exp(x)",
		"ops.Shl(i, x)":                           "ops.Shl(i, i)",
		"ops.Lt(b, b)":                            "ops.Eq(b, b)",
		"ops.Eq(xs, xs)":                          "lms.Same(xs, xs)",
		"i == i":                                  "ops.Eq(i, i)",
		"ops.Rep[float64](i)":                     "ops.Rep[int](i)",
		"ops.Select(i, x, x)":                     "ops.Select(b, x, x)",
		"ops.Select(b, i, x)":                     "ops.Select(b, i, i)",
		"ops.At(xs, x)":                           "ops.At(xs, i)",
		"ops.Len(i)":                              "ops.Len(xs)",
		"ops.Map(xs, ops.Not)":                    "ops.Map(xs, ops.Neg)",
		"ops.Filter(xs, ops.Neg[int])":            "ops.Filter(ops.Const([]bool{}), ops.Not)",
		"ops.Reduce(xs, x, ops.Add)":              "ops.Reduce(xs, i, ops.Add)",
		"func() { v.Set(x) }":                     "func() { v.Set(i) }",
		"func() { ops.Thaw(xs).Set(i, b) }":       "func() { ops.Thaw(xs).Set(i, i) }",
		"ops.Struct(ops.Field[row, int]{}.Is(x))": "ops.Struct(ops.Field[row, int]{}.Is(i))",
		"func() { kiln.Compile1(ctx, func(int) int { return 0 }) }":      "func() { kiln.Compile1(ctx, ops.Not) }",
		"func() { f, _ := kiln.Compile1(ctx, ops.Not); f.Call(ctx, 1) }": "func() { f, _ := kiln.Compile1(ctx, ops.Not); f.Call(ctx, true) }",
	} {
		if typeCheck(scope+bad+"}") == nil {
			t.Errorf("%s compiles", bad)
		}
		if err := typeCheck(scope + good + "}"); err != nil {
			t.Errorf("%s: %v", good, err)
		}
	}
}
