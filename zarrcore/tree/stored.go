package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// New is the tree of one store.
func New(s store.Store, engine *zarrcore.Engine) Tree {
	return &storeTree{store: s, engine: engine}
}

type storeTree struct {
	store  store.Store
	engine *zarrcore.Engine
	copies copiesCache
}

type nodeKey struct {
	tree *storeTree
	path string
}

// record is what is known of a path.
type record struct {
	Node
	exists bool
	own    *documents // nil unless the node has metadata of its own
	// hadOwn keeps a stale consolidated copy from standing in for a node that was seen and then deleted.
	hadOwn bool
}

func (t *storeTree) Node(ctx context.Context, path string) (*Node, error) {
	asked := time.Now()
	r, err := t.record(ctx, path, func(r *record) bool { return !r.Expires.Before(asked) })
	if err != nil {
		return nil, err
	}
	if !r.exists {
		return nil, &AbsentError{Expires: r.Expires}
	}
	return &r.Node, nil
}

// AbsentError says that there is no such node, which holds until Expires. It is an fs.ErrNotExist.
type AbsentError struct {
	Expires time.Time
}

func (e *AbsentError) Error() string { return "no such group or array" }

func (e *AbsentError) Unwrap() error { return fs.ErrNotExist }

func (t *storeTree) record(ctx context.Context, path string, fresh func(*record) bool) (*record, error) {
	return cache.Remember(ctx, t.engine.Memo, nodeKey{t, path}, fresh, func(ctx context.Context, old *record) (*record, int64, error) {
		r, err := t.load(ctx, path, old)
		if err != nil {
			return nil, 0, err
		}
		return r, r.Footprint + int64(len(path)), nil
	})
}

func (t *storeTree) load(ctx context.Context, path string, old *record) (*record, error) {
	asked := time.Now()
	if old != nil && old.own != nil {
		if same, err := t.unchanged(ctx, old.own.all()...); err != nil {
			return nil, err
		} else if same {
			return t.dated(*old, asked), nil
		}
	}
	own, err := collect(path, func(key string) (document, error) { return t.get(ctx, key) })
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		return t.dated(record{Node: Node{Kind: Array, Err: invalid, Fingerprint: 1}, exists: true}, asked), nil
	} else if err != nil {
		return nil, err
	}
	if own.main() == nil {
		return t.loadWithoutMetadata(ctx, path, old, own.denied(), asked)
	}
	r := t.interpret(path, own, own, old, asked)
	r.own, r.hadOwn = own, true
	own.dropData()
	return r, nil
}

// loadWithoutMetadata tells a node that only consolidated metadata describes from a plain folder, and from nothing.
func (t *storeTree) loadWithoutMetadata(ctx context.Context, path string, old *record, denied error, asked time.Time) (*record, error) {
	bare := t.dated(record{hadOwn: old != nil && old.hadOwn}, asked)
	occupied, err := t.occupied(ctx, path)
	listable := !errors.Is(err, store.ErrCannotList)
	if listable && (err != nil || !occupied) {
		return bare, err
	}
	copied, err := t.copiesAround(ctx, path)
	if err != nil {
		return nil, err
	}
	if standIn := copied.documents(path); standIn.main() != nil && !bare.hadOwn {
		r := t.interpret(path, standIn, nil, old, asked)
		r.Expires = earlier(r.Expires, copied.expires)
		return r, nil
	}
	if denied != nil && (listable || path == "") {
		return nil, denied
	}
	bare.exists = listable || len(copied.children(path)) > 0
	return bare, nil
}

func (t *storeTree) occupied(ctx context.Context, path string) (bool, error) {
	for _, err := range t.store.List(ctx, path) {
		return err == nil, err
	}
	return false, nil
}

func (t *storeTree) dated(r record, asked time.Time) *record {
	r.Checked, r.Expires = asked, asked.Add(t.engine.Lifetime(t.store.Remote()))
	if r.Stored != nil {
		r.Stored.Confirmed(asked)
	}
	return &r
}

// interpret makes a node of documents. own is nil if they are only copies.
func (t *storeTree) interpret(path string, from, own *documents, old *record, asked time.Time) *record {
	const fixedBytes, bytesPerDocumentByte = 2 << 10, 4
	fingerprint, bytes := from.digest()
	if old != nil && old.exists && old.Fingerprint == fingerprint && (old.own == nil) == (own == nil) {
		return t.dated(*old, asked)
	}
	r := t.dated(record{Node: Node{Kind: Array, Fingerprint: fingerprint}, exists: true}, asked)
	parsed, err := from.parse()
	if err != nil {
		r.Err = &InvalidError{from.main().key, err}
		return r
	}
	for _, copied := range parsed.Consolidated {
		bytes -= int64(len(copied)) // they are not kept here
	}
	r.Footprint = fixedBytes + bytesPerDocumentByte*max(0, bytes)
	r.Attributes, r.AttributeTypes, r.Err = parsed.Attributes, parsed.AttributeTypes, parsed.Err
	if !parsed.IsArray {
		r.Kind = Group
	} else if r.Err == nil {
		guard := &guard{tree: t, path: path, meta: parsed.Array}
		if own != nil {
			guard.watched = document{key: own.main().key, info: own.main().info, found: true}
		}
		at := zarrcore.Location{Store: t.store, Path: path, Fingerprint: fingerprint, Confirm: guard.confirm}
		if r.Stored, r.Err = t.engine.Open(parsed.Array, at, asked); r.Err == nil {
			r.Array = r.Stored.Array()
		}
	}
	return r
}

func (t *storeTree) Children(ctx context.Context, path string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for entry, err := range t.store.List(ctx, path) {
			if errors.Is(err, store.ErrCannotList) {
				t.copiedChildren(ctx, path, err, yield)
				return
			}
			if (entry.Folder || err != nil) && !yield(entry.Name, err) || err != nil {
				return
			}
		}
	}
}

func (t *storeTree) copiedChildren(ctx context.Context, path string, cannotList error, yield func(string, error) bool) {
	copied, err := t.copiesAround(ctx, path)
	if err == nil && copied.keys == nil {
		err = fmt.Errorf("%w, and has no consolidated metadata", cannotList)
	}
	if err != nil {
		yield("", err)
		return
	}
	for _, name := range copied.children(path) {
		if !yield(name, nil) {
			return
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
