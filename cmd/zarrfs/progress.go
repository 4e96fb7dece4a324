package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// newProgressBar draws on standard error if that is a terminal, and leaves no trace when finished.
func newProgressBar(total int64, description string, options ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions64(max(total, 1), append([]progressbar.Option{
		progressbar.OptionSetVisibility(isTerminal(os.Stderr)),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(description),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100 * time.Millisecond),
		progressbar.OptionClearOnFinish(),
	}, options...)...)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
