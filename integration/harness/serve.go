package harness

import (
	"bufio"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Server is a running `zarrfs serve`.
type Server struct {
	// URL is the root's, and ends in a slash.
	URL string
	PID int

	command *exec.Cmd
	log     strings.Builder
}

// StartServer starts a prepared `zarrfs serve`, and returns once it listens. The caller stops it.
func StartServer(command *exec.Cmd) (*Server, error) {
	s := &Server{command: command}
	command.Stderr = &s.log
	endWithParent(command)
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	s.URL, s.PID = strings.TrimSpace(line), command.Process.Pid
	return s, nil
}

// Stop fails unless the server ends well.
func (s *Server) Stop() error {
	_ = s.command.Process.Signal(syscall.SIGTERM) // If it has ended already, its status tells why.
	if err := s.command.Wait(); err != nil {
		return fmt.Errorf("%s: %w\n%s", s.command, err, &s.log)
	}
	return nil
}

// Serve serves until the test ends. The arguments are flags and sources.
func Serve(t testing.TB, args ...string) *Server {
	t.Helper()
	s, err := StartServer(Command(t, append([]string{"serve"}, args...)...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// LetTheClockTick waits until the files that were just written have versions that can be trusted. Within one tick of the
// kernel's clock, a file could be written again without a trace, so zarrfs counts it as changed.
func LetTheClockTick() { time.Sleep(100 * time.Millisecond) }
