package fs

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// caller is the state of the thread that made a request.
type caller int

const (
	// waiting also stands for a thread that is out of sight, as in another PID namespace. Its wait ends by --timeout.
	waiting caller = iota
	// stopping has a signal that ends its program, or has had Ctrl-C.
	stopping
	gone
)

func callerState(thread uint32) caller {
	if thread == 0 {
		return waiting
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	if err == nil {
		return parseStatus(string(status))
	}
	if errors.Is(syscall.Kill(int(thread), 0), syscall.ESRCH) { // signal 0 only asks
		return gone
	}
	return waiting
}

// As masks of /proc/PID/status.
const (
	interrupt = 1 << (syscall.SIGINT - 1)
	// harmless are the signals that do not end a program even without a handler.
	harmless = 1<<(syscall.SIGCHLD-1) | 1<<(syscall.SIGCONT-1) | 1<<(syscall.SIGURG-1) | 1<<(syscall.SIGWINCH-1) |
		1<<(syscall.SIGSTOP-1) | 1<<(syscall.SIGTSTP-1) | 1<<(syscall.SIGTTIN-1) | 1<<(syscall.SIGTTOU-1)
)

func parseStatus(status string) caller {
	var pending, held, caught uint64
	for line := range strings.Lines(status) {
		name, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		mask, _ := strconv.ParseUint(value, 16, 64)
		switch name {
		case "State":
			if strings.HasPrefix(value, "Z") {
				return gone
			}
		case "SigPnd", "ShdPnd":
			pending |= mask
		case "SigBlk", "SigIgn":
			held |= mask
		case "SigCgt":
			caught = mask
		}
	}
	if pending&^held&^harmless&^(caught&^interrupt) != 0 {
		return stopping
	}
	return waiting
}
