package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/zarrfs/zarrfs/cmd/zarrfs/daemon"
	"github.com/zarrfs/zarrfs/fs/mountpoint"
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
latest failures are in MOUNTPOINT/.zarrfs/errors.log.

MOUNTPOINT may be /dev/fd/N, a descriptor of /dev/fuse that a privileged process has mounted.`,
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
	sources, directory := splitLast(args)
	parent := daemon.Parent()
	var handed []*os.File
	if descriptor, ok := mountpoint.Descriptor(directory); ok && parent != nil {
		directory = mountpoint.OfDescriptor(daemon.HandedDescriptor)
	} else if ok {
		if err := mountpoint.CheckDescriptor(descriptor); err != nil {
			return err
		}
		if directory = mountpoint.OfDescriptor(descriptor); !f.foreground {
			handed = append(handed, os.NewFile(uintptr(descriptor), directory))
		}
	}
	ready := func() error { return nil }
	if parent != nil {
		ready = func() error {
			if err := daemon.Detach(); err != nil {
				return err
			}
			return parent.Ready("")
		}
	} else if !f.foreground {
		_, err := startDaemon(handed...)
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, heeded(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)...)
	defer stop()
	return f.serve(ctx, sources, directory, ready)
}
