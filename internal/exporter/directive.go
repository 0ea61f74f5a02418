package exporter

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/mod/module"

	"github.com/kiln-dsl/kiln/internal/lifter"
)

const (
	exportDirective = "//kiln:export"
	liftDirective   = "//kiln:lift"
)

// An output is a folder to generate, and what goes in it.
type output struct {
	form
	exports []*export
}

// A form is what the exports of one output must agree on.
type form struct {
	dir     string // within the package's, with slashes
	library string // the name of the C library, or "" for a Go package
	llvm    bool   // the library's kernels are LLVM IR
	pureGo  bool
}

// An export is one directive.
type export struct {
	pos    token.Pos
	name   string
	params []string
	staged string        // an expression for the staging function
	decl   *ast.FuncDecl // of that
}

// arguments returns those of a comment, if it is the directive.
func arguments(c *ast.Comment, directive string) (args []string, ok bool) {
	words := strings.Fields(c.Text)
	return words[1:], words[0] == directive
}

// outputs finds the directives, and reports all that are at fault.
func (p *pkg) outputs() (outputs []*output, err error) {
	for _, file := range p.files {
		marked := map[*ast.CommentGroup]*ast.FuncDecl{}
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok {
				marked[f.Doc] = f
			}
		}
		for _, group := range file.Comments {
			for _, c := range group.List {
				if args, ok := arguments(c, exportDirective); ok {
					var fault error
					if outputs, fault = p.add(outputs, marked[group], c.Pos(), args); fault != nil {
						err = errors.Join(err, p.errorf(c.Pos(), "%v", fault))
					}
				}
			}
		}
	}
	return outputs, err
}

func (p *pkg) add(outputs []*output, f *ast.FuncDecl, pos token.Pos, args []string) ([]*output, error) {
	if f == nil {
		return outputs, errors.New(exportDirective + " must be in the comment of a function")
	}
	e, err := p.newExport(f)
	if err != nil {
		return outputs, err
	}
	form, name, err := p.parse(args)
	if err != nil {
		return outputs, err
	}
	if e.pos, e.name = pos, cmp.Or(name, e.name); form.library == "" && !token.IsExported(e.name) {
		return outputs, fmt.Errorf("a Go package cannot export the name %s; give one that starts with a capital, with name=", e.name)
	}
	for _, o := range outputs {
		switch i := slices.IndexFunc(o.exports, func(other *export) bool { return other.name == e.name }); {
		case o.dir != form.dir:
			continue
		case o.form != form:
			return outputs, fmt.Errorf("the export at %v goes to the folder %s too, so they must agree on c, llvm, lib= and purego", p.fset.Position(o.exports[0].pos), o.dir)
		case i >= 0:
			return outputs, fmt.Errorf("the export at %v has the name %s too; give another with name=", p.fset.Position(o.exports[i].pos), e.name)
		}
		o.exports = append(o.exports, e)
		return outputs, nil
	}
	return append(outputs, &output{form, []*export{e}}), nil
}

var notInCName = regexp.MustCompile(`\W`)

func (p *pkg) parse(args []string) (f form, name string, err error) {
	given := map[string]string{}
	for _, arg := range args {
		key, value, _ := strings.Cut(arg, "=")
		if _, again := given[key]; again {
			return f, "", fmt.Errorf("%s is given twice", key)
		}
		switch given[key] = value; {
		case arg == "c" || arg == "llvm" || arg == "purego":
		case key == "name" || key == "lib":
			if !token.IsIdentifier(value) {
				return f, "", fmt.Errorf("%s= must be followed by an identifier", key)
			}
		case key == "dir":
			if module.CheckImportPath(value) != nil {
				return f, "", errors.New("dir= must be followed by a folder inside that of the package, such as internal/fast")
			}
		default:
			return f, "", fmt.Errorf("%s does not take %q, but only c, llvm, purego, name=, dir= and lib=", exportDirective, arg)
		}
	}
	_, c := given["c"]
	_, f.llvm = given["llvm"]
	c = c || f.llvm
	_, f.pureGo = given["purego"]
	switch f.dir = given["dir"]; {
	case c && f.pureGo:
		err = errors.New("purego is for a Go package, and c or llvm for a C library")
	case c:
		f.dir, f.library = cmp.Or(f.dir, "clib"), cmp.Or(given["lib"], notInCName.ReplaceAllString(path.Base(majorVersion.ReplaceAllString(p.path, "")), "_"))
	case given["lib"] != "":
		err = errors.New("lib= names a C library, so it needs c or llvm too")
	default:
		if f.dir = cmp.Or(f.dir, "fast"); !token.IsIdentifier(path.Base(f.dir)) {
			err = fmt.Errorf("%s cannot be the name of a Go package", path.Base(f.dir))
		}
	}
	return f, given["name"], err
}

func (p *pkg) newExport(f *ast.FuncDecl) (*export, error) {
	name, fields := f.Name.Name, f.Type.Params.List
	e := &export{name: capitalized(name), staged: name, decl: f}
	generic, base := f.Type.TypeParams != nil, ""
	if f.Recv != nil && len(f.Recv.List) == 1 {
		receiver := types.ExprString(f.Recv.List[0].Type)
		base = strings.Trim(receiver, "(*)")
		e.name, e.staged, generic = capitalized(base)+e.name, "("+receiver+")."+name, strings.Contains(base, "[")
		fields = slices.Concat(f.Recv.List, fields)
	}
	if generic {
		return nil, errors.New("a generic function cannot be exported; mark one that calls it with the types that you need")
	}
	for _, field := range fields {
		for _, id := range field.Names {
			e.params = append(e.params, id.Name)
		}
		if len(field.Names) == 0 {
			e.params = append(e.params, "_")
		}
	}
	for i := range e.params {
		if e.params[i] == "_" {
			e.params[i] = fmt.Sprint("arg", i+1)
		}
	}

	if slices.ContainsFunc(f.Doc.List, func(c *ast.Comment) bool { _, ok := arguments(c, liftDirective); return ok }) {
		e.staged = lifter.TwinName(base, name)
		if e.decl = p.function(e.staged); e.decl == nil {
			return nil, fmt.Errorf("the twin %s has not been generated", e.staged)
		}
		return e, nil
	}
	if f.Type.Results != nil {
		fields = slices.Concat(fields, f.Type.Results.List)
	}
	if i := slices.IndexFunc(fields, func(field *ast.Field) bool { return isPlain(field.Type) }); i >= 0 {
		return nil, fmt.Errorf("%s is not a staging function, since %s is not a Rep or a Buffer; if it is plain Go, mark it %s too",
			f.Name.Name, types.ExprString(fields[i].Type), liftDirective)
	}
	return e, nil
}

// isPlain reports whether it takes no type checker to see that a type is not staged.
func isPlain(t ast.Expr) bool {
	switch t := t.(type) {
	case *ast.Ident:
		return types.Universe.Lookup(t.Name) != nil
	case *ast.ArrayType, *ast.MapType, *ast.FuncType, *ast.Ellipsis:
		return true
	}
	return false
}

func capitalized(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + name[size:]
}

var majorVersion = regexp.MustCompile(`/v[0-9]+$`)
