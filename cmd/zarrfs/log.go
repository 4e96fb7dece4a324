package main

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// logFlags say what is logged, and where.
type logFlags struct {
	file  string
	level logLevel
	// serving is set for a mount or a server. Other commands print their failures, which the log need not repeat.
	serving bool
}

// logLevel is zap's level as a flag.
type logLevel struct{ zapcore.Level }

func (*logLevel) Type() string { return "LEVEL" }

func (f *logFlags) register(flags *pflag.FlagSet) {
	f.level.Level = zapcore.WarnLevel
	flags.StringVar(&f.file, "log-file", "", "append the log to `FILE` instead of standard error")
	flags.Var(&f.level, "log-level", "debug, info, warn or error")
}

// open returns a logger whose file stays open until the process ends, to take a crash report too.
func (f *logFlags) open() (*zap.Logger, error) {
	output := os.Stderr
	if f.file != "" {
		var err error
		if output, err = os.OpenFile(f.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
			return nil, fmt.Errorf("--log-file: %w", err)
		}
		if err := debug.SetCrashOutput(output, debug.CrashOptions{}); err != nil {
			return nil, fmt.Errorf("--log-file: %w", err)
		}
	}
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	enabled := zap.LevelEnablerFunc(func(level zapcore.Level) bool {
		return f.level.Enabled(level) && (level < zapcore.ErrorLevel || f.serving || f.file != "")
	})
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(output), enabled)), nil
}
