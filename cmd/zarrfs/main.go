// Zarrfs shows Zarr stores as ordinary, read-only files.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

const version = "0.1.0"

// Exit statuses.
const (
	statusDone = iota
	statusFailed
	statusUsage
)

// exitStatus is the error of a command that has nothing more to say.
type exitStatus int //nolint:errname // named for what it holds

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	os.Exit(execute(os.Args[1:]))
}

func execute(args []string) int {
	root := newRootCommand()
	if isMountHelperCall(root, args) {
		args = append([]string{"mount"}, args...)
	}
	root.SetArgs(args)
	command, err := root.ExecuteC()
	var status exitStatus
	switch {
	case err == nil:
		return statusDone
	case errors.As(err, &status):
		return int(status)
	default: // from parsing or from a PreRunE, since action reports the others
		complain(fmt.Errorf("%w (see `%s --help`)", err, command.CommandPath()))
		return statusUsage
	}
}

// action makes a command's work its RunE: what goes wrong there is a failure, not wrong usage.
func action(work func(command *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := work(command, args)
		var status exitStatus
		if err == nil || errors.As(err, &status) {
			return err
		}
		complain(err)
		return exitStatus(statusFailed)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "zarrfs",
		Short: "Show Zarr stores as ordinary files",
		Long: `zarrfs shows a Zarr store as ordinary, read-only files: each array as raw bytes, NumPy, NetCDF-4,
TIFF and more, decoded as it is read.

A SOURCE is a directory, a .zip, a kerchunk reference file, an Icechunk repository, or an s3://,
gs://, az:// or http(s):// URL of any of these. The exit status is 0 when done, 1 after a failure
and 2 for wrong usage.`,
		Example: `  zarrfs info weather.zarr
  zarrfs mount weather.zarr mnt
  zarrfs run weather.zarr -- ncdump -h {}/data.nc
  zarrfs serve weather.zarr
  zarrfs cat weather.zarr temperature/data.npy > temperature.npy`,
		Version:           version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
		RunE: func(command *cobra.Command, _ []string) error {
			command.PrintErr(command.UsageString())
			return exitStatus(statusUsage)
		},
	}
	root.AddCommand(newMountCommand(), newUnmountCommand(), newRunCommand(), newServeCommand(), newCatCommand(),
		newInfoCommand(), newVerifyCommand(), newManCommand())
	return root
}
