package zarrfs

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/source"
	"github.com/zarrfs/zarrfs/view"
)

// Options say how sources are reached, joined and shown. The zero value gives the command's defaults.
//
// Each field is a flag of the command, as CacheDir is --cache-dir, and errors call it by the flag's name.
type Options struct {
	// Memory is the bytes for caches and buffers. The default is [DefaultMemory].
	Memory int64
	// Processors is how many chunks are decoded at once. The default is GOMAXPROCS.
	Processors int
	// TTL is how long a change to the store may stay unseen: by default a second for a local source, and a minute for a remote
	// one. See [Always] and [Never].
	TTL time.Duration
	// Timeout fails an operation that makes no progress for so long. The default is a minute.
	Timeout time.Duration
	// CacheDir is a directory that keeps what is fetched from remote sources, and CacheSize its limit, by default 10 GiB.
	CacheDir  string
	CacheSize int64

	// EndpointURL reaches buckets at this address instead of the provider's.
	EndpointURL string
	// Profile and Region override those of AWS's configuration.
	Profile, Region string
	// NoSignRequest reads a public bucket without credentials.
	NoSignRequest bool
	// RequesterPays accepts the charges of a requester-pays bucket.
	RequesterPays bool
	// TokenFiles hold bearer tokens for web servers. Each is written HOST=FILE.
	TokenFiles []string
	// AbsentStatus lists HTTP statuses that, like 404, mean that a chunk is absent.
	AbsentStatus []int

	// Ref is the branch, tag or snapshot of an Icechunk repository. The default is the branch main.
	Ref string
	// MapTargets, each written OLD=NEW, read the targets of references from a copy.
	MapTargets []string
	// TrustTargets are prefixes of targets that get the user's credentials.
	TrustTargets []string

	// Stack joins the sources along a new first dimension of this name, and Concat along one that they have.
	Stack, Concat string
	// PadValues are what the gaps of joined arrays hold, by the array's path. The key "" stands for all other arrays.
	PadValues map[string]string
	// PadShortChunks pads chunks that hold only their leading slices, as in ragged data.
	PadShortChunks bool
	// VerifyChecksums reads all of a zip member to check it, even if only a part is wanted.
	VerifyChecksums bool

	// ZarrFormat is the version of Zarr, 2 or 3, as which the tree itself can be read. The default is 3.
	ZarrFormat int
	// List names further formats for directories to list, such as "nii", or is "all". They open by name in any case.
	List []string
	// Log takes warnings and the causes of failed reads. By default nothing is logged.
	Log *zap.Logger
}

// Values of [Options.TTL], named for when the store is checked for changes.
const (
	// Always checks each time that a file is opened.
	Always time.Duration = -1
	// Never suits a store that does not change. It outlasts any process, and can still be added to a time.
	Never = 100 * 365 * 24 * time.Hour
)

const (
	defaultLocalTTL  = time.Second
	defaultRemoteTTL = time.Minute
)

// Check fails if the options contradict each other or the number of sources. Open calls it too.
func (o *Options) Check(sources int) error {
	switch {
	case o.Stack != "" && o.Concat != "":
		return errors.New("--stack and --concat exclude each other")
	case sources > 1 && !o.joins():
		return errors.New("several sources need --stack DIM or --concat DIM")
	case len(o.PadValues) > 0 && !o.joins():
		return errors.New("--pad-value needs --stack or --concat")
	case o.ZarrFormat != 0 && o.ZarrFormat != 2 && o.ZarrFormat != 3:
		return errors.New("--zarr-format must be 2 or 3")
	case o.Memory < 0 || o.Processors < 0 || o.Timeout < 0 || o.CacheSize < 0:
		return errors.New("the memory, the processors, the timeout and the cache's size cannot be negative")
	case o.Memory != 0 && o.Memory < minMemory:
		return fmt.Errorf("--memory %s is too little: give a unit, as in 512MiB", humanize.IBytes(uint64(o.Memory)))
	}
	for _, status := range o.AbsentStatus {
		if status/100 != 4 {
			return fmt.Errorf("--absent-status %d is no 4xx status", status)
		}
	}
	if err := view.CheckList(o.List); err != nil {
		return fmt.Errorf("--list: %w", err)
	}
	return nil
}

func (o *Options) joins() bool { return o.Stack != "" || o.Concat != "" }

func (o *Options) ttl(remote bool) time.Duration {
	switch {
	case o.TTL != 0:
		return min(max(o.TTL, 0), Never)
	case remote:
		return defaultRemoteTTL
	default:
		return defaultLocalTTL
	}
}

func (o *Options) forStores(budget *allowance.Budget, counters *store.Counters) (stores source.Options, err error) {
	stores = source.Options{
		EndpointURL: o.EndpointURL, Profile: o.Profile, Region: o.Region, NoSignRequest: o.NoSignRequest, RequesterPays: o.RequesterPays,
		Timeout: o.Timeout, AbsentStatus: o.AbsentStatus, TokenFiles: o.TokenFiles, VerifyChecksums: o.VerifyChecksums,
		RedirectLifetime: max(o.ttl(true), time.Nanosecond), // Zero would stand for the default.
		Ref:              o.Ref, MapTargets: o.MapTargets, TrustTargets: o.TrustTargets,
		CacheSize: o.CacheSize, Counters: counters, Log: o.Log, Budget: budget,
	}
	if o.CacheDir != "" {
		// The process may change its directory later.
		if stores.CacheDir, err = filepath.Abs(o.CacheDir); err != nil {
			return stores, fmt.Errorf("--cache-dir: %w", err)
		}
	}
	return stores, nil
}
