package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/view"
)

const (
	catBlockSize = 1 << 20
	catBlocks    = 4 // so many may be read ahead of the writer
)

func newCatCommand() *cobra.Command {
	var flags treeFlags
	command := &cobra.Command{
		Use:   "cat [flags] SOURCE... PATH",
		Short: "Write one file of a store's tree to standard output",
		Long:  "Cat writes the file that a mount of the sources would have at PATH to standard output. It needs no FUSE.",
		Example: `  zarrfs cat weather.zarr data.nc > weather.nc
  zarrfs cat weather.zarr temperature/data@time=0.csv`,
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
	entry, err := opened.view.Lookup(ctx, path.Join("/", name)[1:])
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%s: %w; `zarrfs info` lists the files", name, err)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case entry.File == nil:
		return fmt.Errorf("%s is a directory; `zarrfs info` lists the files", name)
	}
	output := io.Writer(os.Stdout)
	if isTerminal(os.Stderr) && !isTerminal(os.Stdout) { // a bar would garble the content
		bar := newProgressBar(entry.File.Size(), name, progressbar.OptionShowBytes(true))
		defer bar.Close()
		output = io.MultiWriter(output, bar)
	}
	if err := copyFile(ctx, output, entry.File); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// copyFile reads the next blocks while it writes one. What precedes a bad block is still written.
func copyFile(ctx context.Context, output io.Writer, file *view.File) error {
	opened, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer opened.Close()
	opened.ExpectWhole()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Besides those in the channel, one block is being read and one written.
	var buffers [catBlocks + 2][]byte
	filled := make(chan []byte, catBlocks)
	var reader errgroup.Group
	reader.Go(func() error {
		defer close(filled)
		for i, offset := 0, int64(0); offset < file.Size(); i = (i + 1) % len(buffers) {
			if buffers[i] == nil {
				buffers[i] = make([]byte, min(catBlockSize, file.Size()))
			}
			n, err := opened.ReadAt(ctx, buffers[i], offset)
			if err != nil {
				return err
			}
			select {
			case filled <- buffers[i][:n]:
				offset += int64(n)
			case <-ctx.Done():
				return nil
			}
		}
		return nil
	})
	for block := range filled {
		if _, err := output.Write(block); err != nil {
			return err
		}
	}
	return reader.Wait()
}
