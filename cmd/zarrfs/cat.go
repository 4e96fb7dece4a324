package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
)

func newCatCommand() *cobra.Command {
	var flags treeFlags
	command := &cobra.Command{
		Use:   "cat [flags] SOURCE... PATH",
		Short: "Write one file of a store's tree to standard output",
		Long:  "Cat writes the file that a mount of the sources would have at PATH to standard output. It needs no FUSE.",
		Example: `  zarrfs cat weather.zarr data.nc > weather.nc
  zarrfs cat weather.zarr table@time~2024-07+lat~52.5+lon~13.4.csv`,
		PreRunE: func(_ *cobra.Command, args []string) error { return flags.checkWithLast(args, "PATH") },
		RunE:    action(func(command *cobra.Command, args []string) error { return cat(command.Context(), &flags, args) }),
	}
	flags.register(command.Flags())
	return command
}

func cat(ctx context.Context, flags *treeFlags, args []string) error {
	sources, name := splitLast(args)
	opened, err := flags.openArguments(ctx, sources)
	if err != nil {
		return err
	}
	defer opened.close()
	file, err := opened.OpenContext(ctx, cmp.Or(path.Join("/", name)[1:], "."))
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s: %w; `zarrfs info` lists the files", name, withoutPath(err))
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, withoutPath(err))
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	} else if info.IsDir() {
		return fmt.Errorf("%s is a directory; `zarrfs info` lists the files", name)
	}
	output := io.Writer(os.Stdout)
	if isTerminal(os.Stderr) && !isTerminal(os.Stdout) { // a bar would garble the content
		bar := newProgressBar(info.Size(), name, progressbar.OptionShowBytes(true))
		defer bar.Close()
		output = io.MultiWriter(output, bar)
	}
	if _, err := file.WriteTo(output); err != nil {
		return fmt.Errorf("%s: %w", name, withoutPath(err))
	}
	return nil
}

// withoutPath strips the operation and the name from an error of the tree. One of standard output keeps them.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok && failure.Op != "write" {
		return failure.Err
	}
	return err
}
