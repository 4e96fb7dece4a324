// Package source turns what a user names on the command line into a store: a directory, a zip
// archive, kerchunk references or an Icechunk repository, on this machine or at a URL.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/diskcache"
	"github.com/zarrfs/zarrfs/store/icechunk"
	"github.com/zarrfs/zarrfs/store/login"
	"github.com/zarrfs/zarrfs/store/remote"
	"github.com/zarrfs/zarrfs/store/zip"
)

// What the zero values of Options stand for.
const (
	DefaultTimeout          = time.Minute
	DefaultCacheSize        = 10 << 30
	DefaultRedirectLifetime = time.Minute
)

// Options are the settings that all sources share. The zero value is usable.
type Options struct {
	EndpointURL, Profile, Region string
	NoSignRequest, RequesterPays bool
	// Timeout is how long an operation may go without progress.
	Timeout time.Duration
	// AbsentStatus lists the HTTP statuses that mean "no such key", besides 404.
	AbsentStatus []int
	// TokenFiles are bearer tokens for web servers, each written HOST=FILE.
	TokenFiles []string
	// RedirectLifetime is how long a redirect's target is used without asking the origin again.
	RedirectLifetime time.Duration
	// VerifyChecksums reads all of a zip member once, to check it, even if only parts of it are wanted.
	VerifyChecksums bool
	// Ref is the branch, tag or snapshot of an Icechunk repository; "" is the branch main.
	Ref string
	// MapTargets, each written OLD=NEW, and TrustTargets say how the targets of references are read.
	MapTargets, TrustTargets []string
	// CacheDir turns the disk cache on.
	CacheDir  string
	CacheSize int64
	Counters  *store.Counters
	Log       *zap.Logger
	// Budget is the memory that the sources share with the layers above.
	Budget *allowance.Budget
}

// Opener opens any number of sources, which share its clients, connections and caches. It is safe
// for concurrent use.
type Opener struct {
	options Options
	policy  *remote.Policy
	// client sends no credentials of its own accord. webClient adds those of ~/.netrc, tokens and cookies.
	client, webClient *remote.Client
	cache             *diskcache.Cache // nil without CacheDir
	inflater          *zip.Inflater
	indexes           *cache.Memo // what finds keys inside the sources, such as partitions of references
	repositories      *icechunk.Cache
	rules             targetRules

	// The services are made on first use, so that a local mount reads no cloud configuration.
	mutex    sync.Mutex
	services map[account]*connection
}

// NewOpener returns an Opener. It sends no request.
func NewOpener(options Options) (*Opener, error) {
	options.Counters = cmp.Or(options.Counters, new(store.Counters))
	options.Log = cmp.Or(options.Log, zap.NewNop())
	options.Budget = cmp.Or(options.Budget, allowance.New(0, 0))
	if options.EndpointURL != "" {
		endpoint, err := url.Parse(options.EndpointURL)
		if err != nil || !isWeb(endpoint.Scheme) || endpoint.Host == "" || Redact(options.EndpointURL) != options.EndpointURL {
			return nil, fmt.Errorf("--endpoint-url %s: give an address like https://host:port, without credentials or a query", Redact(options.EndpointURL))
		}
	}
	if slices.Contains(options.AbsentStatus, http.StatusUnauthorized) {
		return nil, errors.New("--absent-status 401: that status asks for a login, and never means that a key is absent")
	}
	logins, err := login.Find(options.TokenFiles)
	if err != nil {
		return nil, err
	}
	rules, err := parseTargetRules(options.MapTargets, options.TrustTargets)
	if err != nil {
		return nil, err
	}
	o := &Opener{
		options:      options,
		policy:       &remote.Policy{Timeout: cmp.Or(options.Timeout, DefaultTimeout), AbsentStatus: options.AbsentStatus, Log: options.Log},
		client:       remote.NewClient(options.Counters, nil),
		indexes:      newIndexes(options.Budget),
		repositories: icechunk.NewCache(options.Budget),
		rules:        rules,
		services:     map[account]*connection{},
	}
	o.inflater = zip.NewInflater(o.indexes, options.Budget)
	o.webClient = o.client.WithLogins(logins)
	o.policy.RedirectLifetime, o.policy.Counters = cmp.Or(options.RedirectLifetime, DefaultRedirectLifetime), options.Counters
	if options.CacheDir != "" {
		if o.cache, err = diskcache.Open(options.CacheDir, cmp.Or(options.CacheSize, DefaultCacheSize), options.Log); err != nil {
			return nil, fmt.Errorf("cannot use --cache-dir: %w", err)
		}
	}
	return o, nil
}

// newIndexes makes room for the partitions that one file of many variables reads side by side.
func newIndexes(budget *allowance.Budget) *cache.Memo {
	size := budget.Of(allowance.SourceIndexes)
	indexes := cache.NewMemo(size)
	indexes.BorrowFrom(budget, size/32, budget.Memory/4)
	return indexes
}

// Open returns the store at a path or URL.
func (o *Opener) Open(ctx context.Context, location string) (store.Store, error) {
	at, err := parseLocation(location)
	if err != nil {
		return nil, err
	}
	open := o.openRemote
	if at.isLocal() {
		open = o.openLocal
	}
	opened, err := open(allowance.NewContext(ctx, o.options.Budget), at)
	if err != nil {
		return nil, named(Redact(location), err)
	}
	return opened, nil
}

// Close ends the idle connections.
func (o *Opener) Close() error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, c := range o.services {
		if pool, ok := c.service.(interface{ Close() }); ok {
			pool.Close()
		}
	}
	o.client.Close()
	return nil
}
