package kiln

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

func loggerFromEnvironment() (*zap.Logger, error) {
	text := os.Getenv("KILN_LOG")
	if text == "" {
		return defaultLogger(), nil
	}
	level, err := zapcore.ParseLevel(text)
	if err != nil {
		return nil, fmt.Errorf("kiln: KILN_LOG: %w; use debug, info, warn or error", err)
	}
	return stderrLogger(level), nil
}

// defaultLogger gives each warning once in a process, and nothing else.
var defaultLogger = sync.OnceValue(func() *zap.Logger {
	const century = 100 * 365 * 24 * time.Hour
	return stderrLogger(zap.WarnLevel).WithOptions(zap.WrapCore(func(c zapcore.Core) zapcore.Core {
		return zapcore.NewSamplerWithOptions(c, century, 1, 0)
	}))
})

func stderrLogger(level zapcore.Level) *zap.Logger {
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), level)).Named("kiln")
}

var warnedSlow sync.Once

// warnSlow writes its message even if there is no log.
func warnSlow(log *zap.Logger, target string, causes []string) {
	warnedSlow.Do(func() {
		if !log.Core().Enabled(zap.FatalLevel) {
			log = stderrLogger(zap.WarnLevel)
		}
		choice := "using the go target, which is slower: "
		if target == targetInterp {
			choice = "using the interpreter, which is far slower: "
		}
		log.Warn(choice + strings.Join(causes, "; and "))
	})
}
