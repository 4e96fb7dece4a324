// Package store maps keys to byte ranges with a version. It knows nothing of Zarr.
package store

import (
	"context"
	"errors"
	"iter"
	"strings"
	"sync/atomic"
	"time"
)

// Errors that callers tell apart with errors.Is.
var (
	// ErrNotFound is a definite "no such key". Nothing doubtful may wrap it: it becomes the fill value.
	ErrNotFound = errors.New("no such key")
	// ErrDenied is a refusal, which a bucket that forbids listing also gives for an absent key.
	ErrDenied = errors.New("access denied")
	// ErrChanged says that the object is no longer at Request.IfVersion.
	ErrChanged = errors.New("the object changed")
	// ErrMoved says that a key was not found because the folder of Request.Beside was away just then.
	ErrMoved = errors.New("the folder was moved")
	// ErrTooLarge says that the reply would exceed Request.Limit.
	ErrTooLarge = errors.New("the object is too large")
	// ErrCannotList says that the store has no listing, or forbids it.
	ErrCannotList = errors.New("the store cannot be listed")
)

// Store is a read-only source of objects, safe for concurrent use. Keys are separated by "/", and
// never reach outside the store's root. No error carries a secret.
type Store interface {
	// Get returns the requested bytes, all from one version of the object. The range is clipped to
	// the object, so the reply is short, or empty, only where the object ends.
	Get(ctx context.Context, key string, request Request) ([]byte, Info, error)
	// Stat describes an object without reading it.
	Stat(ctx context.Context, key string) (Info, error)
	// List streams what lies directly under a folder ("" is the root), in any order, each name once.
	// A folder that does not exist is empty.
	List(ctx context.Context, folder string) iter.Seq2[Entry, error]
	// Remote reports whether reads may cross a network, so that latency is worth hiding.
	Remote() bool
	// Close releases descriptors and connections.
	Close() error
}

// Request selects part of an object. The zero value asks for all of it.
type Request struct {
	// Offset is the first byte. A negative one asks for the last -Offset bytes.
	Offset int64
	// Length is the number of bytes; zero means up to the end.
	Length int64
	// IfVersion, if set, makes any other version of the object fail with ErrChanged.
	IfVersion string
	// Limit, if set, makes a longer reply fail with ErrTooLarge before it is allocated.
	Limit int64
	// Gzip says that the object is itself a gzip stream. A server may label that as the reply's
	// Content-Encoding, which must then not be undone.
	Gzip bool
	// Beside, if set, is the key of an object in a folder above the requested key. A store whose folders can be renamed
	// reports a miss only in a folder that holds that object too, and otherwise fails with ErrMoved.
	Beside string
	// Reload says that an earlier reply proved damaged. Every cache on the way drops its copy, and the source is asked again.
	Reload bool
	// Allocate, if set, supplies the reply's buffer of exactly n bytes, with arbitrary content. It may
	// be called again by a retry, which abandons the earlier buffer, or not at all. A reply never
	// shares memory with the store, and no buffer is written to after Get returns.
	Allocate func(n int) []byte
}

// Info describes one version of an object.
type Info struct {
	// Size is that of the whole object.
	Size int64
	// Version is never empty, and differs between two contents of a key unless Weak is set.
	Version string
	// Weak says that the content may change under the same Version, as on a server without validators.
	Weak bool
	// Written is a time, on this machine's clock, after which the object was certainly not written. It is zero if
	// the store cannot tell. Two replies for one version may differ in it, so compare them with Same.
	Written time.Time
	// Modified, ETag and MD5 are what the source itself says of the object, for comparison with what another
	// program has recorded. Each is zero if it does not say. ETag is as BareETag gives it, and MD5 is hexadecimal.
	Modified  time.Time
	ETag, MD5 string
}

// Same reports whether two replies name the same version of an object.
func (i Info) Same(other Info) bool {
	return i.Size == other.Size && i.Version == other.Version && i.Weak == other.Weak
}

// BareETag returns an entity tag without its quotes and its mark of weakness.
func BareETag(etag string) string { return strings.Trim(strings.TrimPrefix(etag, "W/"), `"`) }

// Entry is one name in a folder.
type Entry struct {
	Name   string
	Folder bool
}

// Counters tally what reaches the real source: retries count, and hits in the disk cache do not.
type Counters struct {
	Requests, Bytes atomic.Int64
	// Retries counts the requests that were repeated after a failure or a stall.
	Retries atomic.Int64
}
