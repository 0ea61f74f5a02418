package serial_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/serial"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

type (
	Level int8
	Label string
	Point struct{ X, Y float32 }
	Item  struct {
		Taxed bool
		Price float64
		Notes []Label
	}
)

// A Sample has a part of every kind. Neither it nor samples may change, since testdata has them.
type Sample struct {
	Point
	ID      int
	Level   Level
	Paid    bool
	Wave    complex64
	_       [3]byte
	secret  uint16
	Name    string
	Raw     []byte
	Hash    [70]byte
	Corners [2]Item
	Items   []Item
	Grid    [][]int16
	Parent  *Point
	Stock   map[string]int32
	When    time.Time
}

func samples() []Sample {
	return []Sample{{
		Point: Point{1.5, -2}, ID: -7, Level: 3, Paid: true, Wave: 1 + 2i, secret: 513, Name: "Grüße, and more than 32 bytes of them",
		Raw: []byte{0, 255}, Hash: [70]byte{1, 69: 2}, Corners: [2]Item{1: {true, 0.25, []Label{"corner"}}},
		Items: []Item{{false, math.Inf(-1), []Label{"a", "", "bc"}}, {true, 3, nil}}, Grid: [][]int16{{1, -2}, nil, {3}},
		Parent: &Point{3, 4}, Stock: map[string]int32{"b": 2, "a": -1}, When: time.Date(2001, 2, 3, 4, 5, 6, 7, time.UTC),
	}, {}, {ID: math.MaxInt, Name: "last", Parent: &Point{}}}
}

var sampleCodec = sync.OnceValue(func() *serial.Codec[Sample] { return testkit.Must(serial.New[Sample](context.Background())) })

func keptSample() []byte { return testkit.Must(os.ReadFile("testdata/version1.bin")) }

func roundTrip[T any](t *testing.T, c *serial.Codec[T], records ...T) {
	t.Helper()
	if back, err := c.Decode(t.Context(), nil, testkit.Must(c.Encode(t.Context(), nil, records))); err != nil || !reflect.DeepEqual(back, records) {
		t.Errorf("got %+v, %v, want %+v", back, err, records)
	}
}

var interpreted = kiln.Target("interp")

func TestKeptSampleOnEveryTarget(t *testing.T) {
	t.Parallel()
	if !bytes.Equal(referenceEncoding(reflect.ValueOf(samples())), keptSample()) {
		t.Error("the reference does not write the kept sample")
	}
	for _, target := range []string{"interp", "c", "go"} {
		t.Run(target, func(t *testing.T) {
			if t.Parallel(); target == "go" && testing.Short() {
				t.Skip("it is slow")
			}
			c := codecOf[Sample](t, kiln.Target(target))
			if back, err := c.Decode(t.Context(), nil, keptSample()); err != nil || !reflect.DeepEqual(back, samples()) {
				t.Errorf("got %+v, %v", back, err)
			}
			if data, err := c.Encode(t.Context(), nil, samples()); err != nil || !bytes.Equal(data, keptSample()) {
				t.Errorf("got %q, %v", data, err)
			}
		})
	}
}

func TestBuffersAreAppendedToAndReused(t *testing.T) {
	t.Parallel()
	ctx, c, records := t.Context(), codecOf[Tick](t, kiln.Threads(3)), ticks(30_003)
	expected := referenceEncoding(reflect.ValueOf(records))
	room := append(make([]byte, 0, len(expected)+4), "abc"...)
	data := testkit.Must(c.Encode(ctx, room, records))
	if &data[0] != &room[0] || string(data) != "abc"+string(expected) || room[:cap(room)][len(data)] != 0 {
		t.Error("Encode did not fill exactly its part of the buffer")
	}
	own := append(make([]Tick, 0, len(records)+2), Tick{Time: 1})
	back := testkit.Must(c.Decode(ctx, own, data[3:]))
	if &back[0] != &own[0] || back[0].Time != 1 || !reflect.DeepEqual(back[1:], records) || own[:cap(own)][len(back)] != (Tick{}) {
		t.Error("Decode did not fill exactly its part of the slice")
	}

	for _, row := range []int{29_000, 12_345} {
		data[len(data)-36*(len(records)-row)+27] = 2
	}
	back, err := c.Decode(ctx, own, data[3:])
	if wantError(t, err, serial.ErrDamaged, "the bool Tick.Traded is 2 in row 12345"); len(back) != 1 || back[0].Time != 1 {
		t.Errorf("after an error, got %d records", len(back))
	}
}

