package serial_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/serial"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func failure[T any](_ T, err error) error { return err }

func codecOf[T any](t testing.TB, opts ...kiln.Option) *serial.Codec[T] {
	t.Helper()
	c, err := serial.New[T](t.Context(), append(opts, kiln.Verify())...)
	if errors.Is(err, kiln.ErrUnavailable) {
		testenv.Require(t, err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(c.Close()) })
	return c
}

// wantError checks the text of an error and, unless that is nil, its kind.
func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %v with %q", err, kind, text)
	}
}
