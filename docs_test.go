package kiln_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-dsl/kiln"
	. "github.com/kiln-dsl/kiln/ops"
)

// textsOf returns the text of each file under a folder that has the extension, by its path.
func textsOf(root, extension string) map[string]string {
	texts := map[string]string{}
	must(0, fs.WalkDir(os.DirFS("."), root, func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && name != root && (d.Name() == "testdata" || d.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) == extension:
			texts[name] = string(must(os.ReadFile(name)))
		}
		return nil
	}))
	return texts
}

var (
	pages   = sync.OnceValue(func() map[string]string { return textsOf(".", ".md") })
	fenced  = regexp.MustCompile("(?ms)^```(\\S*)\n(.*?)^```$")
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
)

func prose(page string) string { return fenced.ReplaceAllString(pages()[page], "") }

// A snippet is a block of code on a page.
type snippet struct {
	language, code string
	line           int
}

func snippets(page string) (all []snippet) {
	text := pages()[page]
	for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
		all = append(all, snippet{text[at[2]:at[3]], text[at[4]:at[5]], 1 + strings.Count(text[:at[4]], "\n")})
	}
	return all
}

// isExcerpt reports whether each paragraph of some code is in the examples, which are built, lifted and tested.
func isExcerpt(code, examples string) bool {
	code = regexp.MustCompile(`(?m)^//(go:generate|kiln:export).*\n+`).ReplaceAllString(code, "")
	return !slices.ContainsFunc(strings.Split(code, "\n\n"), func(part string) bool { return !strings.Contains(examples, part) })
}

// generatedPackage returns the types of a package like that which docs/deployment.md calls fast.
func generatedPackage(t *testing.T) *types.Package {
	type (
		Body  struct{ Mass float64 }
		Stats struct{ Mean float64 }
	)
	generated := must(kiln.GenerateGo(t.Context(), "example.com/app/fast", []kiln.Export{
		{Name: "Squares", Staged: Sum[[]float64]},
		{Name: "Step", Staged: func(bodies Rep[[]Body], _ Rep[float64]) Rep[[]Body] { return bodies }},
		{Name: "Summarize", Staged: func(Rep[[]float64]) Rep[Stats] { return Const(Stats{}) }},
	}, kiln.Target("go")))
	files := token.NewFileSet()
	config := types.Config{Importer: snippetImporter{}, IgnoreFuncBodies: true, Error: func(error) {}} // its own imports are not needed
	p, _ := config.Check("example.com/app/fast", files, []*ast.File{must(parser.ParseFile(files, "kiln.go", generated["kiln.go"], 0))}, nil)
	return p
}

// The Go snippets of a page are the files of one package. Each must compile, or else be an excerpt.
func TestDocsCompile(t *testing.T) {
	t.Parallel()
	var examples strings.Builder
	for _, source := range textsOf("examples", ".go") {
		examples.WriteString(source)
	}
	fast := generatedPackage(t)
	header := snippetHeader() + fmt.Sprintf("import %q\n", fast.Path())
	for page := range pages() {
		if stray := regexp.MustCompile("(?m)^.*(```|~~~|<pre|<code).*|^(    |\t).*").FindString(prose(page)); stray != "" {
			t.Errorf("%s has code that is not between fences at the start of a line: %s", page, stray)
		}
		var files []*ast.File
		positions, excerpts := token.NewFileSet(), map[*token.File]bool{}
		for _, s := range snippets(page) {
			switch s.language {
			case "go":
			case "sh", "text":
				continue
			default:
				if page != cPage || s.language != "c" && s.language != "python" {
					t.Errorf("%s:%d: no test runs code in the language %q; mark output as text", page, s.line, s.language)
				}
				continue
			}
			excerpt := isExcerpt(s.code, examples.String())
			if !excerpt && strings.Contains(s.code, "//kiln:lift") {
				t.Errorf("%s:%d: lifted code must be an excerpt of an example, so that it is known to lift", page, s.line)
			}
			source := fmt.Sprintf("//line %s:%d\n%s", page, s.line, s.code)
			if !strings.HasPrefix(s.code, "package ") {
				source = header + source
			}
			file, err := parser.ParseFile(positions, "", source, 0)
			if err != nil {
				t.Errorf("a snippet must be whole declarations: %v", err)
				continue
			}
			files, excerpts[positions.File(file.Pos())] = append(files, file), excerpt
		}
		for _, err := range typeErrors(positions, files, snippetImporter{fast}) {
			if !excerpts[positions.File(err.Pos)] {
				t.Error(err)
			}
		}
	}
}

