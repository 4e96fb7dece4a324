package icechunk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/icechunk/internal/flat"
)

const (
	repoKey    = "repo"
	mainBranch = "main"
)

// The kinds of Ref.
const (
	KindBranch   = "branch"
	KindTag      = "tag"
	KindSnapshot = "snapshot"
)

// Ref is a name for a snapshot.
type Ref struct {
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Snapshot string `json:"snapshot"`
}

// refTable is one format's record of branches, tags and configuration, at one time.
type refTable interface {
	format() int
	// lookup returns the snapshot of a branch or tag, or "" if there is none.
	lookup(ctx context.Context, kind, name string) (string, error)
	// all returns the branches and tags. With store.ErrCannotList it returns those that it knows.
	all(ctx context.Context) ([]Ref, error)
	config(ctx context.Context) (*config, error)
	// version returns the key that changes whenever a branch moves, and its state, if there is such a key.
	version() (key string, info store.Info)
}

// readRefs asks for the mark of each format at once. A migrated repository may have both, and then
// the refs of format 1 are out of date.
func (r *repository) readRefs(ctx context.Context) (refTable, error) {
	old := &refFiles{holder: r.holder}
	oldErr := make(chan error, 1)
	oldCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		var err error
		old.main, err = old.read(oldCtx, refKey(KindBranch, mainBranch))
		oldErr <- err
	}()

	e := &entry{owner: r.Cache.snapshots}
	defer e.release()
	table, info, err := readFile(ctx, r, repoKey, repoFile, e, parseRepoFile)
	if err == nil {
		table.info = info
		return table, nil
	}
	if _, damaged := errors.AsType[contentError](err); damaged {
		return nil, lost(err)
	}
	mainErr := <-oldErr
	switch {
	case old.main == "" && mainErr != nil && isAbsent(r.holder, err):
		return nil, &NotRepositoryError{mainErr}
	case old.main == "":
		return nil, &NotRepositoryError{store.NotAbsence(err)}
	case !isAbsent(r.holder, err):
		return nil, lost(err)
	}
	return old, nil
}

// isAbsent also accepts a refusal, which is how a bucket that forbids listing answers for an absent key.
func isAbsent(holder store.Store, err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDenied) && holder.Remote()
}

// repoTable is the repo file of format 2.
type repoTable struct {
	refs     []Ref
	settings *config
	info     store.Info
}

func parseRepoFile(buffer *flat.Buffer) *repoTable {
	const leastRefBytes = 12
	root, unspent := buffer.Root(), buffer.Size()
	snapshots := root.Tables(repoSnapshots)
	t := &repoTable{settings: &config{}}
	for kind, slot := range map[string]int64{KindBranch: repoBranches, KindTag: repoTags} {
		refs := root.Tables(slot)
		for i := range refs.Len {
			name, index := refs.Table(i).Bytes(refName, maxNameBytes), refs.Table(i).Uint(refSnapshot, 4)
			if unspent -= leastRefBytes + int64(len(name)); unspent < 0 || index >= uint64(snapshots.Len) {
				flat.Fail("the %s %q is not sound", kind, name)
			}
			t.refs = append(t.refs, Ref{kind, string(name), objectIDAt(snapshots.Table(int(index)), ownID).String()})
		}
	}
	if root.Has(repoConfig) {
		if err := catch(func() { t.settings = parseFlexConfig(root.Bytes(repoConfig, maxSettingBytes)) }); err != nil {
			t.settings = newConfig(nil, err)
		}
	}
	return t
}

func (t *repoTable) format() int { return 2 }

func (t *repoTable) lookup(_ context.Context, kind, name string) (string, error) {
	if i := slices.IndexFunc(t.refs, func(r Ref) bool { return r.Kind == kind && r.Name == name }); i >= 0 {
		return t.refs[i].Snapshot, nil
	}
	return "", nil
}

func (t *repoTable) all(context.Context) ([]Ref, error) { return t.refs, nil }

func (t *repoTable) config(context.Context) (*config, error) { return t.settings, nil }

func (t *repoTable) version() (string, store.Info) { return repoKey, t.info }

// resolve finds what the user means by a name: a branch, a tag, or else a snapshot's ID.
func resolve(ctx context.Context, table refTable, name string) (Ref, error) {
	if name == "" {
		name = KindBranch + ":" + mainBranch
	}
	var found []Ref
	for _, kind := range []string{KindBranch, KindTag} {
		bare, qualified := strings.CutPrefix(name, kind+":")
		snapshot, err := table.lookup(ctx, kind, bare)
		switch {
		case err != nil:
			return Ref{}, err
		case snapshot != "" && qualified:
			return Ref{kind, bare, snapshot}, nil
		case snapshot != "":
			found = append(found, Ref{kind, bare, snapshot})
		}
	}
	id, isID := parseID(name)
	switch {
	case len(found) > 1:
		return Ref{}, fmt.Errorf("%q is both a branch and a tag; give --ref branch:%[2]s or --ref tag:%[2]s", name, name)
	case len(found) == 1:
		return found[0], nil
	case isID:
		return Ref{KindSnapshot, id.String(), id.String()}, nil
	}
	return Ref{}, fmt.Errorf("the Icechunk repository has no branch, tag or snapshot %q%s", name, suggestRefs(ctx, table))
}

func suggestRefs(ctx context.Context, table refTable) string {
	const mostShown = 20
	refs, err := table.all(ctx)
	if err != nil || len(refs) == 0 {
		return ""
	}
	sortRefs(refs)
	var names []string
	for _, ref := range refs[:min(len(refs), mostShown)] {
		names = append(names, fmt.Sprintf("%q", ref.Name))
	}
	if len(refs) > mostShown {
		names = append(names, "and more")
	}
	return "; it has " + strings.Join(names, ", ")
}

func sortRefs(refs []Ref) {
	slices.SortFunc(refs, func(a, b Ref) int { return strings.Compare(a.Kind+" "+a.Name, b.Kind+" "+b.Name) })
}
