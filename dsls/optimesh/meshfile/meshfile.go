// Package meshfile reads meshes from Gmsh, OBJ and OFF files, and writes fields on them as VTK and PNG.
//
// The readers do not trust a header: memory grows only as the data arrives. The writers replace a file
// only when the new one is whole. docs/optimesh.md has the formats and the limits.
package meshfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
)

// ErrFormat is matched by the error for a file that is in none of the formats.
var ErrFormat = errors.New("unknown format")

// ReadFile reads the mesh in a file, as [Read] does.
func ReadFile(ctx context.Context, path string) (*optimesh.Mesh, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	closeFile := func() { _ = f.Close() } // it is only read
	defer closeFile()
	defer context.AfterFunc(ctx, closeFile)() // which ends a read that waits
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return nil, &os.PathError{Op: "read", Path: path, Err: errors.New("is a directory")}
	}
	return Read(ctx, path, f)
}

// Read reads a mesh in Gmsh's format 2.2 or 4.1, OBJ or OFF, which may be compressed with gzip. The content
// decides which. The name is for errors, and its extension tells an OFF file that lacks its keyword.
//
// The cells are the elements of the highest dimension. They and the vertices are numbered from 0 in the order of
// the file. Gmsh's physical groups, and OBJ's groups and objects, become named sets.
func Read(ctx context.Context, name string, r io.Reader) (*optimesh.Mesh, error) {
	content, err := plaintext.Decompress(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s, d := newScanner(ctx, transform.NewReader(content, unicode.BOMOverride(transform.Nop))), new(draft)
	s.comments = true
	if s.nextLine() {
		readAny(name, s, d)
	} else if s.err == nil {
		return nil, fmt.Errorf("%s: %w: the file is empty, or has only comments", name, ErrFormat)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if s.err != nil {
		return nil, fmt.Errorf("%s: %v: %w", name, s.errPlace, s.err)
	}
	m, err := d.mesh()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

// readAny starts with the scanner at the first word of the file.
func readAny(name string, s *scanner, d *draft) {
	line := s.rest
	first := s.word()
	switch s.rest = line; {
	case first[0] == '$':
		readGmsh(s, d)
	case isOBJStatement(first):
		readOBJ(s, d)
	case offKeyword.MatchString(line) || strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".off"):
		readOFF(s, d)
	default:
		s.failf("%w: the file begins with %.20q, and so is not Gmsh, OBJ or OFF", ErrFormat, line)
	}
}
