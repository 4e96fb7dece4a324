package main

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// heeded leaves out SIGHUP under nohup, which asking for it would undo.
func heeded(signals ...os.Signal) []os.Signal {
	return slices.DeleteFunc(signals, func(s os.Signal) bool { return s == syscall.SIGHUP && signal.Ignored(s) })
}
