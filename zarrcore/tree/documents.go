package tree

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"path"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/watchdog"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// The names of metadata documents.
const (
	nameV3           = "zarr.json"
	nameArrayV2      = ".zarray"
	nameGroupV2      = ".zgroup"
	nameAttributesV2 = ".zattrs"
	nameCopiesV2     = ".zmetadata"
)

// document is the outcome of asking for one metadata key.
type document struct {
	key    string
	data   []byte
	info   store.Info
	found  bool
	unread int64 // about the size of a large document, until withContent fetches it
	denied error // a bucket that forbids listing says this of absent keys too
}

// documents are what defines a node.
type documents struct {
	v3, array, group, attributes document
}

func (d *documents) all() []*document { return []*document{&d.v3, &d.array, &d.group, &d.attributes} }

// main is the document that says what the node is, or nil.
func (d *documents) main() *document {
	for _, candidate := range []*document{&d.v3, &d.array, &d.group} {
		if candidate.found {
			return candidate
		}
	}
	return nil
}

func (d *documents) denied() error {
	for _, asked := range d.all() {
		if asked.denied != nil {
			return asked.denied
		}
	}
	return nil
}

// collect gets a node's documents. Version 3 wins, so only without it are the others asked for. They
// are asked for at once if latency is worth hiding, which costs more processor time than a local read does.
func collect(folder string, atOnce bool, get func(key string) (document, error)) (*documents, error) {
	d := &documents{}
	var err error
	if d.v3, err = get(path.Join(folder, nameV3)); err != nil || d.v3.found {
		return d, err
	}
	if !atOnce {
		if d.array, err = get(path.Join(folder, nameArrayV2)); err == nil && !d.array.found {
			d.group, err = get(path.Join(folder, nameGroupV2))
		}
		if err == nil {
			d.attributes, err = get(path.Join(folder, nameAttributesV2))
		}
		return d, err
	}
	var group errgroup.Group
	for name, into := range map[string]*document{nameArrayV2: &d.array, nameGroupV2: &d.group, nameAttributesV2: &d.attributes} {
		group.Go(cache.Guarded(func() (err error) {
			*into, err = get(path.Join(folder, name))
			return err
		}))
	}
	return d, group.Wait()
}

// get fetches a document if it is small. Many are asked for at once, so a large one is left to withContent.
func (t *storeTree) get(ctx context.Context, key string) (document, error) {
	const smallBytes = 256 << 10
	data, info, err := t.store.Get(ctx, key, store.Request{Limit: smallBytes, Reload: reloading(ctx)})
	if !errors.Is(err, store.ErrTooLarge) {
		return t.outcome(document{key: key, data: data, info: info}, err)
	}
	size := t.engine.Budget.Parsing.Size() // One of unknown size is parsed alone.
	if tooLarge, ok := errors.AsType[*store.TooLargeError](err); ok {
		size = min(tooLarge.Length, meta.MaxDocumentBytes)
	}
	return document{key: key, found: true, unread: size}, nil
}

// withContent waits until there is memory to parse documents, fetches the large ones, and calls parse.
func (t *storeTree) withContent(ctx context.Context, documents []*document, parse func() error) error {
	const memoryPerByte = 3 // the text, what is made of it, and garbage
	size := int64(0)
	for _, d := range documents {
		size += d.unread + int64(len(d.data))
	}
	return t.engine.Budget.Parsing.Do(ctx, memoryPerByte*size, func() (err error) {
		for _, d := range documents {
			if d.unread > 0 {
				if *d, err = t.getLarge(ctx, d.key); err != nil {
					return err
				}
			}
		}
		return parse()
	})
}

func (t *storeTree) getLarge(ctx context.Context, key string) (document, error) {
	data, info, err := t.store.Get(ctx, key, store.Request{Limit: meta.MaxDocumentBytes, Reload: reloading(ctx)})
	if errors.Is(err, store.ErrTooLarge) {
		return document{}, &InvalidError{key, errors.New("it passes the limit of 256 MiB for a metadata document")}
	}
	return t.outcome(document{key: key, data: data, info: info}, err)
}

func (t *storeTree) outcome(d document, err error) (document, error) {
	switch _, denied := store.DenialIn(err); {
	case err == nil:
		d.found = true
	case denied && t.store.Remote():
		d.denied = err
	case errors.Is(err, store.ErrNotFound):
	case t.store.Remote() || errors.Is(err, fs.ErrNotExist) || errors.Is(err, watchdog.ErrNoProgress) || errors.Is(err, context.Canceled):
		return d, fmt.Errorf("reading metadata: %w", err)
	default:
		// A local failure, such as a dangling link, is that of this one node.
		return d, &InvalidError{d.key, err}
	}
	return d, nil
}

// unchanged asks the store whether documents are still at their versions, or still absent.
func (t *storeTree) unchanged(ctx context.Context, asked ...*document) (bool, error) {
	errChanged := errors.New("changed")
	var group errgroup.Group
	check := func(d *document) error {
		info, err := t.store.Stat(ctx, d.key)
		now, err := t.outcome(document{key: d.key}, err)
		changed := now.found != d.found || (now.denied == nil) != (d.denied == nil) || now.found && (!info.Same(d.info) || info.Weak)
		if isInvalid(err) || err == nil && changed {
			return errChanged
		}
		return err
	}
	var err error
	for _, d := range asked[1:] {
		if d.key != "" && t.store.Remote() {
			group.Go(cache.Guarded(func() error { return check(d) }))
		} else if d.key != "" && err == nil {
			err = check(d)
		}
	}
	err = errors.Join(err, check(asked[0]), group.Wait())
	if errors.Is(err, errChanged) {
		return false, nil
	}
	return err == nil, err
}

func (d *documents) parse() (*meta.Node, error) {
	switch {
	case d.v3.found:
		return meta.ParseV3(d.v3.data)
	case d.array.found:
		return meta.ParseV2Array(d.array.data, d.attributes.data)
	}
	return meta.ParseV2Group(d.group.data, d.attributes.data)
}

var fingerprintSeed = maphash.MakeSeed()

func (d *documents) fingerprint() uint64 {
	var sums [4]uint64
	for i, each := range d.all() {
		if each.found {
			sums[i] = maphash.Bytes(fingerprintSeed, each.data)
		}
	}
	return maphash.Comparable(fingerprintSeed, sums)
}

// dropData keeps only what is needed to check for changes.
func (d *documents) dropData() {
	for _, each := range d.all() {
		each.data = nil
	}
}
