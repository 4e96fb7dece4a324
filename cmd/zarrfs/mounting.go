package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/cmd/zarrfs/daemon"
	"github.com/zarrfs/zarrfs/fs"
	"github.com/zarrfs/zarrfs/fs/mountpoint"
	"github.com/zarrfs/zarrfs/store/source"
)

// mountingFlags say, beyond treeFlags, how the tree is mounted.
type mountingFlags struct {
	treeFlags
	mount fs.Options
}

func (f *mountingFlags) register(flags *pflag.FlagSet) {
	f.treeFlags.register(flags)
	f.log.serving = true
	flags.BoolVar(&f.mount.AllowOther, "allow-other", false, "let other users read the mount")
	flags.BoolVar(&f.mount.DirectIO, "direct-io", false, "bypass the kernel's page cache, which suits programs that read in large blocks")
	flags.Uint32Var(&f.mount.UID, "uid", uint32(os.Geteuid()), "show the files as owned by the user of this `ID` (default yours)")
	flags.Uint32Var(&f.mount.GID, "gid", uint32(os.Getegid()), "show the files as owned by the group of this `ID` (default yours)")
	flags.Lookup("uid").DefValue, flags.Lookup("gid").DefValue = "0", "0" // keeps the number out of the help
}

// serve mounts, calls ready, and returns after someone unmounts or the context ends.
func (f *mountingFlags) serve(ctx context.Context, sources []string, directory string, ready func() error) error {
	signal.Ignore(syscall.SIGPIPE) // a log that nobody reads must not end the mount
	locations, err := f.locations(sources)
	if err != nil {
		return err
	}
	if directory, err = f.checkMountpoint(directory, locations); err != nil {
		return err
	}
	opened, err := f.open(ctx, locations)
	if err != nil {
		return err
	}
	defer opened.close()
	options := f.mount
	options.Source, options.Log = describeSources(locations), opened.log
	server, err := fs.Mount(opened.View(), directory, options)
	if err != nil {
		return err
	}
	opened.log.Info("mounted", zap.String("source", options.Source), zap.String("mountpoint", directory),
		zap.String("version", version), zap.Int("pid", os.Getpid()))
	defer opened.log.Info("unmounted", zap.String("mountpoint", directory))

	ctx, unmount := context.WithCancel(ctx)
	defer unmount()
	if err = ready(); err != nil {
		unmount()
	}
	return errors.Join(err, server.Wait(ctx))
}

// checkMountpoint also refuses a place where the daemon would read its own mount.
func (f *mountingFlags) checkMountpoint(directory string, locations []string) (string, error) {
	if _, handed := mountpoint.Descriptor(directory); handed {
		return directory, nil
	}
	for _, location := range locations {
		if path, ok := source.LocalPath(location); ok && mountpoint.Within(directory, path) {
			return "", fmt.Errorf("the mountpoint %s is inside the source %s: choose one outside it", directory, location)
		}
	}
	if f.tree.CacheDir != "" && mountpoint.Within(f.tree.CacheDir, directory) {
		return "", fmt.Errorf("--cache-dir is inside the mountpoint %s: choose one outside it", directory)
	}
	return mountpoint.Check(directory)
}

// describeSources is the name in the mount table, which `mount -a` compares with that in fstab.
func describeSources(locations []string) string {
	name, local := source.LocalPath(locations[0])
	if !local {
		name = source.Redact(locations[0])
	}
	if len(locations) > 1 {
		name += fmt.Sprintf("+%d", len(locations)-1)
	}
	return name
}

// startDaemon runs the same command again, to serve. A daemon that fails has said why itself.
func startDaemon(handed ...*os.File) (*daemon.Child, error) {
	child, err := daemon.Start(handed...)
	var exit *exec.ExitError
	switch {
	case !errors.As(err, &exit):
		return child, err
	case exit.Exited():
		return nil, exitStatus(exit.ExitCode())
	default:
		return nil, fmt.Errorf("the daemon ended before it was ready: %w", err)
	}
}