func TestStringsOfEveryLength(t *testing.T) {
	t.Parallel()
	records := people(100)
	for i := range records {
		records[i].Name = strings.Repeat("0123456789abcdefghijklm", 5)[:i]
	}
	c := codecOf[Person](t)
	roundTrip(t, c, records...)

	back := testkit.Must(c.Decode(t.Context(), nil, testkit.Must(c.Encode(t.Context(), nil, []Person{{Scores: []float32{1}}, {Scores: []float32{2}, Tags: []string{}}}))))
	if back[0].Scores = append(back[0].Scores, 9); back[1].Scores[0] != 2 || back[1].Tags != nil {
		t.Errorf("got %+v", back)
	}
}

func TestBlankFieldsAreLeftAlone(t *testing.T) {
	t.Parallel()
	type blanks struct {
		A [3]byte
		_ uint8
		B uint32
		_ func()
	}
	c := codecOf[blanks](t, interpreted)
	data := testkit.Must(c.Encode(t.Context(), nil, []blanks{{A: [3]byte{1, 2, 3}, B: math.MaxUint32}}))
	if back := testkit.Must(c.Decode(t.Context(), nil, data)); *(*uint64)(unsafe.Pointer(&back[0])) != 0xFFFFFFFF_00030201 {
		t.Errorf("got %v", back)
	}
}

// A tree cannot be stored but by its methods.
type tree struct{ children []tree }

func (t tree) MarshalBinary() ([]byte, error) {
	if len(t.children) > 9 {
		return nil, os.ErrInvalid
	}
	return []byte{byte(len(t.children))}, nil
}

func (t *tree) UnmarshalBinary(data []byte) error {
	if len(data) != 1 || data[0] > 9 {
		return os.ErrInvalid
	}
	t.children = append(t.children, make([]tree, data[0])...)
	return nil
}

func TestLocksComeBackFree(t *testing.T) {
	type account struct {
		sync.Mutex
		Balance int
		readers sync.RWMutex
		Next    *int
	}
	c, held := codecOf[account](t, interpreted), []account{{Balance: 7}}
	free := testkit.Must(c.Encode(t.Context(), nil, held))
	held[0].Lock()
	held[0].readers.RLock()
	data := testkit.Must(c.Encode(t.Context(), nil, held))
	back := &testkit.Must(c.Decode(t.Context(), nil, data))[0]
	if !slices.Equal(data, free) || back.Balance != 7 || !back.TryLock() || !back.readers.TryLock() {
		t.Errorf("held locks were stored: got %+v", back)
	}
}

func TestOverlapLeavesTheInput(t *testing.T) {
	blobs, buffer := codecOf[[]byte](t, interpreted), slices.Repeat([]byte{7}, 100)
	wantError(t, failure(blobs.Encode(t.Context(), buffer[:0], [][]byte{buffer[30:60]})), kiln.ErrOverlap, "shares memory with the records")
	if !slices.Equal(buffer, slices.Repeat([]byte{7}, 100)) {
		t.Errorf("the records became %v", buffer)
	}
	c := codecOf[byte](t, interpreted)
	data := testkit.Must(c.Encode(t.Context(), nil, buffer))
	before := slices.Clone(data)
	wantError(t, failure(c.Decode(t.Context(), data[:0], data)), kiln.ErrOverlap, "shares memory with the data")
	if !slices.Equal(data, before) {
		t.Errorf("the data became %v", data)
	}
}

func TestMarshalers(t *testing.T) {
	t.Parallel()
	type stamp time.Time
	type event struct { // it has the methods of time.Time, which know nothing of the rest
		time.Time
		Due    stamp
		Host   netip.Addr
		Amount *big.Int
		Tree   tree
	}
	ctx, c := t.Context(), codecOf[event](t, interpreted)
	when := time.Unix(1e9, 5).In(time.FixedZone("", 3600*5+60*7))
	e := event{when, stamp(when), netip.MustParseAddr("2001:db8::1"), new(big.Int).Lsh(big.NewInt(-3), 100), tree{make([]tree, 2)}}
	roundTrip(t, c, e, event{})

	data := testkit.Must(c.Encode(ctx, nil, []event{e}))
	if back := testkit.Must(c.Decode(ctx, []event{e}[:0], data)); len(back[0].Tree.children) != 2 {
		t.Errorf("a method saw what was in the destination: %+v", back)
	}
	data[len(data)-1] = 10
	wantError(t, failure(c.Decode(ctx, nil, data)), os.ErrInvalid, "damaged data: event.Tree")
	wantError(t, failure(c.Encode(ctx, nil, []event{{Tree: tree{make([]tree, 10)}}})), os.ErrInvalid, "event.Tree")
}

