package view

import (
	"context"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

const indexSuffix = ".index"

// keyTree is a grid of boxes of an array, shown as nested directories with a level for each axis.
type keyTree struct {
	top    string // the name that holds it all, or "" if the first level lies in the array's directory
	counts []int64
	box    func(position []int64) zarrcore.Box
	shards bool
	hidden bool // finding the size of a file would take too long for a listing
}

// keyTrees gives an array's chunks, and its shards if it has any.
func (v *View) keyTrees(at place) []keyTree {
	a := at.Array
	if a == nil {
		return nil
	}
	chunks := keyTree{top: "c", counts: make([]int64, len(a.Shape)), hidden: tooManyStrings(a, a.ChunkShape)}
	for axis, length := range a.Shape {
		chunks.counts[axis] = intmath.CeilDiv(length, a.ChunkShape[axis])
	}
	chunks.box = func(position []int64) zarrcore.Box {
		for axis, edge := range a.ChunkShape {
			position[axis] *= edge
		}
		return zarrcore.Box{Start: position, Count: a.ChunkShape}
	}
	if v.ZarrFormat == 2 {
		if chunks.top = ""; len(a.Shape) == 0 {
			chunks.top = "0"
		}
	}
	if at.Stored == nil || at.Stored.Meta.ShardShape == nil {
		return []keyTree{chunks}
	}
	hidden := tooManyStrings(a, at.Stored.Meta.ShardShape)
	return []keyTree{chunks, {top: "shards", counts: at.Stored.GridShape(), box: at.Stored.ObjectBox, shards: true, hidden: hidden}}
}

func tooManyStrings(a *zarrcore.Array, shape []int64) bool {
	return a.Type.Variable() && tooManyToList(shape)
}

func tooManyToList(shape []int64) bool {
	n, ok := strided.Elements(shape)
	return !ok || n > maxListedValues
}

// key is a place in a keyTree: a directory if the position is shorter than the rank.
type key struct {
	position []int64
	index    bool
}

// match reads a path within the array's directory as a key.
func (t keyTree) match(within []string) (found key, ok bool) {
	if last, isIndex := strings.CutSuffix(within[len(within)-1], indexSuffix); isIndex && t.shards {
		found.index, within = true, append(slices.Clone(within[:len(within)-1]), last)
	}
	if t.top != "" {
		if within[0] != t.top {
			return found, false
		}
		within = within[1:]
	}
	if len(within) > len(t.counts) || found.index && len(within) < len(t.counts) {
		return found, false
	}
	for axis, name := range within {
		ordinal, err := strconv.ParseInt(name, 10, 64)
		if err != nil || ordinal < 0 || ordinal >= t.counts[axis] || strconv.FormatInt(ordinal, 10) != name {
			return found, false
		}
		found.position = append(found.position, ordinal)
	}
	return found, true
}

func (t keyTree) listTop(emit func(Name) bool) {
	if t.top == "" {
		t.listLevel(0, emit)
	} else {
		emit(Name{Name: t.top, Dir: len(t.counts) > 0})
	}
}

func (t keyTree) listLevel(axis int, emit func(Name) bool) {
	isDir := axis+1 < len(t.counts)
	if t.hidden && !isDir {
		return
	}
	for i := range t.counts[axis] {
		if !emit(Name{Name: strconv.FormatInt(i, 10), Dir: isDir}) {
			return
		}
	}
}

func (v *View) listKeys(at place, emit func(Name) bool) error {
	for _, keys := range v.keyTrees(at) {
		if found, ok := keys.match(at.within); ok && len(found.position) < len(keys.counts) {
			keys.listLevel(len(found.position), emit)
			return nil
		}
	}
	return fs.ErrNotExist
}

func (v *View) keyEntry(ctx context.Context, at place, keys keyTree, found key) (Entry, error) {
	if len(found.position) < len(keys.counts) {
		return at.directory(), nil
	}
	if !found.index && !at.Array.Type.Variable() {
		l := layout.Box(at.Array.Isolate(keys.box(found.position)))
		if l.Size() < 0 {
			return Entry{}, refusal{errFileTooLarge}
		}
		file := v.newFile(at.fullPath(), l, at.Footprint)
		file.part = true
		return Entry{File: file, Generation: at.Fingerprint, ValidFor: validFor(at.Expires)}, nil
	}
	return v.remembered(ctx, at, func(context.Context) (*recipe, error) {
		r := newRecipe(at.Node)
		r.build = func(c dataset.Context) (layout.Layout, error) {
			if found.index {
				return indexTable(c, at.Stored, found.position)
			}
			return framedStrings(c, at.Array, keys.box(found.position))
		}
		return r, nil
	})
}
