// Package header checks the declaration of a C function against the header that has its prototype.
//
// The C compiler reads the header, and its debugging information says what it found. So macros,
// typedefs and the sizes of this platform are all as the library's own callers see them.
package header

import (
	"context"
	"debug/dwarf"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/toolchain"
)

// Check returns the first way in which f differs from its prototype. The error does not name f.
func Check(ctx context.Context, cc *toolchain.Compiler, f *ir.Foreign) error {
	prototype, err := prototypeOf(ctx, cc, f.Header, f.Symbol)
	if err != nil {
		return err
	}
	if err := compare(f, prototype); err != nil {
		return fmt.Errorf("%w; %s has %s", err, f.Header, spellFunction(f.Symbol, prototype))
	}
	return nil
}

// prototypes are those that have been read, since that takes longer than loading cached kernels.
var prototypes sync.Map

func prototypeOf(ctx context.Context, cc *toolchain.Compiler, header, symbol string) (*dwarf.FuncType, error) {
	source := fmt.Sprintf("#undef %s\n__typeof__(%[1]s) *kiln_probe = 0;\n", symbol)
	key := cc.Key(header + "\x00" + source)
	if known, ok := prototypes.Load(key); ok {
		return known.(*dwarf.FuncType), nil
	}
	data, err := cc.Describe(ctx, header, source)
	if err != nil {
		return nil, diagnose(ctx, cc, header)
	}
	t, err := probedType(data)
	if err != nil {
		return nil, fmt.Errorf("reading the compiler's account of %s: %w", header, err)
	}
	prototype, ok := underlying(t).(*dwarf.FuncType)
	if !ok {
		return nil, fmt.Errorf("%s declares it as a variable of type %s", header, spell(t))
	}
	prototypes.Store(key, prototype)
	return prototype, nil
}

var complaint = regexp.MustCompile(`(?m)error: (.*)$`)

// diagnose tells a header that cannot be compiled from one that lacks the function.
func diagnose(ctx context.Context, cc *toolchain.Compiler, header string) error {
	_, err := cc.Describe(ctx, header, "int kiln_probe = 0;\n")
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		return fmt.Errorf("%s does not declare it", header)
	}
	cause := err.Error()
	if m := complaint.FindStringSubmatch(cause); m != nil {
		cause = m[1]
	}
	return fmt.Errorf("its header %q cannot be read (%s); install it, give its path, or leave Header empty", header, cause)
}

// probedType returns what kiln_probe points to.
func probedType(data *dwarf.Data) (dwarf.Type, error) {
	for r := data.Reader(); ; {
		entry, err := r.Next()
		if entry == nil {
			return nil, errors.Join(errors.New("it has no types"), err)
		}
		offset, typed := entry.Val(dwarf.AttrType).(dwarf.Offset)
		if !typed || entry.Val(dwarf.AttrName) != "kiln_probe" {
			continue
		}
		t, err := data.Type(offset)
		if err != nil {
			return nil, err
		}
		if pointer, ok := t.(*dwarf.PtrType); ok {
			return pointer.Type, nil
		}
	}
}
