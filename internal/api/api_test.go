package main

import (
	"strings"
	"testing"
)

const sample = `
-- ` + module + `/internal/x --
package x
type Error struct { Line int; hidden []int }
func (*Error) Error() string
type Secret int
-- ` + module + `/a --
package a
import "` + module + `/internal/x"
type Failure = x.Error
type Number interface{ ~int | ~float64 }
type Rep[T any] struct{ base[T] }
type base[T any] struct{ Size int }
func (base[U]) Get() U
type Kind uint8
const ( First Kind = iota; Second )
const Third = 1.0 / 3
type Options struct{ Threads int }
type Def interface{ Lower() }
func Add[T Number](a, b Rep[T]) Rep[T]
func Open(name string, more ...int) (*x.Error, error)
func Close()
-- ` + module + `/b --
package b
`

func recordOf(t *testing.T, source string) ([]byte, error) {
	t.Helper()
	all, err := load([]byte(source), nil)
	if err != nil {
		t.Fatal(err)
	}
	return describe(all)
}

func TestChanges(t *testing.T) {
	before, err := recordOf(t, sample)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		edits      []string
		want       string // in the report, which is empty if this is
		compatible bool
	}{
		{edits: []string{"func Close()", ""}, want: "a: Close: removed"},
		{edits: []string{"name string", "name []byte"}, want: "a: Open: changed"},
		{edits: []string{"(a, b Rep[T])", "(a Rep[T], b T)"}, want: "a: Add: changed"},
		{edits: []string{"Add[T Number]", "Add[T ~int]"}, want: "Add: constraints changed"},
		{edits: []string{"~int | ~float64", "~int"}, want: "Number: constraints changed"},
		{edits: []string{"iota; Second", "iota; Between; Second"}, want: "Second: value changed"},
		{edits: []string{"1.0 / 3", "1.0 / 4"}, want: "Third: value changed"},
		{edits: []string{"Line int", "Row int"}, want: "Failure.Line: removed"},
		{edits: []string{"func (base[U]) Get() U", ""}, want: "Get: removed"},
		{edits: []string{"Size int", "size int"}, want: "Size: removed"},
		{edits: []string{"Threads int", "Threads int; log []string"}, want: "Options: old is comparable"},
		{edits: []string{"Lower()", "Lower(); Emit()"}, want: "Def.Emit: added"},
		{edits: []string{"package b", "package main"}, want: "b: removed"},

		{edits: []string{"func Close()", "func Close(); func Flush()"}, want: "Flush: added", compatible: true},
		{edits: []string{"Threads int", "Threads, Limit int"}, want: "Options.Limit: added", compatible: true},
		{edits: []string{"Add[T Number](a, b Rep[T]) Rep[T]", "Add[N Number](x, y Rep[N]) Rep[N]"}, compatible: true},
		{edits: []string{"type Error", "type Fault", "*Error", "*Fault", "x.Error", "x.Fault", "internal/x", "internal/y"}, compatible: true},
	} {
		after, err := recordOf(t, strings.NewReplacer(test.edits...).Replace(sample))
		if err != nil {
			t.Fatal(err)
		}
		report, err := compare(before, after, nil)
		if text := report.String(); err != nil || !strings.Contains(text, test.want) || (text == "") != (test.want == "") || breaks(report) == test.compatible {
			t.Errorf("%q gives %v and the report %q, want %q", test.edits, err, text, test.want)
		}
	}
}

func TestInternalTypesNeedAnAlias(t *testing.T) {
	_, err := recordOf(t, strings.Replace(sample, "Close()", "Close(x.Secret)", 1))
	if err == nil || !strings.Contains(err.Error(), "a.Close mentions "+module+"/internal/x.Secret") {
		t.Errorf("got the error %v", err)
	}
}
