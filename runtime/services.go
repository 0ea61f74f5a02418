package runtime

import (
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/internal/service"
)

// Services are what this package does for Kiln's others, beside running programs: it joins jobs, exports
// functions, and reports on compilers, devices and the cache. They are opaque.
type Services = sealed.Box[service.Runtime]

// Services returns those that work with the compiler, the cache and the logger of c.
func (c Config) Services() Services { return sealed.New[service.Runtime](services{c}) }

// services implements [service.Runtime], which describes its methods.
type services struct{ Config }