func TestMapKeys(t *testing.T) {
	t.Parallel()
	type keyed struct {
		Floats map[[2]float64]string
		Times  map[time.Time]struct{}
	}
	ctx, c, now := t.Context(), codecOf[keyed](t, interpreted), time.Now()
	records := []keyed{{Floats: map[[2]float64]string{}}}
	for i := range 20 {
		records[0].Floats[[2]float64{math.NaN(), float64(i % 2)}] = fmt.Sprint(i)
	}
	data := testkit.Must(c.Encode(ctx, nil, records))
	if back := testkit.Must(c.Decode(ctx, nil, data)); len(back[0].Floats) != 20 || !bytes.Equal(testkit.Must(c.Encode(ctx, nil, back)), data) {
		t.Errorf("got %v", back)
	}
	twice := map[time.Time]struct{}{now: {}, now.Round(0): {}}
	wantError(t, failure(c.Encode(ctx, nil, []keyed{{Times: twice}})), nil, "the map keyed.Times has two keys that would be stored alike")
}

func TestTypesOfNoSize(t *testing.T) {
	t.Parallel()
	type marks struct{ Marks []struct{} }
	roundTrip(t, codecOf[struct{}](t, interpreted), struct{}{}, struct{}{})
	c := codecOf[marks](t, kiln.Target("c"))
	most := testkit.Must(c.Encode(t.Context(), nil, []marks{{make([]struct{}, math.MaxUint32)}}))
	if back := testkit.Must(c.Decode(t.Context(), nil, most)); len(back[0].Marks) != math.MaxUint32 {
		t.Errorf("got %d marks", len(back[0].Marks))
	}
	wantError(t, failure(c.Encode(t.Context(), nil, []marks{{make([]struct{}, 1<<32)}})), nil, "marks.Marks has the length 4294967296, and the limit is")
}

func TestRefusedTypes(t *testing.T) {
	t.Parallel()
	type (
		job  struct{ Steps []struct{ Run func() } }
		node struct{ Next *node }
		bag  struct{ Extra map[string]any }
		gaps struct{ Gaps []struct{ _ [1 << 20]byte } }
	)
	deep, wide := reflect.TypeFor[int](), reflect.TypeFor[int8]()
	for i := range 33 {
		if deep = reflect.SliceOf(deep); i < 10 {
			wide = reflect.StructOf([]reflect.StructField{{Name: "A", Type: wide}, {Name: "B", Type: wide}})
		}
	}
	type address netip.Addr // it lacks the methods
	type zone time.Location
	for text, typ := range map[string]reflect.Type{
		"address.z cannot be stored: it has the type unique.Handle":             reflect.TypeFor[address](),
		"zone, whose values are known by their addresses":                       reflect.TypeFor[zone](),
		"record.mu cannot be stored: it has only blank fields or locks":         reflect.TypeFor[struct{ mu *sync.Mutex }](),
		"job.Steps[].Run cannot be stored: it has the type func()":              reflect.TypeFor[job](),
		"node.Next cannot be stored: the type serial_test.node contains itself": reflect.TypeFor[node](),
		"bag.Extra[].Value cannot be stored: it has the type interface {}":      reflect.TypeFor[bag](),
		"gaps.Gaps[] cannot be stored: it has only blank fields":                reflect.TypeFor[gaps](),
		"record.c cannot be stored: it has the type chan int":                   reflect.TypeFor[struct{ c chan int }](),
		"record.In cannot be stored: it has the type time.Location":             reflect.TypeFor[struct{ In *time.Location }](),
		"nested more than 32 deep":                                              deep,
		"more than 1000 parts":                                                  wide,
	} {
		wantError(t, failure(serial.NewDynamic(t.Context(), typ)), nil, text)
	}
	c := testkit.Must(serial.NewDynamic(t.Context(), deep.Elem(), interpreted))
	check(c.Close())
}

func TestManyGoroutinesThenClose(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	c, records := codecOf[Person](t), people(500)
	data := testkit.Must(c.Encode(t.Context(), nil, records))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			back := make([]Person, len(records))
			for range 5 {
				back = testkit.Must(c.Decode(t.Context(), back[:0], testkit.Must(c.Encode(t.Context(), nil, records))))
				if runtime.GC(); !reflect.DeepEqual(back, records) {
					t.Error("the records did not come back")
				}
			}
		})
	}
	group.Wait()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, step := range []struct {
		ctx  context.Context
		want error
	}{{ended, context.Canceled}, {t.Context(), kiln.ErrClosed}} {
		if !errors.Is(failure(c.Encode(step.ctx, nil, records)), step.want) || !errors.Is(failure(c.Decode(step.ctx, nil, data)), step.want) {
			t.Errorf("want the error %v", step.want)
		}
		check(c.Close())
	}
}
