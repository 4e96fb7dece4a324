package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// concurrentArrays hides the latency of many small arrays. Each array is verified in parallel itself.
const concurrentArrays = 4

func newVerifyCommand() *cobra.Command {
	var flags readFlags
	command := &cobra.Command{
		Use:   "verify [flags] SOURCE",
		Short: "Decode every stored chunk and name the bad ones",
		Long: `Verify decodes every stored chunk of every array. It prints a line for each bad chunk and each node that
cannot be read, then the counts of stored and absent chunks, and fails if anything was bad.`,
		Example: "  zarrfs verify weather.zarr",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error { return flags.check(1) },
		RunE:    action(func(command *cobra.Command, args []string) error { return verify(command.Context(), &flags, args[0]) }),
	}
	flags.register(command.Flags())
	return command
}

func verify(ctx context.Context, flags *readFlags, location string) error {
	flags.tree.VerifyChecksums = true
	opened, err := flags.open(ctx, []string{location})
	if err != nil {
		return err
	}
	defer opened.close()
	t := &tally{bar: newProgressBar(0, "chunks")}
	var arrays errgroup.Group
	arrays.SetLimit(concurrentArrays)
	for v := range walk(ctx, opened.Tree()) {
		if v.err != nil {
			t.add(zarrcore.Verdict{Key: "/" + v.path, Err: v.err})
		} else if v.node.Kind == tree.Array {
			t.expect(v.node.Stored.ChunkCount())
			arrays.Go(func() error {
				if err := v.node.Stored.Verify(ctx, t.add); err != nil {
					t.add(zarrcore.Verdict{Key: "/" + v.path, Err: err})
				}
				return nil
			})
		}
	}
	_ = arrays.Wait() // failures are in the tally
	return t.finish()
}

// tally counts verdicts and prints the bad ones. Drawing the bar may fail without harm.
type tally struct {
	mutex                       sync.Mutex
	bar                         *progressbar.ProgressBar
	arrays, stored, absent, bad int64
}

func (t *tally) expect(chunks int64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.arrays++
	t.bar.AddMax64(chunks)
}

func (t *tally) add(v zarrcore.Verdict) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.stored += v.Stored
	t.absent += v.Absent
	_ = t.bar.Add64(v.Stored + v.Absent)
	if v.Err != nil {
		t.bad++
		_ = t.bar.Clear()
		fmt.Printf("%s: %s\n", printable(v.Key), printable(oneLine(v.Err)))
	}
}

func (t *tally) finish() error {
	_ = t.bar.Finish()
	fmt.Printf("arrays: %d, stored chunks: %d, absent: %d, bad: %d\n", t.arrays, t.stored, t.absent, t.bad)
	if t.bad > 0 {
		return exitStatus(statusFailed)
	}
	return nil
}
