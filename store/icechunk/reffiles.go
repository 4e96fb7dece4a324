package icechunk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/zarrfs/zarrfs/store"
)

// refFiles is the refs of format 1, which has a small file for each.
type refFiles struct {
	holder store.Store
	main   string // the snapshot of the branch that marks a repository
}

func refKey(kind, name string) string { return "refs/" + kind + "." + name + "/ref.json" }

// escapeRef spells a name as Icechunk does everywhere but on S3, where it leaves the name as it is.
func escapeRef(name string) string {
	var escaped []byte
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || strings.IndexByte("\\{^}%`]\">[~<#|*?", b) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

// read returns the snapshot that a ref's file names, or "" if there is no such file.
func (f *refFiles) read(ctx context.Context, key string) (string, error) {
	data, _, err := f.holder.Get(ctx, key, store.Request{Limit: maxNameBytes})
	if isAbsent(f.holder, err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var ref struct{ Snapshot string }
	err = json.Unmarshal(data, &ref)
	id, ok := parseID(ref.Snapshot)
	if err != nil || !ok {
		return "", fmt.Errorf("%s is damaged: it names no snapshot", key)
	}
	return id.String(), nil
}

func (f *refFiles) format() int { return 1 }

func (f *refFiles) lookup(ctx context.Context, kind, name string) (string, error) {
	switch {
	case kind == KindBranch && name == mainBranch:
		return f.main, nil
	case strings.Contains(name, "/"):
		return "", nil
	}
	for _, spelling := range slices.Compact([]string{escapeRef(name), name}) {
		if snapshot, err := f.readLive(ctx, kind, spelling); snapshot != "" || err != nil {
			return snapshot, err
		}
	}
	return "", nil
}

// readLive is read, but knows that a deleted tag keeps its file, and has a second one beside it.
func (f *refFiles) readLive(ctx context.Context, kind, spelling string) (string, error) {
	key := refKey(kind, spelling)
	snapshot, err := f.read(ctx, key)
	if snapshot == "" || kind != KindTag {
		return snapshot, err
	}
	if _, err := f.holder.Stat(ctx, key+".deleted"); !isAbsent(f.holder, err) {
		return "", err
	}
	return snapshot, nil
}

func (f *refFiles) all(ctx context.Context) ([]Ref, error) {
	var refs []Ref
	for entry, err := range f.holder.List(ctx, "refs") {
		if err != nil {
			return []Ref{{KindBranch, mainBranch, f.main}}, err
		}
		if kind, spelling, _ := strings.Cut(entry.Name, "."); entry.Folder && (kind == KindBranch || kind == KindTag) {
			refs = append(refs, Ref{Kind: kind, Name: spelling})
		}
	}
	var reads errgroup.Group
	reads.SetLimit(filesAtOnce)
	for i := range refs {
		reads.Go(func() (err error) {
			ref := &refs[i]
			ref.Snapshot, err = f.readLive(ctx, ref.Kind, ref.Name)
			if name, _ := url.PathUnescape(ref.Name); escapeRef(name) == ref.Name {
				ref.Name = name
			}
			return err
		})
	}
	err := reads.Wait()
	return slices.DeleteFunc(refs, func(r Ref) bool { return r.Snapshot == "" }), err
}

func (f *refFiles) config(ctx context.Context) (*config, error) {
	data, _, err := f.holder.Get(ctx, "config.yaml", store.Request{Limit: maxSettingBytes})
	switch {
	case isAbsent(f.holder, err):
		return &config{}, nil
	case errors.Is(err, store.ErrTooLarge):
		return newConfig(nil, errors.New("config.yaml passes the limit of 1 MiB")), nil
	case err != nil:
		return nil, err
	}
	return parseYAMLConfig(data), nil
}

// version has no key to give: the branch's own file would not show that the repository was migrated.
func (f *refFiles) version() (string, store.Info) { return "", store.Info{} }
