package toolchain

import (
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kiln-dsl/kiln/runtime/internal/cache"
)

// An Image is machine code and its constants, which run at any address and refer to nothing else.
type Image struct {
	Bytes   []byte
	Symbols map[string]int // where each function starts
}

// ImageLevel is the processors that an image runs on.
const ImageLevel = "x86-64-v3"

// ImageAlign is what the address of an image must be a multiple of.
const ImageAlign = 64

// freestanding overrides what distributions turn on by default. Code that polls makes calls which
// the compiler does not know of, so nothing may be kept below the stack pointer.
var freestanding = []string{
	"-march=" + ImageLevel, "-mtune=generic", "-mno-red-zone", "-ffreestanding", "-fPIE", "-fplt", "-fvisibility=hidden",
	"-fno-stack-protector", "-fno-stack-clash-protection", "-fcf-protection=none", "-fno-asynchronous-unwind-tables",
}

// BuildImage compiles source that needs no library. Clang can do so on any machine, since no linker is run.
func (c *Compiler) BuildImage(ctx context.Context, source string) (*Image, error) {
	dir, err := cache.TempDir("")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // the image is good all the same
	clang, object := c.isClang(ctx), filepath.Join(dir, "kernels.o")
	args := slices.DeleteFunc(c.flags(source), func(flag string) bool { return slices.Contains(cpuFlags(), flag) })
	if clang {
		args = append(args, "--target=x86_64-unknown-linux-gnu")
	}
	if _, err := c.run(ctx, dir, source, slices.Concat(args, limits(clang), freestanding, []string{"-c", "-o", object, "-x", "c", "-"})...); err != nil {
		return nil, err
	}
	f, err := elf.Open(object)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // it was only read
	return link(f)
}

// link lays out the sections of an object one after another, and resolves their references to each other.
func link(f *elf.File) (*Image, error) {
	if f.Machine != elf.EM_X86_64 || f.Class != elf.ELFCLASS64 {
		return nil, errors.New("the object is not for x86-64")
	}
	image, starts := &Image{Symbols: map[string]int{}}, map[elf.SectionIndex]int{}
	for i, s := range f.Sections {
		if s.Flags&elf.SHF_ALLOC == 0 || s.Type == elf.SHT_NOTE || s.Size == 0 {
			continue
		}
		if s.Flags&elf.SHF_WRITE != 0 || s.Addralign > ImageAlign {
			return nil, fmt.Errorf("the section %s cannot be among code", s.Name)
		}
		data, err := s.Data()
		if err != nil {
			return nil, err
		}
		image.Bytes = append(image.Bytes, make([]byte, -len(image.Bytes)&(ImageAlign-1))...)
		starts[elf.SectionIndex(i)] = len(image.Bytes)
		image.Bytes = append(image.Bytes, data...)
	}
	symbols, err := f.Symbols()
	if err != nil {
		return nil, err
	}
	for _, s := range symbols {
		if s.Section == elf.SHN_UNDEF && s.Name != "" {
			return nil, fmt.Errorf("the code needs %s from a library", s.Name)
		} else if elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			image.Symbols[s.Name] = starts[s.Section] + int(s.Value)
		}
	}
	for _, s := range f.Sections {
		start, kept := starts[elf.SectionIndex(s.Info)]
		if s.Type != elf.SHT_RELA || !kept { //nolint:misspell // That is its name.
			continue
		}
		relocations := make([]elf.Rela64, s.Size/s.Entsize)
		if err := binary.Read(s.Open(), binary.LittleEndian, relocations); err != nil {
			return nil, err
		}
		for _, r := range relocations {
			if kind := elf.R_X86_64(elf.R_TYPE64(r.Info)); kind != elf.R_X86_64_PC32 && kind != elf.R_X86_64_PLT32 {
				return nil, fmt.Errorf("the code has a relocation of type %v", kind)
			}
			to, at := symbols[elf.R_SYM64(r.Info)-1], start+int(r.Off) // Symbols leaves out the first
			binary.LittleEndian.PutUint32(image.Bytes[at:], uint32(starts[to.Section]+int(to.Value)+int(r.Addend)-at))
		}
	}
	return image, nil
}
