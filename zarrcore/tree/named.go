package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/store"
)

// Members is what a group's attributes say lies below it, by paths relative to the group. Any of it may be absent.
type Members struct {
	Nodes, Files []string
	// Numbered says that the group also has children called 0, 1, 2 and so on, up to the first that is absent.
	Numbered bool
}

// A MemberReader finds the members that a convention names in a group's attributes, and reports whether the group
// follows that convention. It may ask for the attributes of a child, which are nil if there is none.
type MemberReader func(attributes jsondoc.Object, child func(name string) jsondoc.Object) (Members, bool)

// probesInFlight is how many named members are asked for at once.
const probesInFlight = 32

// naming is what the groups at and above a path say lies below that path.
type naming struct {
	Members
	known   bool
	expires time.Time
}

// namedBelow uses only nodes with metadata, so the folders that it implies never depend on each other.
func (t *storeTree) namedBelow(ctx context.Context, at string) (naming, error) {
	n := naming{expires: time.Now().Add(t.engine.Lifetime(t.store.Remote()))}
	var failure error
	attributesAt := func(at string) jsondoc.Object {
		r, err := t.current(ctx, at)
		if err != nil {
			failure = err
			return nil
		}
		n.expires = earlier(n.expires, r.Expires)
		return r.Attributes
	}
	for group := at; len(t.readers) > 0; group = Parent(group) {
		attributes := attributesAt(group)
		for _, read := range t.readers {
			members, ok := read(attributes, func(name string) jsondoc.Object { return attributesAt(path.Join(group, name)) })
			if ok && group == at {
				n.known, n.Numbered = true, n.Numbered || members.Numbered
			}
			n.Nodes = appendBelow(n.Nodes, at, group, members.Nodes)
			n.Files = appendBelow(n.Files, at, group, members.Files)
		}
		if group == "" {
			break
		}
	}
	n.known = n.known || len(n.Nodes)+len(n.Files) > 0
	return n, failure
}

// appendBelow adds those of a group's paths that lie below a folder, relative to that folder.
func appendBelow(found []string, folder, group string, paths []string) []string {
	for _, member := range paths {
		if member = path.Clean(member); member == "." || !fs.ValidPath(member) || store.CheckKey(member) != nil {
			continue
		}
		if rest, below := strings.CutPrefix(path.Join(group, member), store.Prefix(folder)); below {
			found = append(found, rest)
		}
	}
	return found
}

// impliedFolder stands in for a folder without metadata that the store cannot list, such as a plate's row.
func (t *storeTree) impliedFolder(ctx context.Context, at string, absent *record) (*Node, error) {
	named, err := t.namedBelow(ctx, at)
	if err != nil {
		return nil, err
	}
	expires := earlier(absent.Expires, named.expires)
	if !named.known {
		return nil, &AbsentError{Expires: expires}
	}
	return &Node{Kind: Folder, Checked: absent.Checked, Expires: expires}, nil
}

// unlistedEntries finds what lies in a folder that the store cannot list, from consolidated metadata and named members.
func (t *storeTree) unlistedEntries(ctx context.Context, at string, withFiles bool, cannotList error) ([]store.Entry, error) {
	copied, err := t.copiesAround(ctx, at)
	if err != nil {
		return nil, err
	}
	named, err := t.namedBelow(ctx, at)
	if err != nil {
		return nil, err
	}
	if copied.Len() == 0 && !named.known {
		return nil, fmt.Errorf("%w, and has no consolidated metadata", cannotList)
	}
	var entries []store.Entry
	seen := map[string]bool{}
	for _, name := range copied.children(at) {
		entries, seen[name] = append(entries, store.Entry{Name: name, Folder: true}), true
	}
	var candidates []store.Entry
	for i, member := range slices.Concat(named.Nodes, named.Files) {
		name, _, nested := strings.Cut(member, "/")
		if folder := nested || i < len(named.Nodes); !seen[name] && (folder || withFiles) {
			candidates, seen[name] = append(candidates, store.Entry{Name: name, Folder: folder}), true
		}
	}
	present, err := t.present(ctx, at, candidates)
	if err == nil && named.Numbered {
		var numbered []store.Entry
		numbered, err = t.numbered(ctx, at)
		present = append(present, slices.DeleteFunc(numbered, func(e store.Entry) bool { return seen[e.Name] })...)
	}
	return append(entries, present...), err
}

// numbered asks for growing batches of numbers, since most collections have one image and a few have thousands.
func (t *storeTree) numbered(ctx context.Context, at string) ([]store.Entry, error) {
	// A server that answers every name alike would otherwise be asked for ever.
	const mostNumbered = 100_000
	var found []store.Entry
	for len(found) < mostNumbered {
		batch := make([]store.Entry, min(len(found)+2, probesInFlight))
		for i := range batch {
			batch[i] = store.Entry{Name: strconv.Itoa(len(found) + i), Folder: true}
		}
		present, err := t.present(ctx, at, batch)
		if found = append(found, present...); err != nil || len(present) < len(batch) {
			return found, err
		}
	}
	return nil, fmt.Errorf("%w, and has more than %d numbered children", store.ErrCannotList, mostNumbered)
}

// present keeps the candidates that exist.
func (t *storeTree) present(ctx context.Context, at string, candidates []store.Entry) ([]store.Entry, error) {
	found := slices.Clone(candidates)
	probes, ctx := errgroup.WithContext(ctx)
	probes.SetLimit(probesInFlight)
	for i, candidate := range candidates {
		probes.Go(cache.Guarded(func() (err error) {
			if key := path.Join(at, candidate.Name); candidate.Folder {
				_, err = t.Node(ctx, key)
			} else {
				_, err = FindFile(ctx, t, key)
			}
			if errors.Is(err, fs.ErrNotExist) {
				found[i], err = store.Entry{}, nil
			}
			return err
		}))
	}
	err := probes.Wait()
	return slices.DeleteFunc(found, func(e store.Entry) bool { return e.Name == "" }), err
}
