package view

import (
	"context"
	"errors"
	"hash/maphash"
	"math/rand/v2"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// recipe is how to lay out a file, with the nodes that it is made from.
type recipe struct {
	fingerprint uint64
	expires     time.Time
	footprint   int64 // about what the layout will keep alive
	build       func(dataset.Context) (layout.Layout, error)
	// models adds what it reads to the recipe. It is nil for a file that is made from one node.
	models *conventions.Reader
	// content records the values that the layout rests on, such as the coordinates in which a selection was looked up.
	content *zarrcore.ReadSet
	// turn is nil unless the file is one of a folder's.
	turn *turn
}

var recipeSeed = maphash.MakeSeed()

func newRecipe(from *tree.Node) *recipe {
	return &recipe{fingerprint: from.Fingerprint, expires: from.Expires, footprint: bytesPerNode + from.Footprint}
}

// modelRecipe starts a file that is made from a node and from whatever its conventions point to.
func (v *View) modelRecipe(from *tree.Node) *recipe {
	r := newRecipe(from)
	r.models = conventions.NewReader(v.tree, r.uses)
	return r
}

// reading is for the values that a recipe rests on.
func (v *View) reading(ctx context.Context, r *recipe) *zarrcore.Reading {
	if r.content == nil {
		r.content = zarrcore.NewReadSet()
	}
	reader := zarrcore.NewReader(r.content)
	reader.InSeries = r.turn != nil && r.turn.laidOut.follows(r.turn.ordinal)
	return reader.Reading(allowance.NewContext(ctx, v.Budget()))
}

// uses adds an input to those that the file is made from.
func (r *recipe) uses(input conventions.Input) {
	type step struct {
		before, input uint64
		path          string
	}
	if r.expireBy(input.Expires); !input.Absent {
		r.fingerprint = maphash.Comparable(recipeSeed, step{r.fingerprint, input.Fingerprint, input.Path})
		r.footprint += bytesPerNode + input.Footprint
	}
}

func (r *recipe) expireBy(deadline time.Time) {
	if !deadline.IsZero() && deadline.Before(r.expires) {
		r.expires = deadline
	}
}

// built is a layout, with what tells when it is out of date.
type built struct {
	layout      layout.Layout
	generation  uint64
	fingerprint uint64
	content     *zarrcore.ReadSet // the values that were read to lay it out; nil if that failed
	footprint   int64
	expires     time.Time
	turn        *turn
}

type builtKey struct {
	view *View
	path string
}

// bytesPerNode is about what a layout keeps for each node that it is made from, besides the node.
const bytesPerNode = 4 << 10

// remembered gives the entry of a file that is worth laying out only once for as long as nothing changes.
func (v *View) remembered(ctx context.Context, at place, prepare func(context.Context) (*recipe, error)) (Entry, error) {
	asked, fullPath := time.Now(), at.fullPath()
	fresh := func(b *built) bool { return !b.expires.Before(asked) }
	b, err := cache.Remember(ctx, v.engine.Memo, builtKey{v, fullPath}, fresh, func(ctx context.Context, old *built) (*built, int64, error) {
		recording, nodes := v.newSnapshot(ctx, at.path)
		r, err := prepare(recording)
		if errors.Is(err, errTooManyNodes) {
			return nil, 0, refusal{err}
		} else if err != nil {
			return nil, 0, err
		}
		b := old
		if old == nil || old.fingerprint != r.fingerprint || old.content == nil || !old.content.Revalidate(ctx, time.Now()) {
			v.logProblems(r)
			if b, err = v.build(ctx, r); err == nil && b.footprint >= leastEvictableBytes {
				err = v.makeEvictable(ctx, b, nodes, prepare)
			}
			if err != nil {
				return nil, 0, err
			}
		}
		if b.content != nil {
			r.expireBy(b.content.Expires())
		}
		renewed := *b
		renewed.expires = r.expires
		return &renewed, b.footprint, nil
	})
	if err != nil {
		return Entry{}, err
	}
	file := v.newFile(fullPath, b.layout, b.footprint)
	file.turn = b.turn
	return Entry{File: file, Generation: b.generation, ValidFor: validFor(b.expires)}, nil
}

var errFileTooLarge = errors.New("it would pass the limit of 2^63-1 bytes for a file")

func (v *View) build(ctx context.Context, r *recipe) (*built, error) {
	const retryAfter = 200 * time.Millisecond
	b := &built{generation: r.fingerprint, fingerprint: r.fingerprint, footprint: r.footprint, turn: r.turn}
	var err error
	b.layout, err = v.layOut(ctx, r, v.Log)
	switch b.content = r.content; {
	case errors.Is(err, layout.ErrUnfit):
		return nil, refusal{err}
	case errors.Is(err, layout.ErrTooLarge): // Finding that out was dear, and it holds until the values change.
		b.layout, b.footprint = unreadable{err}, bytesPerNode
	case err != nil:
		b.layout, b.footprint, b.content = unreadable{err}, bytesPerNode, nil
		r.expireBy(time.Now().Add(retryAfter))
	case b.layout.Size() < 0:
		return nil, refusal{errFileTooLarge}
	}
	if holder, ok := b.layout.(layout.Holder); ok {
		b.footprint += holder.Held
	}
	if b.content == nil || !b.content.Expires().IsZero() {
		b.generation = rand.Uint64() //nolint:gosec // it only has to differ from the others
	}
	return b, nil
}

// layOut follows a recipe once there is memory for that.
func (v *View) layOut(ctx context.Context, r *recipe, log *zap.Logger) (l layout.Layout, err error) {
	const memoryPerByte = 2 // Headers are made in parts, and then joined.
	reading := v.reading(ctx, r)
	err = v.Budget().Building.Do(ctx, memoryPerByte*r.footprint, func() (err error) {
		l, err = r.build(dataset.Context{Reading: reading, Limit: v.Budget().Memory, Log: log})
		return err
	})
	return l, err
}

// unreadable stands in for a file whose size could not be found, so that it fails where any other
// damaged file does: when it is read.
type unreadable struct{ err error }

func (unreadable) Size() int64 { return 1 }

func (u unreadable) Gather(*zarrcore.Batch, []byte, int64) error { return u.err }
