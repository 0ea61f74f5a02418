package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/optimesh/physics"
)

// A parsedFlag is a flag of a form of its own, which the help shows.
type parsedFlag struct {
	form, initial string
	parse         func(string) error
}

func (f parsedFlag) Set(text string) error { return f.parse(text) }
func (f parsedFlag) String() string        { return f.initial }
func (f parsedFlag) Type() string          { return f.form }

func parseFinite(text string) (float64, error) {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, fmt.Errorf("%q is not a finite number", text)
	}
	return x, nil
}

func numberFlag(x *float64) parsedFlag {
	return parsedFlag{"NUMBER", formatNumber(*x), func(text string) (err error) {
		*x, err = parseFinite(text)
		return err
	}}
}

func positiveFlag(x *float64) parsedFlag {
	number := numberFlag(x)
	return parsedFlag{number.form, number.initial, func(text string) error {
		if err := number.parse(text); err != nil || *x > 0 {
			return err
		}
		return errors.New("it must be positive")
	}}
}

// vectorFlag takes from two components to as many as v has.
func vectorFlag(v []float64) parsedFlag {
	form := map[int]string{2: "X,Y", 3: "X,Y[,Z]"}[len(v)]
	return parsedFlag{form: form, parse: func(text string) (err error) {
		components := strings.Split(text, ",")
		if len(components) < 2 || len(components) > len(v) {
			return fmt.Errorf("want %s", form)
		}
		clear(v)
		for k := 0; k < len(components) && err == nil; k++ {
			v[k], err = parseFinite(components[k])
		}
		return err
	}}
}

// setsFlag may be repeated. The name of a set may hold any character.
func setsFlag(sets *[]physics.On) parsedFlag {
	return parsedFlag{form: "SET=VALUE", parse: func(text string) error {
		i := strings.LastIndexByte(text, '=')
		if i < 0 {
			return errors.New("want SET=VALUE; kiln run mesh lists the sets")
		}
		value, err := parseFinite(text[i+1:])
		*sets = append(*sets, physics.On{Set: text[:i], Value: value})
		return err
	}}
}

// profileFlag takes a value for a set, or for all the rest.
func profileFlag(p *physics.Profile) parsedFlag {
	return parsedFlag{form: "[SET=]VALUE", parse: func(text string) error {
		if strings.Contains(text, "=") {
			return setsFlag(&p.Sets).parse(text)
		}
		return numberFlag(&p.Base).parse(text)
	}}
}
