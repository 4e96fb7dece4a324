package tree

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// guard watches over an open array. Its calls do not overlap.
type guard struct {
	tree    *storeTree
	path    string
	meta    *meta.Array
	watched document // the array's own, as last seen
}

// look is the array's zarrcore.Location.Look.
func (g *guard) look(ctx context.Context) (rewritten bool, err error) {
	if g.watched.found {
		if same, err := g.tree.unchanged(ctx, &g.watched); same || err != nil {
			return false, err
		}
	}
	asked := time.Now()
	now, err := g.tree.record(ctx, g.path, func(r *record) bool { return !r.Checked.Before(asked) })
	if err != nil {
		return false, err
	}
	if invalid, ok := errors.AsType[*InvalidError](now.Err); ok {
		return false, invalid
	}
	switch {
	case !now.exists || now.Kind == Folder || g.watched.found && now.own == nil:
		return false, errors.New("the array's metadata has been deleted")
	case now.Stored == nil || !decodeAlike(g.meta, now.Stored.Meta) || !meanAlike(g.meta, now.Stored.Meta):
		return false, zarrcore.ErrStale
	case now.own != nil:
		// Without a sound version, metadata that says the same has to count as the same.
		main := *now.own.main()
		rewritten, g.watched = main.info.Version != g.watched.info.Version, main
	}
	return rewritten, nil
}

// meanAlike reports whether a value of one version of an array may stand under the header of the other.
func meanAlike(old, now *meta.Array) bool {
	names := []string{"scale_factor", "add_offset", "missing_value", "_Unsigned", "units", "calendar"}
	return bytes.Equal(old.Marker, now.Marker) && !slices.ContainsFunc(names, func(name string) bool {
		return !jsondoc.Equal(old.Attributes.Value(name), now.Attributes.Value(name))
	})
}

// decodeAlike reports whether an array still has all its chunks, and they decode as they did. It may have grown.
func decodeAlike(old, now *meta.Array) bool {
	const mostEdgesCompared = 1 << 20
	if old.Encoding != now.Encoding || len(old.Shape) != len(now.Shape) {
		return false
	}
	for axis, length := range old.Shape {
		if now.Shape[axis] < length {
			return false
		}
		common := old.Grid[axis].Count(length)
		for chunk := common - 1; chunk >= 0; chunk -= 1 + common/mostEdgesCompared {
			oldStart, oldEdge := old.Grid[axis].Span(chunk)
			if start, edge := now.Grid[axis].Span(chunk); start != oldStart || edge != oldEdge {
				return false
			}
		}
	}
	return true
}
