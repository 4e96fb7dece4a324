package cache

import (
	"fmt"
	"runtime/debug"
)

// PanicError is a panic that was recovered from. The stack is for the log, and is no part of the message.
type PanicError struct {
	Cause any
	Stack string
}

func (e *PanicError) Error() string { return fmt.Sprintf("internal error: %v", e.Cause) }

// Guard runs work, and turns a panic into a PanicError, so that it fails those who wait and not the process.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &PanicError{Cause: cause, Stack: string(debug.Stack())}
		}
	}()
	return work()
}
