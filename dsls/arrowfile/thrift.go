package arrowfile

import (
	"bytes"
	"context"
	"errors"

	"github.com/apache/thrift/lib/go/thrift"
)

// A thriftReader reads the encoding of Parquet's metadata.
type thriftReader struct{ *thrift.TCompactProtocol }

func newThriftReader(from thrift.TTransport) thriftReader {
	return thriftReader{thrift.NewTCompactProtocolConf(from, &thrift.TConfiguration{})}
}

// fields reads a struct by calling read for each field, which must consume it.
func (r thriftReader) fields(read func(id int16, t thrift.TType) error) error {
	ctx := context.Background() // which thrift ignores
	if _, err := r.ReadStructBegin(ctx); err != nil {
		return err
	}
	for {
		_, t, id, err := r.ReadFieldBegin(ctx)
		if err != nil {
			return err
		}
		if t == thrift.STOP {
			return r.ReadStructEnd(ctx)
		}
		if err := read(id, t); err != nil {
			return err
		}
	}
}

// scalars are the first few fields of a struct by their ids, as far as they are int32s or bools.
type scalars struct {
	value [9]int32
	has   [9]bool
}

// scalar reads a field into s, or skips it.
func (r thriftReader) scalar(s *scalars, id int16, t thrift.TType) (err error) {
	ctx := context.Background()
	if id < 0 || int(id) >= len(s.value) || t != thrift.I32 && t != thrift.BOOL {
		return r.Skip(ctx, t)
	}
	s.has[id] = true
	if t == thrift.I32 {
		s.value[id], err = r.ReadI32(ctx)
		return err
	}
	truth, err := r.ReadBool(ctx)
	if truth {
		s.value[id] = 1
	}
	return err
}

func (r thriftReader) scalars(s *scalars) error {
	return r.fields(func(id int16, t thrift.TType) error { return r.scalar(s, id, t) })
}

// mostDepth is how deeply a schema may nest.
const mostDepth = 100

// checkFooter makes sure of the counts by which arrow-go allocates and recurses unchecked.
func checkFooter(footer []byte) error {
	const schemaField = 2
	r := newThriftReader(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(footer)})
	return r.fields(func(id int16, t thrift.TType) error {
		if id == schemaField && t == thrift.LIST {
			return r.checkSchema()
		}
		return r.Skip(context.Background(), t)
	})
}

// checkSchema reads a list of elements that should be one tree, in preorder.
func (r thriftReader) checkSchema() error {
	const childrenField = 5
	_, elements, err := r.ReadListBegin(context.Background())
	if err != nil {
		return err
	}
	awaited := []int32{1} // children, at each depth
	for range elements {
		var element scalars
		if err := r.scalars(&element); err != nil {
			return err
		}
		if len(awaited) == 0 || len(awaited) > mostDepth {
			return errors.New("the schema is not a tree, or is too deep")
		}
		awaited[len(awaited)-1]--
		awaited = append(awaited, element.value[childrenField])
		for len(awaited) > 0 && awaited[len(awaited)-1] == 0 {
			awaited = awaited[:len(awaited)-1]
		}
	}
	if len(awaited) > 0 {
		return errors.New("the schema lacks columns that it announces")
	}
	return nil
}
