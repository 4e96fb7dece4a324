// Package source turns what a user names on the command line into a store.
package source

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/local"
)

// Options are the settings that all sources share. The zero value is usable.
type Options struct {
	EndpointURL, Profile, Region string
	NoSignRequest, RequesterPays bool
	Timeout                      time.Duration
	AbsentStatus                 []int
	CacheDir                     string
	CacheSize                    int64
	Counters                     *store.Counters
	Log                          *zap.Logger
}

// Opener opens sources.
type Opener struct{ options Options }

// NewOpener returns an Opener.
func NewOpener(options Options) (*Opener, error) { return &Opener{options}, nil }

// Open returns the store at a location.
func (o *Opener) Open(_ context.Context, location string) (store.Store, error) {
	return local.Open(location, o.options.Counters)
}

// Close releases what the sources share.
func (o *Opener) Close() error { return nil }

// Redact returns a location without its secrets.
func Redact(location string) string { return store.Redact(location) }

// LocalPath returns the absolute path of a location on this machine.
func LocalPath(location string) (absolute string, ok bool) {
	if strings.Contains(location, "://") {
		return "", false
	}
	absolute, err := filepath.Abs(location)
	return absolute, err == nil
}
