package lifter

import (
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A file is the twins of the functions in one file of the user's, as they are being written.
type file struct {
	*program
	*types.Info
	pkg      *packages.Package
	parallel map[ast.Stmt]bool
	imports  map[string]string // the name for each path
	defined  map[string]bool   // names that its marked functions declare
}

func twinsOf(source string) string {
	return filepath.Join(filepath.Dir(source), prefix+filepath.Base(source))
}

// liftFile adds what the twins of a file should be.
func (p *program) liftFile(pkg *packages.Package, syntax *ast.File, twins map[string][]byte) {
	source := p.fset.File(syntax.FileStart).Name()
	target := twinsOf(source)
	for _, e := range pkg.Errors {
		if rest, ok := strings.CutPrefix(e.Pos, source+":"); ok && e.Kind == packages.ParseError {
			at := token.Position{Filename: source}
			_, _ = fmt.Sscanf(rest, "%d:%d", &at.Line, &at.Column) // what is missing is left out
			p.problems = append(p.problems, problem{at, e.Msg})
			return
		}
	}
	f := &file{p, pkg.TypesInfo, pkg, p.directives(syntax), map[string]string{}, map[string]bool{}}
	var decls []*ast.FuncDecl
	for _, decl := range syntax.Decls {
		if d, ok := decl.(*ast.FuncDecl); ok && isMarked(d) {
			decls = append(decls, d)
			for n := range ast.Preorder(d) {
				if id, ok := n.(*ast.Ident); ok && f.Defs[id] != nil {
					f.defined[id.Name] = true
				}
			}
		}
	}
	_, err := os.Stat(target)
	switch ours := holdsTwins(target); {
	case decls == nil && ours:
		twins[target] = nil
	case decls == nil:
	case !slices.Contains(pkg.GoFiles, source):
		p.problems = append(p.problems, problem{p.fset.Position(decls[0].Pos()), "a function in a file that imports C cannot be lifted; move it to another"})
	case err == nil && !ours:
		p.report(decls[0].Pos(), "its twin belongs in %s, but that is a file which kiln gen did not write", filepath.Base(target))
	default:
		twins[target] = f.write(syntax, decls)
	}
}

func (f *file) write(syntax *ast.File, decls []*ast.FuncDecl) []byte {
	known := len(f.problems)
	var body strings.Builder
	for _, decl := range decls {
		body.WriteString("\n" + f.twin(decl))
	}
	if len(f.problems) > known {
		return nil
	}

	var b strings.Builder
	b.WriteString(header + "\n")
	for _, group := range syntax.Comments {
		for _, c := range group.List {
			if c.Pos() < syntax.Package && constraint.IsGoBuild(c.Text) {
				b.WriteString(c.Text + "\n\n")
			}
		}
	}
	fmt.Fprintf(&b, "package %s\n\nimport (\n", syntax.Name.Name)
	for _, importPath := range slices.Sorted(maps.Keys(f.imports)) {
		alias := f.imports[importPath]
		if alias == path.Base(importPath) && f.isOwnName(importPath, alias) {
			alias = ""
		}
		fmt.Fprintf(&b, "%s %q\n", alias, importPath)
	}
	source, err := withLines(b.String() + ")\n\nconst _ = " + f.use(kiln+"lift", "lift") + versionCheck + body.String())
	if err != nil {
		f.report(decls[0].Pos(), "kiln gen has a bug, and wrote a twin that is not Go: %v", err)
	}
	return source
}

// isOwnName reports whether a package is known to have a name, so that its import need not give it.
func (f *file) isOwnName(importPath, name string) bool {
	imported := f.pkg.Imports[importPath]
	return strings.HasPrefix(importPath, kiln) || imported != nil && imported.Name == name
}

// isTaken reports whether a name means something all through the file.
func (f *file) isTaken(name string) bool {
	declares := func(scope *types.Scope) bool { return scope.Lookup(name) != nil }
	return declares(types.Universe) || slices.ContainsFunc(f.scopes[f.pkg.PkgPath], declares) || slices.Contains(slices.Collect(maps.Values(f.imports)), name)
}

// mayImport applies Go's rule for internal packages.
func (f *file) mayImport(importPath string) bool {
	i := strings.LastIndex("/"+importPath+"/", "/internal/")
	return i < 0 || i > 0 && strings.HasPrefix(strings.TrimSuffix(f.pkg.PkgPath, "_test")+"/", importPath[:i])
}

// use imports a package, and returns its name and a dot.
func (f *file) use(importPath, name string) string {
	if importPath == f.pkg.PkgPath {
		return ""
	}
	if f.imports[importPath] == "" {
		for f.defined[name] || f.isTaken(name) {
			name += "_"
		}
		f.imports[importPath] = name
	}
	return f.imports[importPath] + "."
}

func (f *file) qualified(pkg *types.Package, name string) string {
	return f.use(pkg.Path(), pkg.Name()) + name
}
