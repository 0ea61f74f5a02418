package textfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// A member is a file of a set, as it would be read alone.
type member struct {
	path        string
	conventions conventions
	names       []string
	evidence    map[string]*evidence // by name, with rows that count from the start of the set
}

// membersOf merges the reports of each file, which are in order.
func membersOf(paths []string, reports []report) (members []*member) {
	var m *member
	rows := 0
	for i, r := range reports {
		if i == 0 || r.file != reports[i-1].file {
			m = &member{path: paths[r.file], conventions: r.conventions, evidence: map[string]*evidence{}}
			members = append(members, m)
		}
		for col, name := range r.names {
			if m.evidence[name] == nil {
				m.names, m.evidence[name] = append(m.names, name), new(evidence)
			}
			later := r.evidence[col].below(rows)
			m.evidence[name].merge(&later)
		}
		rows += r.rows
	}
	return members
}

// combine checks that some files make one table, and settles its fields.
func (s *survey) combine(members []*member) (err error) {
	first, columns := members[0], map[string]int{}
	for _, m := range members {
		switch isJSON := m.conventions.quotesAreText; {
		case isJSON != first.conventions.quotesAreText:
			return fmt.Errorf("only one of %s and %s is JSON Lines", first.path, m.path)
		case !isJSON && !slices.Equal(m.names, first.names):
			return fmt.Errorf("%s has the columns %q, but %s has %q", m.path, m.names, first.path, first.names)
		}
		for _, name := range m.names {
			if _, known := columns[name]; !known {
				columns[name], s.fields, s.columns = len(s.fields), append(s.fields, table.Field{Name: name}), append(s.columns, surveyed{})
			}
			s.columns[columns[name]].merge(m.evidence[name])
		}
	}
	if first.conventions.quotesAreText && len(s.fields) > maxKeys {
		return s.errorOf(fmt.Errorf("the objects exceed the limit of %d different keys", maxKeys))
	}
	for col, f := range s.fields {
		if s.conventions, err = agree(members, f.Name, s.opts.Types[f.Name].Kind == table.StringKind); err != nil {
			return err
		}
		s.columns[col].reading = s.choose(col, &s.columns[col].evidence)
	}
	return s.settle()
}

// agree returns the conventions by which a column of a set is read as in each file alone. One file is
// no evidence for another, which may come from elsewhere.
func agree(members []*member, column string, isText bool) (conventions, error) {
	if isText {
		return members[0].conventions, nil
	}
	if _, err := dayOrder.decider(members, column); err != nil {
		return conventions{}, err
	}
	m, err := decimalMark.decider(members, column)
	if m == nil {
		return members[0].conventions, err
	}
	c := m.conventions
	_, c.mark = m.evidence[column].bestNumbers(c)
	c.markIsAssumed = false
	return c, nil
}

// A choice is between two ways to read a column.
type choice struct {
	name, remedy string
	trials       func(*evidence) [2]trial
	differ       traits                              // of cells that both ways read, but not alike
	made         func(*evidence, conventions) string // in words, or "" if the file leaves it open
}

var (
	decimalMark = choice{
		"decimal mark", "set the decimal option, or read them apart",
		func(e *evidence) [2]trial { return e.numbers }, hasPoint | hasComma,
		func(e *evidence, c conventions) string {
			_, mark := e.bestNumbers(c)
			return map[byte]string{'.': "a point", ',': "a comma"}[mark]
		},
	}
	dayOrder = choice{
		"order of day and month", "give the column the type string, or read them apart",
		func(e *evidence) [2]trial { return e.moments }, hasAmbiguous,
		func(e *evidence, _ conventions) string {
			_, o := e.bestMoments()
			return map[order]string{dayFirst: "day first", monthFirst: "month first"}[o]
		},
	}
)

// decider returns the first file whose column depends on the choice, if there is one. All such must make it alike.
func (c choice) decider(members []*member, column string) (*member, error) {
	var dependent []*member
	for _, m := range members {
		if e := m.evidence[column]; e != nil {
			switch t := c.trials(e); {
			case t[0].failed() && t[1].failed():
				return nil, nil // so does the whole column
			case t[0].failed() || t[1].failed() || t[0].traits.has(c.differ):
				dependent = append(dependent, m)
			}
		}
	}
	if dependent == nil {
		return nil, nil
	}
	made := func(m *member) string { return cmp.Or(c.made(m.evidence[column], m.conventions), "not shown") }
	first := dependent[0]
	for _, m := range dependent[1:] {
		if made(m) != made(first) {
			return nil, fmt.Errorf("the %s of %q is %s in %s, but %s in %s; %s", c.name, column, made(first), first.path, made(m), m.path, c.remedy)
		}
	}
	return first, nil
}
