package tree

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// File is one version of an object that is no part of Zarr, such as OME/METADATA.ome.xml.
type File struct {
	// Node has the bytes as an array of uint8, or in Err the reason why they cannot be read.
	Node
	// Foreign says that the path is no regular file within the source, as with a link that leaves it.
	Foreign bool
}

// FindFile finds a file that has not expired. If there is none, the error is fs.ErrNotExist.
// Only the tree of one store has files.
func FindFile(ctx context.Context, in Tree, key string) (*File, error) {
	t, ok := in.(*storeTree)
	if !ok {
		return nil, &AbsentError{}
	}
	asked := time.Now()
	fresh := func(f *File) bool { return !f.Expires.Before(asked) }
	f, err := cache.Remember(ctx, t.engine.Memo, fileKey{t, key}, fresh, func(ctx context.Context, old *File) (*File, int64, error) {
		f, err := t.loadFile(ctx, key, old)
		if err != nil {
			return nil, 0, err
		}
		return f, f.Footprint + int64(len(key)), nil
	})
	if err == nil && f.Array == nil && f.Err == nil {
		return nil, &AbsentError{Expires: f.Expires}
	}
	return f, err
}

// Entries is Tree.Children with the files among them, in one listing.
func Entries(ctx context.Context, in Tree, at string) iter.Seq2[store.Entry, error] {
	if t, ok := in.(*storeTree); ok {
		return t.entries(ctx, at, true)
	}
	return func(yield func(store.Entry, error) bool) {
		for name, err := range in.Children(ctx, at) {
			if !yield(store.Entry{Name: name, Folder: true}, err) {
				return
			}
		}
	}
}

// Encloses reports whether a file that was listed is a regular one within the source. It makes no request.
func Encloses(in Tree, key string) bool {
	t, ok := in.(*storeTree)
	if !ok {
		return false
	}
	links, follows := t.store.(store.Linking)
	return !follows || links.Encloses(key)
}

type fileKey nodeKey

func (t *storeTree) loadFile(ctx context.Context, key string, old *File) (*File, error) {
	asked := time.Now()
	f := &File{Node: Node{Kind: Array, Checked: asked, Expires: asked.Add(t.engine.Lifetime(t.store.Remote()))}}
	info, err := t.store.Stat(ctx, key)
	// As with metadata, a bucket that forbids listing denies what it lacks.
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDenied) && t.store.Remote() {
		return f, nil
	}
	f.Foreign = !Encloses(t, key)
	if err != nil && t.store.Remote() {
		return nil, err
	} else if f.Err = err; err != nil {
		return f, nil
	}
	blocks := fileBlocks{Store: t.store, key: key, size: info.Size, version: info.Version}
	f.Fingerprint, f.Footprint = maphash.Comparable(fingerprintSeed, blocks), 2<<10
	if old != nil && old.Fingerprint == f.Fingerprint {
		f.Array = old.Array
		return f, nil
	}
	parsed, err := meta.ParseV2Array(fmt.Appendf(nil,
		`{"zarr_format":2,"shape":[%d],"chunks":[%d],"dtype":"|u1","order":"C","fill_value":0,"filters":null,"compressor":null}`,
		info.Size, blocks.blockSize()), nil)
	if err != nil {
		return nil, err
	}
	stored, err := t.engine.Open(parsed.Array, zarrcore.Location{Store: blocks, Path: key, Fingerprint: f.Fingerprint}, asked)
	if err != nil {
		return nil, err
	}
	f.Array = stored.Array()
	return f, nil
}

// fileBlocks shows one version of a file as the chunks of an uncompressed array. So the engine reads it by range, ahead
// of the reader and within the memory budget, as it does any array.
type fileBlocks struct {
	store.Store
	key, version string
	size         int64
}

func (f fileBlocks) blockSize() int64 {
	if f.Remote() {
		return max(1, min(f.size, 1<<20))
	}
	return max(1, min(f.size, 256<<10))
}

// block finds the part of the file that a chunk's key names.
func (f fileBlocks) block(key string) (start, size int64) {
	ordinal, _ := strconv.ParseInt(path.Base(key), 10, 64) // the engine made the key from a number
	start = ordinal * f.blockSize()
	return start, min(f.blockSize(), f.size-start)
}

func (f fileBlocks) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	start, size := f.block(key)
	offset, length := request.Clip(size)
	if length == 0 {
		info, err := f.Stat(ctx, key)
		return nil, info, err
	}
	request.Offset, request.Length, request.IfVersion = start+offset, length, f.version
	request.Gzip = strings.HasSuffix(f.key, ".gz")
	data, info, err := f.Store.Get(ctx, f.key, request)
	info, err = f.outcome(info, size, err)
	return data, info, err
}

func (f fileBlocks) Stat(ctx context.Context, key string) (store.Info, error) {
	_, size := f.block(key)
	info, err := f.Store.Stat(ctx, f.key)
	return f.outcome(info, size, err)
}

// outcome makes it an error that the file has gone or changed. It would otherwise read as zeros, or as a mixture.
func (f fileBlocks) outcome(info store.Info, blockSize int64, err error) (store.Info, error) {
	changed := err == nil && (info.Version != f.version || info.Size != f.size)
	if changed || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrChanged) {
		return store.Info{}, fileChangedError(f.key)
	}
	info.Size = blockSize
	return info, err
}

type fileChangedError string

func (e fileChangedError) Error() string {
	return fmt.Sprintf("%s was changed or deleted after it was opened", string(e))
}

func (fileChangedError) Unwrap() error { return zarrcore.ErrStale }
