package main

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/pflag"

	"github.com/zarrfs/zarrfs/store/source"
	"github.com/zarrfs/zarrfs/view"
	"github.com/zarrfs/zarrfs/zarrcore/join"
)

// readFlags say how sources are reached and decoded. Every command that reads has them.
type readFlags struct {
	store          source.Options
	memory         byteSize
	cacheSize      byteSize
	ttl            timeToLive
	padShortChunks bool
	log            logFlags
	cpuProfile     string
}

func (f *readFlags) register(flags *pflag.FlagSet) {
	f.cacheSize = 10 << 30
	flags.Var(&f.memory, "memory", "memory for caches and buffers (default a quarter of the machine's or cgroup's, at most 4GiB)")
	flags.Var(&f.ttl, "ttl", "how long a change to the store may stay unseen, or inf (default 1s if local, 60s if remote)")
	flags.DurationVar(&f.store.Timeout, "timeout", time.Minute, "fail an operation after this `DURATION` without progress")
	flags.StringVar(&f.store.CacheDir, "cache-dir", "", "keep what is fetched from remote sources in `DIR`")
	flags.Var(&f.cacheSize, "cache-size", "the most that --cache-dir may hold")
	flags.StringVar(&f.store.EndpointURL, "endpoint-url", "", "reach buckets at this `URL` instead of the provider's")
	flags.StringVar(&f.store.Profile, "profile", "", "use the AWS profile of this `NAME`")
	flags.StringVar(&f.store.Region, "region", "", "the `NAME` of the S3 bucket's region")
	flags.BoolVar(&f.store.RequesterPays, "requester-pays", false, "accept the charges of a requester-pays bucket")
	flags.BoolVar(&f.store.NoSignRequest, "no-sign-request", false, "read a public bucket without credentials")
	flags.StringArrayVar(&f.store.TokenFiles, "token-file", nil, "send a web server the bearer token in a file, as `HOST=FILE` (repeatable)")
	flags.IntSliceVar(&f.store.AbsentStatus, "absent-status", nil, "HTTP `STATUS` that, like 404, means that a chunk is absent")
	flags.StringVar(&f.store.Ref, "ref", "", "show the branch, tag or snapshot of this `NAME` of an Icechunk repository (default main)")
	flags.StringArrayVar(&f.store.MapTargets, "map-target", nil, "read the targets of references from a copy, as `OLD=NEW` prefixes (repeatable)")
	flags.StringArrayVar(&f.store.TrustTargets, "trust-target", nil, "use your credentials, and the repository's server, for targets under `PREFIX` (repeatable)")
	flags.BoolVar(&f.padShortChunks, "pad-short-chunks", false, "pad chunks that hold only their leading slices, as in ragged data")
	f.log.register(flags)
	flags.StringVar(&f.cpuProfile, "cpu-profile", "", "write a CPU profile to `FILE`")
	flags.Lookup("cpu-profile").Hidden = true
}

func (f *readFlags) check() error {
	if f.memory != 0 && f.memory < minMemory {
		return fmt.Errorf("--memory %s is too little: give a unit, as in 512MiB", &f.memory)
	}
	if f.store.Timeout <= 0 {
		return errors.New("--timeout must be above zero")
	}
	for _, status := range f.store.AbsentStatus {
		if status < http.StatusBadRequest || status >= http.StatusInternalServerError {
			return fmt.Errorf("--absent-status %d is no 4xx status", status)
		}
	}
	return nil
}

// treeFlags say, beyond readFlags, how sources become one tree of files.
type treeFlags struct {
	readFlags
	stack, concat string
	padValue      join.PadValues
	sourcesFrom   string
	zarrFormat    int
	list          []string
}

func (f *treeFlags) register(flags *pflag.FlagSet) {
	f.readFlags.register(flags)
	flags.StringVar(&f.stack, "stack", "", "join the sources along a new first dimension `DIM`")
	flags.StringVar(&f.concat, "concat", "", "join the sources along their dimension `DIM`")
	f.padValue = join.PadValues{}
	flags.Var(f.padValue, "pad-value", "fill the gaps of joined arrays, or of the one at the path NAME, with VALUE; repeatable")
	flags.StringVar(&f.sourcesFrom, "sources-from", "", "read further sources from `FILE`, one a line")
	flags.IntVar(&f.zarrFormat, "zarr-format", 3, "show the tree as a store of this Zarr `VERSION`, 2 or 3")
	flags.StringSliceVar(&f.list, "list", nil, "list these `FORMATS` too, as in nii,mrc, or all")
}

// check takes the sources that were given as arguments.
func (f *treeFlags) check(sources []string) error {
	switch {
	case len(sources) == 0 && f.sourcesFrom == "":
		return errors.New("a SOURCE is missing")
	case f.stack != "" && f.concat != "":
		return errors.New("--stack and --concat exclude each other")
	case len(sources) > 1 && !f.joins():
		return errSeveralSources
	case len(f.padValue) > 0 && !f.joins():
		return errors.New("--pad-value needs --stack or --concat")
	case f.zarrFormat != 2 && f.zarrFormat != 3:
		return errors.New("--zarr-format must be 2 or 3")
	}
	if err := view.CheckList(f.list); err != nil {
		return fmt.Errorf("--list: %w", err)
	}
	return f.readFlags.check()
}

var errSeveralSources = errors.New("several sources need --stack DIM or --concat DIM")

func (f *treeFlags) joins() bool { return f.stack != "" || f.concat != "" }

// splitLast parts the arguments SOURCE... LAST.
func splitLast(args []string) (sources []string, last string) {
	return args[:len(args)-1], args[len(args)-1]
}

// checkWithLast checks the arguments SOURCE... LAST, where LAST is called name.
func (f *treeFlags) checkWithLast(args []string, name string) error {
	if len(args) == 0 || len(args) == 1 && f.sourcesFrom == "" {
		return fmt.Errorf("both a SOURCE and a %s are needed", name)
	}
	sources, _ := splitLast(args)
	return f.check(sources)
}
