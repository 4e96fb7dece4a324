package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// genericOptions are meant for mount(8), or make no difference to read-only data. Each may also begin
// with "no".
var genericOptions = []string{
	"_netdev", "async", "atime", "auto", "comment", "default_permissions", "defaults", "dev", "diratime", "exec",
	"fail", "group", "lazytime", "owner", "relatime", "ro", "rw", "strictatime", "suid", "sync", "user", "users",
}

// isMountHelperCall recognises `zarrfs SOURCE MOUNTPOINT -o OPTIONS`, by which mount.fuse3 serves
// fstab and systemd.
func isMountHelperCall(root *cobra.Command, args []string) bool {
	return len(args) == 4 && args[2] == "-o" &&
		!slices.ContainsFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == args[0] })
}

// applyMountOptions sets the flags that options like cache_dir=/var/cache/zarrfs name.
func applyMountOptions(flags *pflag.FlagSet, options []string) error {
	for _, option := range options {
		name, value, hasValue := strings.Cut(option, "=")
		if slices.Contains(genericOptions, strings.TrimPrefix(name, "no")) || strings.HasPrefix(strings.ToLower(name), "x-") {
			continue
		}
		flag := flags.Lookup(strings.ReplaceAll(name, "_", "-"))
		switch {
		case flag == nil:
			return fmt.Errorf("unknown mount option %q", name)
		case !hasValue && flag.NoOptDefVal == "":
			return fmt.Errorf("the mount option %q needs a value", name)
		case !hasValue:
			value = flag.NoOptDefVal
		}
		if err := flags.Set(flag.Name, value); err != nil {
			return err
		}
	}
	return nil
}
