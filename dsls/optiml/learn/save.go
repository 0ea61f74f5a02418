package learn

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
)

// A Model is a pointer to one of [Classifier], [Clusters], [Components], [Gaussians], [Machine],
// [Neighbours] and [Regression].
type Model interface {
	// Features returns the number of columns that the model takes.
	Features() int
	check() error
}

// A File is a model, and optional names that go with it.
type File struct {
	Model    Model
	Features []string // of the columns
	Classes  []string // Classes[k] is the name of the class k
}

// An envelope is the saved form, in which the model has the fields of its type in Go.
// A change to any of those needs a new version, and a way from this one.
type envelope struct {
	Format   string
	Version  int
	Kind     string
	Features []string `json:",omitempty"`
	Classes  []string `json:",omitempty"`
	Model    json.RawMessage
}

const format, version = "kiln-model", 1

var kinds = map[string]reflect.Type{
	"classifier": reflect.TypeFor[*Classifier](),
	"clusters":   reflect.TypeFor[*Clusters](),
	"components": reflect.TypeFor[*Components](),
	"gaussians":  reflect.TypeFor[*Gaussians](),
	"machine":    reflect.TypeFor[*Machine](),
	"neighbours": reflect.TypeFor[*Neighbours](),
	"regression": reflect.TypeFor[*Regression](),
}

// Save writes f as JSON, which keeps every bit of its numbers.
func Save(w io.Writer, f File) (err error) {
	e := envelope{Format: format, Version: version, Features: f.Features, Classes: f.Classes}
	for kind, t := range kinds {
		if reflect.TypeOf(f.Model) == t && !reflect.ValueOf(f.Model).IsNil() {
			e.Kind = kind
		}
	}
	if e.Kind == "" {
		return errors.New("there is no model of this package to save")
	}
	if err := f.check(); err != nil {
		return err
	}
	if e.Model, err = json.Marshal(f.Model); err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(e)
}

// Load reads what [Save] wrote, in this release or an earlier one.
func Load(r io.Reader) (File, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return File{}, err
	}
	var e envelope
	err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &e)
	switch {
	case e.Format == format && e.Version > version:
		return File{}, fmt.Errorf("the model has the format version %d, but this release of Kiln reads only up to %d", e.Version, version)
	case err != nil:
		return File{}, fmt.Errorf("not a whole saved model: %w", err)
	case e.Format != format || e.Version < 1:
		return File{}, fmt.Errorf("not a saved model: it must have the Format %q and a Version", format)
	case kinds[e.Kind] == nil:
		return File{}, fmt.Errorf("this release of Kiln has no model of the kind %q", e.Kind)
	}
	f := File{reflect.New(kinds[e.Kind].Elem()).Interface().(Model), e.Features, e.Classes}
	fields := json.NewDecoder(bytes.NewReader(e.Model))
	fields.DisallowUnknownFields()
	if err := fields.Decode(f.Model); err != nil {
		return File{}, fmt.Errorf("the model is damaged: %w", err)
	}
	if err := f.check(); err != nil {
		return File{}, err
	}
	if !saysAll(e.Model, f.Model) {
		return File{}, errors.New("the model is damaged: a field is missing or misspelled, or a number is null")
	}
	return f, nil
}

// saysAll reports whether the text has every value of m, where decoding would supply zeros in silence.
func saysAll(text []byte, m Model) bool {
	var said, meant any
	again, err := json.Marshal(m)
	return errors.Join(err, json.Unmarshal(text, &said), json.Unmarshal(again, &meant)) == nil && reflect.DeepEqual(said, meant)
}

func (f File) check() error {
	if err := f.Model.check(); err != nil {
		return fmt.Errorf("the model is damaged: %w", err)
	}
	if n := len(f.Features); n > 0 && n != f.Model.Features() {
		return fmt.Errorf("there are %d names for the %d features of the model", n, f.Model.Features())
	}
	var classes []int
	switch m := f.Model.(type) {
	case *Classifier:
		classes = m.Classes
	case *Gaussians:
		classes = m.Classes
	case *Neighbours:
		classes = m.Labels
	}
	if i := slices.IndexFunc(classes, func(k int) bool { return k < 0 || k >= len(f.Classes) }); i >= 0 && len(f.Classes) > 0 {
		return fmt.Errorf("the class %d is not among the %d that have names", classes[i], len(f.Classes))
	}
	return nil
}

func checkRows(name string, m Matrix, rows int) error {
	if m.Rows == 0 {
		return fmt.Errorf("%s has no rows", name)
	}
	if m.Rows != rows {
		return fmt.Errorf("%s has %d rows rather than %d", name, m.Rows, rows)
	}
	if err := checkMatrix(m); err != nil {
		return fmt.Errorf("in %s, %v", name, err) //nolint:errorlint // a DataError would be taken for one of the data
	}
	return nil
}

func checkVector(name string, xs []float64, n int) error {
	if len(xs) != n {
		return fmt.Errorf("%s has %d elements rather than %d", name, len(xs), n)
	}
	if i := slices.IndexFunc(xs, notFinite); i >= 0 {
		return fmt.Errorf("%s holds %v", name, xs[i])
	}
	return nil
}
