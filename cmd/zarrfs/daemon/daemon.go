// Package daemon runs this program again in a session of its own, and waits until it is ready.
//
// The copy gets the same arguments, and learns from Parent that it is the copy. Until it is ready it
// shares standard input and error, so it reads what the user piped in and reports its own failures.
package daemon

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// marker is the environment variable that tells the copy to expect the two pipes below.
const marker = "_ZARRFS_DAEMON"

const (
	reportDescriptor   = 3 + iota // carries a message, ended by NUL, to the parent, and then any last words
	lifelineDescriptor            // closes when the parent lets go or dies
	// HandedDescriptor is the daemon's number for the first of the files that were given to Start.
	HandedDescriptor
)

// Child is the parent's hold on a daemon that is ready.
type Child struct {
	// Message is what the daemon reported.
	Message          string
	command          *exec.Cmd
	report, lifeline *os.File
	unread           *bufio.Reader // of report
}

// Start returns once the daemon is ready. If it exits instead, the error is an *exec.ExitError.
func Start(handed ...*os.File) (*Child, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	report, childReport, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	childLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, report.Close(), childReport.Close())
	}
	command := exec.Command(program, os.Args[1:]...)
	command.Env = append(os.Environ(), marker+"=1")
	command.Stdin, command.Stderr = os.Stdin, os.Stderr
	command.ExtraFiles = append([]*os.File{childReport, childLifeline}, handed...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(command.Start(), childReport.Close(), childLifeline.Close()); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the daemon: %w", err), report.Close(), lifeline.Close())
	}
	unread := bufio.NewReader(report)
	message, err := unread.ReadString(0)
	child := &Child{Message: strings.TrimSuffix(message, "\x00"), command: command, report: report, lifeline: lifeline, unread: unread}
	if err != nil {
		if _, err := child.Release(); err != nil {
			return nil, err
		}
		return nil, errors.New("the daemon ended before it was ready")
	}
	return child, nil
}

// Release ends the context of the daemon's Link.WhileHeld, waits for it to exit, and returns its last words.
func (c *Child) Release() (lastWords string, err error) {
	c.lifeline.Close()
	defer c.report.Close()
	words, err := io.ReadAll(c.unread)
	return string(words), errors.Join(c.command.Wait(), err)
}

// Link is the daemon's side of Start.
type Link struct {
	report, lifeline *os.File
}

// Parent returns the link to the process that called Start, or nil if none did. Call it once.
func Parent() *Link {
	if os.Getenv(marker) == "" {
		return nil
	}
	_ = os.Unsetenv(marker) // cannot fail on Unix
	syscall.CloseOnExec(reportDescriptor)
	syscall.CloseOnExec(lifelineDescriptor)
	return &Link{report: os.NewFile(reportDescriptor, "report"), lifeline: os.NewFile(lifelineDescriptor, "lifeline")}
}

// Ready lets Start return. It fails if the parent has gone, as after Ctrl-C.
func (l *Link) Ready(message string) error {
	_, err := l.report.WriteString(message + "\x00")
	return err
}

// Tell leaves last words for Release to return.
func (l *Link) Tell(words string) {
	_, _ = l.report.WriteString(words) // It fails only if there is no parent left to tell.
}

// WhileHeld returns a context that ends when the parent calls Release, or dies.
func (l *Link) WhileHeld(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, l.lifeline) // any end of the pipe means the same
	}()
	return ctx
}

// Detach lets go of the working directory and the standard streams, so that the daemon keeps no file
// system busy and no pipeline waiting.
func Detach() error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	return errors.Join(os.Chdir("/"), unix.Dup2(int(null.Fd()), unix.Stdin), unix.Dup2(int(null.Fd()), unix.Stderr))
}