const cPage = "docs/deployment.md"

func TestDocsCallACLibrary(t *testing.T) {
	t.Parallel()
	positive := func(xs Rep[[]float64]) Rep[[]float64] {
		return Filter(xs, func(x Rep[float64]) Rep[bool] { return Gt(x, Const(0.0)) })
	}
	p := newCProject(t, must(kiln.GenerateC(t.Context(), "stats", []kiln.Export{{Name: "positive", Staged: positive}})))
	p.cc(t, "-O0", "-shared", "stats.c", "-o", "libstats.so", "-lm")
	for _, s := range snippets(cPage) {
		switch s.language {
		case "c":
			p.run(t, []byte(s.code), append(cCompiler(), "-Wall", "-Werror", "-x", "c", "-", "-x", "none", "./libstats.so", "-o", "main")...)
			want(t, "1.5 3\n")(p.try(t, nil, "./main"))
		case "python":
			t.Run("python", func(t *testing.T) {
				if _, err := exec.LookPath("python3"); err != nil {
					t.Skip(err)
				}
				want(t, "[1.5, 3.0]\n")(p.try(t, []byte(s.code), "python3", "-"))
			})
		}
	}
}

// anchors counts the headings of a page, by the names that GitHub gives them.
func anchors(page string) map[string]int {
	names, dropped := map[string]int{}, regexp.MustCompile(`[^\pL\pN _-]`)
	for _, h := range heading.FindAllStringSubmatch(prose(page), -1) {
		names[strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")]++
	}
	return names
}

func TestDocsLinks(t *testing.T) {
	t.Parallel()
	links, code := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile("`[^`]*`")
	for page := range pages() {
		for _, link := range links.FindAllStringSubmatch(code.ReplaceAllString(prose(page), ""), -1) {
			file, anchor := page, link[2]
			if link[1] != "" {
				file = path.Join(path.Dir(page), link[1])
			}
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if n := anchors(file)[anchor]; anchor != "" && n != 1 {
				t.Errorf("%s: %s has %d headings for #%s", page, file, n, anchor)
			}
		}
		if path.Dir(page) == "docs" && !strings.Contains(pages()["README.md"], "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
	mention := regexp.MustCompile(`docs/[\w-]+\.md`)
	for name, source := range textsOf(".", ".go") {
		for _, page := range mention.FindAllString(source, -1) {
			if pages()[page] == "" {
				t.Errorf("%s names %s, which does not exist", name, page)
			}
		}
	}
}

func TestDocsNameWhatExists(t *testing.T) {
	t.Parallel()
	errorName, qualified := regexp.MustCompile(`^Err[A-Z]|Error$`), regexp.MustCompile("[`*](\\w+)\\.([A-Z]\\w*)")
	scopes := map[string]*types.Scope{}
	for _, p := range loadSnippetImports() {
		if !strings.HasPrefix(p.PkgPath, module) {
			continue
		}
		scope := p.Types.Scope()
		scopes[p.Name], scopes[snippetNames[p.PkgPath]] = scope, scope
		if p.PkgPath != module && !strings.HasPrefix(p.PkgPath, module+"/dsls/") {
			continue
		}
		for _, name := range scope.Names() {
			o := scope.Lookup(name)
			switch {
			case strings.HasSuffix(o.Type().String(), "TrapKind") && name != "TrapKind":
				name = "`" + name + "`"
			case errorName.MatchString(name):
				name = p.Name + "." + name + "`"
			default:
				continue
			}
			if o.Exported() && !strings.Contains(pages()["docs/limits.md"], name) {
				t.Errorf("docs/limits.md does not explain %s", strings.Trim(name, "`"))
			}
		}
	}
	for page := range pages() {
		for _, name := range qualified.FindAllStringSubmatch(prose(page), -1) {
			if scope := scopes[name[1]]; scope != nil && scope.Lookup(name[2]) == nil {
				t.Errorf("%s names %s.%s, which does not exist", page, name[1], name[2])
			}
		}
	}
}
