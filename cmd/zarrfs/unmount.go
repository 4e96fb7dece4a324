package main

import (
	"github.com/spf13/cobra"

	"github.com/zarrfs/zarrfs/fs/mountpoint"
)

func newUnmountCommand() *cobra.Command {
	var lazy bool
	command := &cobra.Command{
		Use:     "unmount [flags] MOUNTPOINT",
		Aliases: []string{"umount"},
		Short:   "Remove a mount",
		Long:    "Unmount removes a zarrfs mount, also that of a daemon that was killed. It refuses one that is in use.",
		Example: "  zarrfs unmount mnt",
		Args:    cobra.ExactArgs(1),
		RunE: action(func(_ *cobra.Command, args []string) error {
			mount, err := mountpoint.Find(args[0])
			switch {
			case err != nil:
				return err
			case lazy:
				return mount.Detach()
			default:
				return mount.Unmount()
			}
		}),
	}
	command.Flags().BoolVarP(&lazy, "lazy", "z", false, "remove a mount that is in use; its daemon ends when the last file is closed")
	return command
}
