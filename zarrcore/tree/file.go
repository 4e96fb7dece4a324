package tree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"iter"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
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

// ofOneStore looks through a tree that only wraps another.
func ofOneStore(in Tree) (*storeTree, bool) {
	if wrapper, ok := in.(interface{ Unwrap() Tree }); ok {
		return ofOneStore(wrapper.Unwrap())
	}
	t, ok := in.(*storeTree)
	return t, ok
}

// Budget is the memory that a store's tree is charged to. Any other tree has that of a request without one.
func Budget(of Tree) *allowance.Budget {
	if t, ok := ofOneStore(of); ok {
		return t.engine.Budget
	}
	return allowance.FromContext(context.Background())
}

// FindFile finds a file that has not expired. If there is none, the error is fs.ErrNotExist.
// Only the tree of one store has files.
func FindFile(ctx context.Context, in Tree, key string) (*File, error) {
	t, ok := ofOneStore(in)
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
	if t, ok := ofOneStore(in); ok {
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
	t, ok := ofOneStore(in)
	if !ok {
		return false
	}
	links, follows := t.store.(store.Linking)
	return !follows || links.Encloses(key)
}

// ParseFile reads a file that FindFile found, once for each of its versions. parse also gives the result's size in bytes.
// An error of parse that is not the store's is remembered too, and returned as invalid.
func ParseFile[V any](ctx context.Context, in Tree, f *File, parse func(io.Reader) (V, int64, error)) (value V, invalid, err error) {
	type parsed struct {
		value   V
		invalid error
	}
	type parsedKey struct{ fingerprint uint64 }
	t, ok := ofOneStore(in)
	if !ok || f.Err != nil {
		return value, f.Err, nil
	}
	always := func(*parsed) bool { return true }
	p, err := cache.Remember(ctx, t.engine.Memo, parsedKey{f.Fingerprint}, always, func(ctx context.Context, _ *parsed) (*parsed, int64, error) {
		content := &fileReader{reading: zarrcore.NewReading(ctx), array: f.Array.Described(f.Array.Description)}
		value, size, invalid := parse(bufio.NewReaderSize(content, 64<<10))
		return &parsed{value, invalid}, size, content.failure
	})
	if err != nil {
		return value, nil, err
	}
	return p.value, p.invalid, nil
}

// fileReader reads a file from its start.
type fileReader struct {
	reading *zarrcore.Reading
	array   *zarrcore.Array
	offset  int64
	failure error
}

func (r *fileReader) Read(dst []byte) (int, error) {
	n := min(int64(len(dst)), r.array.Shape[0]-r.offset)
	if n == 0 {
		return 0, io.EOF
	}
	if r.failure = r.reading.Read(r.array, zarrcore.Box{Start: []int64{r.offset}, Count: []int64{n}}, dst[:n]); r.failure != nil {
		return 0, r.failure
	}
	r.offset += n
	return int(n), nil
}

type fileKey nodeKey

func (t *storeTree) loadFile(ctx context.Context, key string, old *File) (*File, error) {
	asked := time.Now()
	f := &File{Node: Node{Kind: Array, Checked: asked, Expires: asked.Add(t.engine.Lifetime(t.store.Remote()))}}
	info, err := t.store.Stat(ctx, key)
	// As with metadata, a bucket that forbids listing denies what it lacks.
	if _, denied := store.DenialIn(err); denied && t.store.Remote() {
		return f, t.deniedFile(ctx, key, err)
	} else if errors.Is(err, store.ErrNotFound) {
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
	if info.Weak { // nothing shows a change, so each look counts as one
		f.Fingerprint += uint64(asked.UnixNano())
	}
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
