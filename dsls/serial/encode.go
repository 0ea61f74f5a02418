package serial

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln-dsl/kiln"
)

// An encoder measures the tables, and then fills them.
type encoder interface {
	measure(ctx context.Context, records rows) (extent, error)
	write(ctx context.Context, tables []byte, records rows, e extent) error
	Close() error
}

// An extent is the room that some records need.
type extent struct {
	counts   []int // of the rows of each table
	segments []int // for each table, the bytes that each block adds to it
}

// blockRecords is how many records with strings or slices are written in order, by one thread.
const blockRecords = 128

func compileEncoder(ctx context.Context, s *schema, opts []kiln.Option) (encoder, error) {
	if len(s.tables) == 1 {
		m, err := compileMover(ctx, s.tables, toTable, opts)
		return flatEncoder{m, s.tables[0]}, err
	}
	records, numbers := s.root.view, reflect.TypeFor[[]int]()
	counter, err := kiln.CompileDynamic(ctx, []reflect.Type{records}, slices.Repeat([]reflect.Type{numbers}, len(s.tables)), s.stageCounter, opts...)
	if err != nil {
		return nil, err
	}
	writer, err := kiln.CompileDynamic(ctx, []reflect.Type{reflect.TypeFor[[]byte](), records, numbers}, nil, s.stageWriter, opts...)
	if err != nil {
		return nil, errors.Join(err, counter.Close())
	}
	return nestedEncoder{s, counter, writer}, nil
}

// A flatEncoder is the decoder, staged the other way round.
type flatEncoder struct {
	*mover
	row *shape
}

func (flatEncoder) measure(_ context.Context, records rows) (extent, error) {
	return extent{counts: []int{records.count}}, nil
}

func (e flatEncoder) write(ctx context.Context, table []byte, records rows, _ extent) error {
	_, err := e.Call(ctx, table, records.bytes(e.row), 0, records.count)
	return err
}

// A nestedEncoder follows strings and slices, so it reads the records as values.
type nestedEncoder struct {
	*schema
	counter, writer *kiln.DynamicFunc
}

func (e nestedEncoder) viewed(records rows) any {
	return reflect.NewAt(e.root.view, unsafe.Pointer(&slice{records, records.count})).Elem().Interface()
}

func (e nestedEncoder) measure(ctx context.Context, records rows) (extent, error) {
	results, err := e.counter.Call(ctx, e.viewed(records))
	if err != nil {
		return extent{}, err
	}
	room := extent{make([]int, len(results)), make([]int, 0, len(results)*(records.count/blockRecords+1))}
	for k, counts := range results {
		for _, n := range counts.([]int) {
			room.counts[k], room.segments = room.counts[k]+n, append(room.segments, n*e.tables[k].width)
		}
	}
	return room, nil
}

func (e nestedEncoder) write(ctx context.Context, tables []byte, records rows, room extent) error {
	_, err := e.writer.Call(ctx, tables, e.viewed(records), room.segments)
	return err
}

func (e nestedEncoder) Close() error { return errors.Join(e.counter.Close(), e.writer.Close()) }
