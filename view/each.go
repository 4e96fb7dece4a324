package view

import (
	"context"
	"io/fs"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/view/selection"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// eachFolder is a folder such as each@month.nc, which has a file for each part of a selection.
type eachFolder struct {
	*selection.Folder
	subject
	// from is what the folder was made from, and so what each of its files starts with.
	from recipe
	// generation is the same for as long as the folder's parts are.
	generation uint64
	// A file's name is the prefix, the name of its part, and the suffix.
	prefix, suffix string
	visits         *visits
}

// visits tell whether a folder's files are being gone through in order. Only then is it worth fetching ahead for the next one.
// Laying out counts apart from opening, since `ls -l` does only the first, and for PNG and CSV that reads the values.
type visits struct{ laidOut, opened series }

// turn is a file's place in its folder.
type turn struct {
	*visits
	ordinal int64
}

// series follows the ordinals of the files that are visited.
type series struct {
	mu           sync.Mutex
	last         int64
	begun, going bool
}

// follows notes a visit, and reports whether it goes on from the ones before.
func (s *series) follows(ordinal int64) bool {
	const disorder = 4 // among a few workers who share the files
	s.mu.Lock()
	defer s.mu.Unlock()
	if distance := ordinal - s.last; distance != 0 {
		s.going = s.begun && (distance == 1 || s.going && -disorder <= distance && distance <= disorder)
	}
	s.last, s.begun = ordinal, true
	return s.going
}

type eachKey builtKey

// eachFolder finds the folder that the first name within a node stands for.
func (v *View) eachFolder(ctx context.Context, at place) (*eachFolder, error) {
	name, ok := parseDataName(at.within[0])
	if !ok || !name.folder {
		return nil, fs.ErrNotExist
	}
	asked := time.Now()
	fresh := func(f *eachFolder) bool { return !f.from.expires.Before(asked) }
	key := eachKey{v, path.Join(at.path, at.within[0])}
	return cache.Remember(ctx, v.engine.Memo, key, fresh, func(ctx context.Context, old *eachFolder) (*eachFolder, int64, error) {
		ctx, _ = v.newSnapshot(ctx, at.path)
		f, err := v.newEachFolder(ctx, at, name)
		if err != nil {
			return nil, 0, err
		}
		if old != nil && old.from.fingerprint == f.from.fingerprint && old.from.content.Revalidate(ctx, time.Now()) {
			// The old arrays go on, and with them the prediction of their readers.
			expires := f.from.expires
			*f = *old
			f.from.expires = expires
		}
		f.from.expireBy(f.from.content.Expires())
		return f, f.from.footprint, nil
	})
}

func (v *View) newEachFolder(ctx context.Context, at place, name dataName) (*eachFolder, error) {
	r := v.modelRecipe(at.Node)
	s, err := v.subject(ctx, at, name, r)
	if err != nil {
		return nil, err
	}
	f := &eachFolder{subject: s, generation: r.fingerprint, prefix: at.variableName(), suffix: "." + name.extension, visits: &visits{}}
	if f.Folder, err = selection.Split(v.reading(ctx, r), name.selection, s.Subject); err != nil {
		return nil, wrongSelection(err)
	}
	sample, err := f.Sample()
	if err == nil {
		_, err = s.show(sample.Subject)
	}
	if err != nil {
		return nil, refusal{err}
	}
	if !r.content.Expires().IsZero() {
		f.generation = rand.Uint64() //nolint:gosec // it only has to differ from the others
	}
	v.logProblems(r)
	f.from, f.from.models = *r, nil
	f.from.footprint += sample.Footprint
	return f, nil
}

// eachEntry finds such a folder, or a file in it.
func (v *View) eachEntry(ctx context.Context, at place) (Entry, error) {
	if len(at.within) > 2 {
		return Entry{}, fs.ErrNotExist
	}
	f, err := v.eachFolder(ctx, at)
	if err != nil {
		return Entry{}, err
	} else if len(at.within) == 1 {
		return Entry{ValidFor: validFor(f.from.expires)}, nil
	}
	rest, prefixed := strings.CutPrefix(at.within[1], f.prefix)
	name, suffixed := strings.CutSuffix(rest, f.suffix)
	if !prefixed || !suffixed {
		return Entry{}, fs.ErrNotExist
	}
	return v.remembered(ctx, at, func(ctx context.Context) (*recipe, error) {
		r := &recipe{fingerprint: f.generation, expires: f.from.expires, footprint: f.from.footprint}
		part, err := f.Part(v.reading(ctx, r), name)
		if err != nil {
			return nil, err
		}
		part.Footprint = 0 // The folder has counted it.
		r.turn = &turn{f.visits, part.Ordinal}
		return r, subject{part.Subject, f.show}.complete(r)
	})
}

// listEach streams the names in such a folder.
func (v *View) listEach(ctx context.Context, at place, emit func(Name) bool) error {
	if len(at.within) > 1 {
		return fs.ErrNotExist
	}
	f, err := v.eachFolder(ctx, at)
	if err != nil {
		return err
	}
	reading := zarrcore.NewReading(allowance.NewContext(ctx, v.Budget()))
	return f.List(reading, func(name string) bool { return emit(Name{Name: f.prefix + name + f.suffix}) })
}

// isEachName reports whether a name is that of such a folder in form.
func isEachName(name string) bool {
	parsed, ok := parseDataName(name)
	return ok && parsed.folder
}

// askedNames are the table and the folders that Options.List names, where a node has them.
func (v *View) askedNames(ctx context.Context, at place) (names []Name) {
	if v.listsTable(ctx, at) {
		names = append(names, Name{Name: tableFile})
	}
	for _, name := range v.Options.List {
		if at.within = []string{name}; isEachName(name) && !slices.Contains(names, Name{name, true}) {
			if _, err := v.eachFolder(ctx, at); err == nil {
				names = append(names, Name{name, true})
			}
		}
	}
	return names
}
