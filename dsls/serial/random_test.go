package serial_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/serial"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

var (
	typeCount = flag.Int("types", 80, "how many random types to try")
	native    = flag.Int("native", 16, "one in so many of them runs as C, and the others on the interpreter")
)

var scalars = []any{false, false, int8(0), uint8(0), int16(0), uint16(0), int32(0), uint32(0), 0, uint(0), uintptr(0), float32(0), 0.0, complex64(0), 0i}

type generator struct {
	*rand.Rand
	kinds int // how many of the cases of typ it uses
}

func pick[T any](g generator, xs ...T) T { return xs[g.IntN(len(xs))] }

// typ returns a type that has about as many numbers as its budget.
func (g generator) typ(budget int) reflect.Type {
	if budget <= 1 {
		return reflect.TypeOf(pick(g, scalars...))
	}
	switch g.IntN(g.kinds) {
	case 0, 1, 2:
		return g.typ(1)
	case 3:
		n := min(pick(g, 0, 1, 2, 3, 7, 33, 65, 130), budget)
		return reflect.ArrayOf(n, g.typ(max(budget/max(n, 2), 6)))
	case 4:
		return g.record(budget / 2)
	case 5, 6:
		return reflect.TypeFor[string]()
	case 7, 8:
		return reflect.SliceOf(g.typ(budget / 3))
	case 9:
		return reflect.PointerTo(g.typ(budget / 2))
	case 10:
		return reflect.MapOf(reflect.TypeOf(pick[any](g, "", int16(0))), g.typ(budget/3))
	}
	return reflect.TypeFor[time.Time]()
}

func (g generator) record(budget int) reflect.Type {
	var fields []reflect.StructField
	for i := range g.IntN(8) {
		f := reflect.StructField{Name: fmt.Sprint("F", i), Type: g.typ(budget)}
		if name := pick(g, "_", fmt.Sprint("f", i), "", "", "", "", "", "", ""); name != "" && i > 0 {
			f.Name, f.PkgPath = name, "test"
		}
		fields = append(fields, f)
	}
	return reflect.StructOf(fields)
}

// set gives v a random value, and fills its padding with noise.
func (g generator) set(v reflect.Value) {
	noise := func(b []byte) {
		for i := range b {
			b[i] = byte(g.Uint32() | pick[uint32](g, 0, 0, 0xFF)) // which gives NaNs of every kind
		}
	}
	switch v = exposed(v); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(g.Int64N(1<<33), g.Int64N(1e9)).UTC()))
	case v.Kind() == reflect.Bool:
		v.SetBool(g.IntN(2) == 0)
	case v.Kind() == reflect.String:
		text := make([]byte, g.IntN(pick(g, 5, 20, 70)))
		noise(text)
		v.SetString(string(text))
	case v.Kind() == reflect.Struct:
		end := v.Type().Size()
		for i := v.NumField() - 1; i >= 0; i-- {
			f := v.Type().Field(i)
			noise(memoryOf(v)[f.Offset+f.Type.Size() : end])
			g.set(v.Field(i))
			end = f.Offset
		}
	case v.Kind() == reflect.Slice:
		n := pick(g, 0, 1, 2, 3, 5)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		fallthrough
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			g.set(v.Index(i))
		}
	case v.Kind() == reflect.Pointer:
		if v.SetZero(); g.IntN(3) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			g.set(v.Elem())
		}
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range g.IntN(4) {
			entry := reflect.New(entryOf(v.Type())).Elem()
			g.set(entry)
			v.SetMapIndex(entry.Field(0), entry.Field(1))
		}
	default:
		noise(memoryOf(v))
	}
}

// records returns an addressable slice.
func (g generator) records(t reflect.Type, n int) reflect.Value {
	records := reflect.New(reflect.SliceOf(t)).Elem()
	records.Set(reflect.MakeSlice(records.Type(), n, n))
	for i := range n {
		g.set(records.Index(i))
	}
	return records
}

func TestRandomTypes(t *testing.T) {
	t.Parallel()
	for seed := range *typeCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			g := generator{rand.New(rand.NewPCG(uint64(seed), 0)), []int{5, 9, 12}[seed%3]}
			target, most := "interp", 20<<10
			if seed%*native == 0 {
				target, most = "c", 400<<10
			}
			typ := g.record(150)
			c, err := serial.NewDynamic(t.Context(), typ, kiln.Target(target), kiln.Threads(3), kiln.Verify())
			if errors.Is(err, kiln.ErrUnavailable) {
				testenv.Require(t, err)
			} else if err != nil {
				t.Fatalf("%v: %v", typ, err)
			}
			defer func() { check(c.Close()) }()
			each := len(referenceEncoding(g.records(typ, 3)))/3 + int(typ.Size())
			for _, n := range []int{0, 1, 1 + g.IntN(most/each+1)} {
				checkRoundTrip(t, g, c, g.records(typ, n))
			}
		})
	}
}

func checkRoundTrip(t *testing.T, g generator, c serial.Dynamic, records reflect.Value) {
	ctx, typ, expected := t.Context(), records.Type().Elem(), referenceEncoding(records)
	data, err := c.Encode(ctx, records)
	if err != nil || !bytes.Equal(data, expected) {
		t.Fatalf("%d records of %v are not encoded as the reference does: %v", records.Len(), typ, err)
	}
	back := g.records(typ, records.Len()) // what is there must not show through
	back.SetLen(0)
	err = c.Decode(ctx, back, data)
	if clear(data); err != nil || !bytes.Equal(referenceEncoding(back), expected) {
		t.Fatalf("%d records of %v do not come back: %v", records.Len(), typ, err)
	}
}
