package table

import (
	"fmt"
	"time"
)

// A Kind is a family of types.
type Kind uint8

// The kinds, each with the Go type that [Column.Value] gives for it.
const (
	BoolKind    Kind = iota + 1 // bool
	IntKind                     // int64
	FloatKind                   // float64
	DecimalKind                 // Decimal
	DateKind                    // Date
	TimeKind                    // time.Time, in UTC, to the microsecond
	StringKind                  // string
)

// A Type is what a column holds. Any column may also hold nulls.
type Type struct {
	Kind  Kind
	Scale int // for decimals, the digits after the point: from 0 to MaxDigits
}

// String returns a name such as "int" or "decimal(2)".
func (t Type) String() string {
	switch {
	case t.Kind == DecimalKind:
		return fmt.Sprintf("decimal(%d)", t.Scale)
	case t.Kind == 0 || t.Kind > StringKind:
		return "untyped"
	}
	return [...]string{BoolKind: "bool", IntKind: "int", FloatKind: "float", DateKind: "date", TimeKind: "time", StringKind: "string"}[t.Kind]
}

func (t Type) valid() bool {
	return t.Kind >= BoolKind && t.Kind <= StringKind && (t.Scale == 0 || t.Kind == DecimalKind && t.Scale > 0 && t.Scale <= MaxDigits)
}

// A Date is a day of the Gregorian calendar, counted from 1970-01-01.
type Date int32

const secondsPerDay = 24 * 60 * 60

// NewDate returns a date. As for [time.Date], a month or a day out of range carries over.
func NewDate(year int, month time.Month, day int) Date {
	return Date(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// Time returns the start of the day in UTC.
func (d Date) Time() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// String returns the date as in 2006-01-02.
func (d Date) String() string { return d.Time().Format(time.DateOnly) }
