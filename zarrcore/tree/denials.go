package tree

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/store"
)

const (
	// absentFolder is a name that no store has, to learn how the store answers for an absent key.
	absentFolder = "zarrfs-absent-7f3a9c"
	// mostListed bounds the search for a document. Buckets list by name, so it comes before the chunks.
	mostListed = 2000
)

var noAttributes = regexp.MustCompile(`^\s*\{\s*\}\s*$`)

// realDenial returns the denial of one of these documents of a node, unless each may be taken for
// absent. That is so only if the store answers alike for absent keys, and neither a listing nor
// consolidated metadata has the document. An array would otherwise lose its attributes, or a join a part.
func (t *storeTree) realDenial(ctx context.Context, at string, own *documents, asked ...*document) error {
	asked = slices.DeleteFunc(asked, func(d *document) bool { return d.denied == nil })
	if len(asked) == 0 {
		return nil
	}
	existing, err := t.firstListed(ctx, at, asked)
	if errors.Is(err, store.ErrCannotList) {
		existing, err = t.firstLikely(ctx, at, own, asked)
	}
	if existing == nil || err != nil {
		return err
	}
	return fmt.Errorf("reading metadata: %w", store.NotAbsence(existing.denied))
}

// deniedFile is realDenial for a file that is no part of Zarr.
func (t *storeTree) deniedFile(ctx context.Context, key string, denied error) error {
	own := &documents{v3: document{key: key, denied: denied}}
	return t.realDenial(ctx, Parent(key), own, &own.v3)
}

func (t *storeTree) firstListed(ctx context.Context, folder string, asked []*document) (*document, error) {
	count := 0
	for entry, err := range t.store.List(ctx, folder) {
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(asked, func(d *document) bool { return !entry.Folder && path.Base(d.key) == entry.Name }); i >= 0 {
			return asked[i], nil
		}
		if count++; count > mostListed {
			return nil, store.ErrCannotList
		}
	}
	return nil, nil
}

func (t *storeTree) firstLikely(ctx context.Context, at string, own *documents, asked []*document) (*document, error) {
	for _, d := range asked {
		if exists, err := t.seemsToExist(ctx, at, own, d); exists || err != nil {
			return d, err
		}
	}
	return nil, nil
}

func (t *storeTree) seemsToExist(ctx context.Context, at string, own *documents, d *document) (bool, error) {
	// The user may have said that this answer means absence.
	if !errors.Is(d.denied, store.ErrNotFound) {
		if alike, err := t.answersAlikeForAbsence(ctx, own, d); err != nil || !alike {
			return true, err
		}
	}
	if d != &own.attributes {
		return false, nil // A consolidated copy would have stood in for the node.
	}
	copied, err := t.copiesAround(ctx, at)
	if err != nil {
		return false, err
	}
	attributes := copied.documents(at).attributes
	return attributes.found && !noAttributes.Match(attributes.data), nil
}

// answersAlikeForAbsence compares a denial with the answer for an absent document. Names with a dot are
// compared among themselves, since many web servers deny them all.
func (t *storeTree) answersAlikeForAbsence(ctx context.Context, own *documents, d *document) (bool, error) {
	if d == &own.v3 {
		return t.deniesAbsent(ctx, nameV3, d.denied)
	}
	// No node is both an array and a group, so the answers for those documents show it too.
	for _, other := range []*document{&own.array, &own.group} {
		if !other.found && !sameDenial(other.denied, d.denied) {
			return false, nil
		}
	}
	return t.deniesAbsent(ctx, nameGroupV2, d.denied)
}

type probeKey nodeKey

type probe struct {
	denied  error
	expires time.Time
}

// deniesAbsent asks for a document that is certainly absent, once in a ttl.
func (t *storeTree) deniesAbsent(ctx context.Context, name string, like error) (bool, error) {
	asked := time.Now()
	fresh := func(p *probe) bool { return !p.expires.Before(asked) }
	p, err := cache.Remember(ctx, t.engine.Memo, probeKey{t, name}, fresh, func(ctx context.Context, _ *probe) (*probe, int64, error) {
		d, err := t.get(ctx, path.Join(absentFolder, name))
		return &probe{d.denied, time.Now().Add(t.engine.Lifetime(true))}, 0, err
	})
	return err == nil && sameDenial(p.denied, like), err
}

func sameDenial(a, b error) bool {
	first, denied := store.DenialIn(a)
	second, _ := store.DenialIn(b)
	return denied && first == second
}
