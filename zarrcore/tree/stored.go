package tree

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// New is the tree of one store. Where the store cannot list, the readers find children in the attributes of groups.
// The tree of a snapshot that was reached by a branch follows that branch.
func New(s store.Store, engine *zarrcore.Engine, readers ...MemberReader) Tree {
	of := func(s store.Store) Tree {
		return &storeTree{store: s, engine: engine, readers: readers}
	}
	if snapshot, ok := s.(store.Snapshot); ok && snapshot.Branch() != nil {
		return follow(snapshot, engine.Lifetime(snapshot.Branch().Remote()), of)
	}
	return of(s)
}

type storeTree struct {
	store   store.Store
	engine  *zarrcore.Engine
	readers []MemberReader
}

type nodeKey struct {
	tree *storeTree
	path string
}

// record is what is known of a path.
type record struct {
	Node
	exists bool
	// unlisted says that the path has no metadata, and that the store cannot tell whether it is a folder.
	unlisted bool
	own      *documents // nil unless the node has metadata of its own
	// hadOwn keeps a stale consolidated copy from standing in for a node that was seen and then deleted.
	hadOwn bool
}

func (t *storeTree) Node(ctx context.Context, path string) (*Node, error) {
	r, err := t.current(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case r.exists:
		return &r.Node, nil
	case r.unlisted:
		return t.impliedFolder(ctx, path, r)
	}
	return nil, &AbsentError{Expires: r.Expires}
}

func (t *storeTree) current(ctx context.Context, path string) (*record, error) {
	asked := time.Now()
	return t.record(ctx, path, func(r *record) bool { return !r.Expires.Before(asked) })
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
		if err == nil && t.store.Remote() && r.Err != nil && (old == nil || old.Fingerprint != r.Fingerprint) {
			r, err = t.load(withReload(ctx), path, nil)
		}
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
	own, err := collect(path, t.store.Remote(), func(key string) (document, error) { return t.get(ctx, key) })
	if err == nil && own.main() != nil {
		err = t.realDenial(ctx, path, own, &own.attributes)
	}
	var r *record
	if err == nil {
		r, err = t.interpretWithin(ctx, path, own, own, old, asked)
	}
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		return t.dated(record{Node: Node{Kind: Array, Err: invalid, Fingerprint: 1}, exists: true}, asked), nil
	} else if err != nil {
		return nil, err
	}
	if r == nil {
		return t.loadWithoutMetadata(ctx, path, old, own, asked)
	}
	r.own, r.hadOwn = own, true
	own.dropData()
	return r, nil
}

// loadWithoutMetadata tells a node that only consolidated metadata describes from a plain folder, and from nothing.
func (t *storeTree) loadWithoutMetadata(ctx context.Context, path string, old *record, own *documents, asked time.Time) (*record, error) {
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
		r, err := t.interpretWithin(ctx, path, standIn, nil, old, asked)
		if err != nil {
			return nil, err
		}
		r.Expires = earlier(r.Expires, copied.expires)
		return r, nil
	}
	// Without listings every absent name gets this far, so there only the root is worth the requests.
	if listable || path == "" {
		if foreign := t.foreignFormat(ctx, path); foreign != nil {
			return t.dated(record{Node: Node{Kind: Array, Err: foreign, Fingerprint: 1}, exists: true}, asked), nil
		}
	}
	if denied := own.denied(); errors.Is(denied, store.ErrDenied) && !listable && path == "" {
		return nil, denied
	}
	if err := t.realDenial(ctx, path, own, &own.v3, &own.array, &own.group); err != nil {
		return nil, err
	}
	bare.exists, bare.unlisted = listable || len(copied.children(path)) > 0, !listable
	return bare, nil
}

func (t *storeTree) occupied(ctx context.Context, path string) (bool, error) {
	for _, err := range t.store.List(ctx, path) {
		return err == nil, err
	}
	return false, nil
}

func (t *storeTree) dated(r record, asked time.Time) *record {
	const century = 100 * 365 * 24 * time.Hour
	r.Checked, r.Expires = asked, asked.Add(t.engine.Lifetime(t.store.Remote()))
	// A snapshot never changes, but a failure to read it may pass.
	if _, fixed := t.store.(store.Snapshot); fixed && r.Err == nil {
		r.Expires = asked.Add(century)
	}
	if r.Stored != nil {
		r.Stored.Confirmed(asked)
	}
	return &r
}

// interpretWithin is interpret within the memory for parsing. It gives nil if no document says what the node is.
func (t *storeTree) interpretWithin(ctx context.Context, path string, from, own *documents, old *record, asked time.Time) (r *record, err error) {
	err = t.withContent(ctx, from.all(), func() error {
		if from.main() != nil {
			r = t.interpret(path, from, own, old, asked)
		}
		return nil
	})
	return r, err
}

// interpret makes a node of documents. own is nil if they are only copies.
func (t *storeTree) interpret(path string, from, own *documents, old *record, asked time.Time) *record {
	const fixedBytes = 2 << 10
	fingerprint := from.fingerprint()
	if old != nil && old.exists && old.Fingerprint == fingerprint && (old.own == nil) == (own == nil) {
		return t.dated(*old, asked)
	}
	r := t.dated(record{Node: Node{Kind: Array, Fingerprint: fingerprint}, exists: true}, asked)
	parsed, err := from.parse()
	if err != nil {
		r.Err = &InvalidError{from.main().key, err}
		return r
	}
	r.Footprint = fixedBytes + parsed.Footprint
	r.Attributes, r.AttributeTypes, r.Err = parsed.Attributes, parsed.AttributeTypes, parsed.Err
	if !parsed.IsArray {
		r.Kind = Group
	} else if r.Err == nil {
		guard := &guard{tree: t, path: path, meta: parsed.Array}
		if own != nil {
			guard.watched = document{key: own.main().key, info: own.main().info, found: true}
		}
		at := zarrcore.Location{Store: t.store, Path: path, Fingerprint: fingerprint, MetadataKey: guard.watched.key, Look: guard.look}
		if snapshot, ok := t.store.(store.Snapshot); ok {
			at.Immutable, at.Origin = true, snapshot.Repository()
		}
		if r.Stored, r.Err = t.engine.Open(parsed.Array, at, asked); r.Err == nil {
			r.Array = r.Stored.Array()
		}
	}
	return r
}

func (t *storeTree) Children(ctx context.Context, path string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for entry, err := range t.entries(ctx, path, false) {
			if !yield(entry.Name, err) {
				return
			}
		}
	}
}

func (t *storeTree) entries(ctx context.Context, path string, withFiles bool) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		var failure error
		for entry, err := range t.store.List(ctx, path) {
			if failure = err; err != nil {
				break
			}
			if (entry.Folder || withFiles) && !yield(entry, nil) {
				return
			}
		}
		var unlisted []store.Entry
		if errors.Is(failure, store.ErrCannotList) {
			unlisted, failure = t.unlistedEntries(ctx, path, withFiles, failure)
		}
		if failure != nil {
			yield(store.Entry{}, failure)
			return
		}
		for _, entry := range unlisted {
			if !yield(entry, nil) {
				return
			}
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
