package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs"
	"github.com/zarrfs/zarrfs/conventions/join"
	"github.com/zarrfs/zarrfs/internal/allowance"
)

// files is the tree that a command works on, with the command's log.
type files struct {
	*zarrfs.FS
	log *zap.Logger
}

// open sets the process up for reading, and opens the sources. The caller closes the result.
func (f *readFlags) open(ctx context.Context, locations []string) (*files, error) {
	log, err := f.log.open()
	if err != nil {
		return nil, err
	}
	options := f.tree
	options.Log, options.Memory, options.Processors = log, cmp.Or(options.Memory, zarrfs.DefaultMemory()), spareThreads()
	debug.SetMemoryLimit(allowance.Heap(options.Memory)) // Garbage must not take the process past its promise.
	if err := startProfile(f.cpuProfile); err != nil {
		return nil, fmt.Errorf("--cpu-profile: %w", err)
	}
	opened, err := zarrfs.Open(ctx, options, locations...)
	if err != nil {
		return nil, err
	}
	return &files{FS: opened, log: log}, nil
}

// spareThreads lets Go run more threads than there are processors, and returns the number of processors.
// Otherwise a request from the kernel waits for a decoder's time slice to end, and a thread that waits
// for the kernel keeps a decoder off its processor.
func spareThreads() (processors int) {
	const spare = 8
	processors = runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(processors + spare)
	return processors
}

func startProfile(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return pprof.StartCPUProfile(file)
}

func (f *files) close() {
	pprof.StopCPUProfile()
	if err := f.Close(); err != nil {
		f.log.Warn("closing the sources", zap.Error(err))
	}
}

// locations returns the sources of the arguments, then those of --sources-from.
func (f *treeFlags) locations(arguments []string) ([]string, error) {
	if f.sourcesFrom == "" {
		return arguments, nil
	}
	listed, err := join.ReadSourceList(f.sourcesFrom)
	if err != nil {
		return nil, fmt.Errorf("--sources-from: %w", err)
	}
	locations := slices.Concat(arguments, listed)
	if err := f.tree.Check(len(locations)); err != nil {
		complain(err)
		return nil, exitStatus(statusUsage)
	}
	return locations, nil
}

// openArguments is open for the sources of the arguments and of --sources-from.
func (f *treeFlags) openArguments(ctx context.Context, arguments []string) (*files, error) {
	locations, err := f.locations(arguments)
	if err != nil {
		return nil, err
	}
	return f.open(ctx, locations)
}
