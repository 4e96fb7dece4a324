package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/zarrfs/zarrfs"
	"github.com/zarrfs/zarrfs/conventions/join"
)

// readFlags say how sources are reached and decoded. Every command that reads has them.
type readFlags struct {
	tree       zarrfs.Options
	log        logFlags
	cpuProfile string
}

func (f *readFlags) register(flags *pflag.FlagSet) {
	f.tree.CacheSize = 10 << 30
	flags.Var((*byteSize)(&f.tree.Memory), "memory", "memory for caches and buffers (default a quarter of what the machine, cgroup and ulimit allow, at most 4GiB)")
	flags.Var((*timeToLive)(&f.tree.TTL), "ttl", "how long a change to the store may stay unseen, or inf (default 1s if local, 60s if remote)")
	flags.DurationVar(&f.tree.Timeout, "timeout", time.Minute, "fail an operation after this `DURATION` without progress")
	flags.StringVar(&f.tree.CacheDir, "cache-dir", "", "keep what is fetched from remote sources in `DIR`")
	flags.Var((*byteSize)(&f.tree.CacheSize), "cache-size", "the most that --cache-dir may hold")
	flags.StringVar(&f.tree.EndpointURL, "endpoint-url", "", "reach buckets at this `URL` instead of the provider's")
	flags.StringVar(&f.tree.Profile, "profile", "", "use the AWS profile of this `NAME`")
	flags.StringVar(&f.tree.Region, "region", "", "the `NAME` of the S3 bucket's region")
	flags.BoolVar(&f.tree.RequesterPays, "requester-pays", false, "accept the charges of a requester-pays bucket")
	flags.BoolVar(&f.tree.NoSignRequest, "no-sign-request", false, "read a public bucket without credentials")
	flags.StringArrayVar(&f.tree.TokenFiles, "token-file", nil, "send a web server the bearer token in a file, as `HOST=FILE` (repeatable)")
	flags.IntSliceVar(&f.tree.AbsentStatus, "absent-status", nil, "HTTP `STATUS` that, like 404, means that a chunk is absent")
	flags.StringVar(&f.tree.Ref, "ref", "", "show the branch, tag or snapshot of this `NAME` of an Icechunk repository (default main)")
	flags.StringArrayVar(&f.tree.MapTargets, "map-target", nil, "read the targets of references from a copy, as `OLD=NEW` prefixes (repeatable)")
	flags.StringArrayVar(&f.tree.TrustTargets, "trust-target", nil, "use your credentials, and the repository's server, for targets under `PREFIX` (repeatable)")
	flags.BoolVar(&f.tree.PadShortChunks, "pad-short-chunks", false, "pad chunks that hold only their leading slices, as in ragged data")
	f.log.register(flags)
	flags.StringVar(&f.cpuProfile, "cpu-profile", "", "write a CPU profile to `FILE`")
	flags.Lookup("cpu-profile").Hidden = true
}

func (f *readFlags) check(sources int) error {
	if f.tree.Timeout <= 0 {
		return errors.New("--timeout must be above zero")
	}
	return f.tree.Check(sources)
}

// treeFlags say, beyond readFlags, how sources become one tree of files.
type treeFlags struct {
	readFlags
	sourcesFrom string
}

func (f *treeFlags) register(flags *pflag.FlagSet) {
	f.readFlags.register(flags)
	flags.StringVar(&f.tree.Stack, "stack", "", "join the sources along a new first dimension `DIM`")
	flags.StringVar(&f.tree.Concat, "concat", "", "join the sources along their dimension `DIM`")
	f.tree.PadValues = join.PadValues{}
	flags.Var(join.PadValues(f.tree.PadValues), "pad-value", "fill the gaps of joined arrays, or of the one at the path NAME, with VALUE; repeatable")
	flags.StringVar(&f.sourcesFrom, "sources-from", "", "read further sources from `FILE`, one a line")
	flags.IntVar(&f.tree.ZarrFormat, "zarr-format", 3, "show the tree as a store of this Zarr `VERSION`, 2 or 3")
	flags.StringSliceVar(&f.tree.List, "list", nil, "list these `FORMATS` too, as in nii,table.csv,each.tif, or all")
}

// check takes the sources that were given as arguments.
func (f *treeFlags) check(sources []string) error {
	switch {
	case len(sources) == 0 && f.sourcesFrom == "":
		return errors.New("a SOURCE is missing")
	case f.tree.ZarrFormat == 0:
		return errors.New("--zarr-format must be 2 or 3")
	}
	return f.readFlags.check(len(sources))
}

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
