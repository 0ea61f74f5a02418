package kiln_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/kiln-dsl/kiln/internal/testenv"
)

// Only the runtime has code for a platform.
func TestOtherPlatformsTypeCheck(t *testing.T) {
	testenv.SkipIfQuick(t, "it loads the standard library for three platforms")
	skipIfShort(t)
	t.Parallel()
	ours := must(os.Getwd()) + string(filepath.Separator)
	for _, platform := range []string{"linux/arm64", "darwin/arm64", "windows/amd64"} {
		goos, goarch, _ := strings.Cut(platform, "/")
		config := fromSource(func(file string) bool { return strings.HasPrefix(file, ours) }, "GOOS="+goos, "GOARCH="+goarch)
		for p := range packages.Postorder(must(packages.Load(config, ".", "./runtime/..."))) {
			for _, err := range p.Errors {
				if err.Kind != packages.TypeError || strings.HasPrefix(p.PkgPath, module) { // the others have lost their bodies
					t.Errorf("%s: %v", platform, err)
				}
			}
		}
	}
}
