// Bench times zarrfs beside tensorstore and zarr-python, checks the bytes, and prints Markdown tables.
// Run it with `make bench`, which installs the peers. A figure that misses its bar is marked; only a
// failed or wrong read makes the run fail.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"
)

// A bench is one run: its settings, and the figures that several sections need.
type bench struct {
	ctx     context.Context
	seed    int
	scale   float64
	runs    int
	binary  string
	only    *regexp.Regexp
	stores  string // kept between runs
	scratch string // removed afterwards

	answers   map[string]string // of the scripts, by command
	baselines map[string]result // dd of data.raw, by workload, within one section
	rows      int
	failures  int
}

var sections = []func(*bench){
	firstRead, directRead, smallReads, remoteRead, difficultHosts, secondRead, mountLatency, interfaces, otherShapes, manyReaders, smallMemory,
	netCDFReads, netCDFTimeMean, formatSpeeds, codecsAndTypes, granuleMounts, granuleDay, stackSpeed, referenceMounts,
	icechunkSpeed, icechunkManifests, pointsMonth, largeTables, foldersOfFiles, serverSpeed, catSpeed, packageSpeed,
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{ctx: ctx, answers: map[string]string{}, baselines: map[string]result{}}
	if err := b.parseFlags(); err != nil {
		return err
	}
	var err error
	if b.scratch, err = os.MkdirTemp("", "zarrfs-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if err := errors.Join(os.MkdirAll(b.stores, 0o755), os.CopyFS(b.scratch, scripts)); err != nil {
		return err
	}

	fmt.Printf("Seed %d, scale %g, median of %d runs, %d cores, %s. Times are in seconds; a figure in bold misses its bar.\n",
		b.seed, b.scale, b.runs, runtime.NumCPU(), runtime.Version())
	for _, section := range sections {
		clear(b.baselines) // a machine's speed drifts within minutes
		section(b)
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case b.rows == 0:
		return fmt.Errorf("no row's name matches %q", b.only)
	case b.failures > 0:
		return fmt.Errorf("%d of %d rows failed", b.failures, b.rows)
	}
	return nil
}

func (b *bench) parseFlags() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	flag.IntVar(&b.seed, "seed", 0, "other than 0, changes the values and shifts the shapes")
	flag.Float64Var(&b.scale, "scale", 1, "multiplies the size of the stores, about 1 GB each")
	flag.IntVar(&b.runs, "runs", 3, "timings of which the median is shown")
	flag.StringVar(&b.binary, "binary", "./zarrfs", "the build to time")
	dir := flag.String("dir", filepath.Join(cache, "zarrfs-bench"), "where stores are kept and reused")
	only := flag.String("only", "", "run the rows whose names match this regular expression, such as ^first/ or /series")
	flag.Parse()
	if b.runs < 1 || b.scale <= 0 || b.seed < 0 || flag.NArg() > 0 {
		return errors.New("-runs and -scale must be positive, -seed not negative, and there are no arguments besides flags")
	}
	if b.only, err = regexp.Compile(*only); err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	if b.stores, err = filepath.Abs(filepath.Join(*dir, fmt.Sprintf("seed%d-scale%g", b.seed, b.scale))); err != nil {
		return err
	}
	_, err = os.Stat(b.binary)
	return err
}
