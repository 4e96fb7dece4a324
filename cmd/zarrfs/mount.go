package main

import (
	"context"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/zarrfs/zarrfs/cmd/zarrfs/daemon"
)

type mountFlags struct {
	mountingFlags
	foreground bool
	options    []string
}

func newMountCommand() *cobra.Command {
	var flags mountFlags
	command := &cobra.Command{
		Use:   "mount [flags] SOURCE... MOUNTPOINT",
		Short: "Mount a store as read-only files",
		Long: `Mount shows the sources as read-only files in MOUNTPOINT, an empty directory outside them. It returns
once the mount answers and leaves a daemon behind, which ends when the directory is unmounted. The
latest failures are in MOUNTPOINT/.zarrfs/errors.log.`,
		Example: `  zarrfs mount weather.zarr mnt
  zarrfs mount --no-sign-request --cache-dir ~/.cache/zarrfs s3://bucket/weather.zarr mnt
  zarrfs mount --concat time 2023.zarr 2024.zarr mnt`,
		PreRunE: func(command *cobra.Command, args []string) error {
			if err := applyMountOptions(command.Flags(), flags.options); err != nil {
				return err
			}
			return flags.checkWithLast(args, "MOUNTPOINT")
		},
		RunE: action(func(command *cobra.Command, args []string) error { return flags.run(command.Context(), args) }),
	}
	flags.register(command.Flags())
	command.Flags().BoolVarP(&flags.foreground, "foreground", "f", false, "stay, and unmount on SIGINT or SIGTERM")
	command.Flags().StringSliceVarP(&flags.options, "options", "o", nil, "flags as the `OPTIONS` of fstab, as in allow_other,ttl=inf")
	return command
}

func (f *mountFlags) run(ctx context.Context, args []string) error {
	ready := func() error { return nil }
	if parent := daemon.Parent(); parent != nil {
		ready = func() error {
			if err := daemon.Detach(); err != nil {
				return err
			}
			return parent.Ready("")
		}
	} else if !f.foreground {
		_, err := startDaemon()
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, heeded(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)...)
	defer stop()
	sources, directory := splitLast(args)
	return f.serve(ctx, sources, directory, ready)
}
