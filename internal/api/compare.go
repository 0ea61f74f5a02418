package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"
)

// compare returns the differences between two records, which may import the given packages of other modules.
func compare(before, after []byte, others []*types.Package) (report apidiff.Report, err error) {
	old, err := load(before, others)
	if err != nil {
		return report, fmt.Errorf("the record: %w", err)
	}
	now, err := load(after, others)
	if err != nil {
		return report, err
	}
	for _, p := range old {
		changes := []apidiff.Change{{Message: "removed"}}
		if q := find(now, p.Path()); q != nil {
			changes = slices.Concat(apidiff.Changes(p, q).Changes, constraintChanges(p, q))
		}
		for _, c := range changes {
			report.Changes = append(report.Changes, apidiff.Change{Message: p.Path() + ": " + c.Message, Compatible: c.Compatible})
		}
	}
	for _, q := range now {
		if find(old, q.Path()) == nil {
			report.Changes = append(report.Changes, apidiff.Change{Message: q.Path() + ": added", Compatible: true})
		}
	}
	slices.SortFunc(report.Changes, func(a, b apidiff.Change) int { return cmp.Compare(a.Message, b.Message) })
	return report, nil
}

func breaks(r apidiff.Report) bool {
	return slices.ContainsFunc(r.Changes, func(c apidiff.Change) bool { return !c.Compatible })
}

// constraintChanges finds what apidiff overlooks: the type parameters of functions, and the types that a constraint allows.
func constraintChanges(old, now *types.Package) (changes []apidiff.Change) {
	for _, name := range old.Scope().Names() {
		if next := now.Scope().Lookup(name); next != nil {
			if was, is := constraints(old.Scope().Lookup(name)), constraints(next); was != is {
				changes = append(changes, apidiff.Change{Message: fmt.Sprintf("%s: constraints changed from %s to %s", name, was, is)})
			}
		}
	}
	return changes
}

var word = regexp.MustCompile(`[\w./]+`)

// constraints spells out those of a declaration, with numbers for the names of its type parameters.
func constraints(o types.Object) string {
	var names, texts []string
	if generic, ok := o.Type().(interface{ TypeParams() *types.TypeParamList }); ok {
		for param := range generic.TypeParams().TypeParams() {
			names, texts = append(names, param.Obj().Name()), append(texts, param.Constraint().String())
		}
	}
	if set, ok := o.Type().Underlying().(*types.Interface); ok && !set.IsMethodSet() {
		texts = append(texts, set.String())
	}
	return word.ReplaceAllStringFunc(fmt.Sprint(texts), func(name string) string {
		if i := slices.Index(names, name); i >= 0 {
			return fmt.Sprint("$", i)
		}
		return name
	})
}

func find(all []*types.Package, path string) *types.Package {
	if i := slices.IndexFunc(all, func(p *types.Package) bool { return p.Path() == path }); i >= 0 {
		return all[i]
	}
	return nil
}

// load checks the types of the files in a record, and returns their packages, each after those that it imports.
func load(record []byte, others []*types.Package) ([]*types.Package, error) {
	l := &loader{files: txtar.Parse(record).Files, others: others}
	for _, f := range l.files {
		if _, err := l.Import(f.Name); err != nil {
			return nil, err
		}
	}
	return l.loaded, nil
}

type loader struct {
	files          []txtar.File
	others, loaded []*types.Package
}

func (l *loader) Import(path string) (*types.Package, error) {
	if p := find(l.loaded, path); p != nil {
		return p, nil
	}
	i := slices.IndexFunc(l.files, func(f txtar.File) bool { return f.Name == path })
	if i < 0 {
		if p := find(l.others, path); p != nil {
			return p, nil
		}
		return nil, fmt.Errorf("the module no longer imports %s", path)
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, l.files[i].Data, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, d := range file.Decls {
		if f, ok := d.(*ast.FuncDecl); ok {
			f.Body = new(ast.BlockStmt) // a generic one must have one
		}
	}
	p, err := (&types.Config{Importer: l, IgnoreFuncBodies: true}).Check(path, fset, []*ast.File{file}, nil)
	l.loaded = append(l.loaded, p)
	return p, err
}
