package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/zarrfs/zarrfs/cmd/zarrfs/daemon"
	"github.com/zarrfs/zarrfs/fs/mountpoint"
)

// The statuses by which shells report a command that did not exit by itself.
const (
	statusCannotRun  = 126
	statusNotFound   = 127
	statusSignalBase = 128
)

func newRunCommand() *cobra.Command {
	var flags mountingFlags
	command := &cobra.Command{
		Use:   "run [flags] SOURCE... -- COMMAND...",
		Short: "Mount a store for as long as a command runs",
		Long: `Run mounts the sources at a temporary place, replaces each {} in the command with that place, runs the
command and unmounts. It passes signals on to the command, and exits as the command did.
If that exits with 0 although one of its reads failed, run says so and exits with 1.`,
		Example: `  zarrfs run weather.zarr -- cdo timmean {}/data.nc mean.nc
  zarrfs run s3://bucket/scan.zarr -- sh -c 'ls -l {}; gdalinfo {}/data.tif'`,
		PreRunE: func(command *cobra.Command, args []string) error {
			dash := command.ArgsLenAtDash()
			if dash < 0 || dash == len(args) {
				return errors.New("a COMMAND is needed, after --")
			}
			return flags.check(args[:dash])
		},
		RunE: action(func(command *cobra.Command, args []string) error {
			dash := command.ArgsLenAtDash()
			if parent := daemon.Parent(); parent != nil {
				return flags.serveWhileHeld(command.Context(), parent, args[:dash])
			}
			return runMounted(args[dash:])
		}),
	}
	flags.register(command.Flags())
	return command
}

// jobSignals are those that terminals and batch systems send.
func jobSignals() []os.Signal {
	return heeded(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2)
}

// serveWhileHeld is the daemon of a run. Being a process of its own, it unmounts even if run is killed.
func (f *mountingFlags) serveWhileHeld(ctx context.Context, parent *daemon.Link, sources []string) error {
	// A batch system signals every process of a job, and the command may still read while it winds down.
	signal.Ignore(jobSignals()...)
	directory, err := os.MkdirTemp("", "zarrfs-")
	if err != nil {
		return fmt.Errorf("making a mountpoint (TMPDIR says where): %w", err)
	}
	defer os.Remove(directory)
	var first sync.Once
	f.mount.ReadFailed = func(path string, err error) {
		// The text is kept short enough for the pipe, which the parent reads only at the end.
		first.Do(func() { parent.Tell(fmt.Sprintf("%.1000s", path+": "+err.Error())) })
	}
	return f.serve(parent.WhileHeld(ctx), sources, directory, func() error { return parent.Ready(directory) })
}

func runMounted(words []string) error {
	server, err := startDaemon()
	if err != nil {
		return err
	}
	directory := server.Message
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "{}", directory)
	}
	status := runForwardingSignals(exec.Command(words[0], words[1:]...))
	failedRead, err := server.Release()
	// Some programs take a failed read for the end of the file, as numpy.fromfile does.
	if status == 0 && failedRead != "" {
		complain(fmt.Errorf("%s exited with 0, but a read failed, so its results may be wrong: %s", words[0], failedRead))
		status = statusFailed
	}
	if err != nil {
		complain(errors.Join(fmt.Errorf("the daemon failed: %w", err), removeMountpoint(directory)))
		status = max(status, statusFailed)
	}
	return status
}

// removeMountpoint does what a daemon that was killed could not.
func removeMountpoint(directory string) error {
	if mount, err := mountpoint.Find(directory); err == nil {
		if err := mount.Detach(); err != nil {
			return err
		}
	}
	return os.Remove(directory)
}

func runForwardingSignals(command *exec.Cmd) exitStatus {
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, jobSignals()...)
	if err := command.Start(); err != nil {
		complain(err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
			return statusNotFound
		}
		return statusCannotRun
	}
	go func() {
		for s := range signals {
			_ = command.Process.Signal(s) // fails only once the command has ended
		}
	}()
	_ = command.Wait() // the outcome is in ProcessState
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return exitStatus(statusSignalBase + int(status.Signal()))
	}
	return exitStatus(command.ProcessState.ExitCode())
}
