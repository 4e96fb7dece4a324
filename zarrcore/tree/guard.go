package tree

import (
	"context"
	"errors"
	"time"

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

// confirm fails if the array is gone, or if its chunks no longer mean what they did.
func (g *guard) confirm(ctx context.Context) error {
	if g.watched.found {
		if same, err := g.tree.unchanged(ctx, &g.watched); same || err != nil {
			return err
		}
	}
	asked := time.Now()
	now, err := g.tree.record(ctx, g.path, func(r *record) bool { return !r.Checked.Before(asked) })
	if err != nil {
		return err
	}
	if invalid, ok := errors.AsType[*InvalidError](now.Err); ok {
		return invalid
	}
	switch {
	case !now.exists || now.Kind == Folder || g.watched.found && now.own == nil:
		return errors.New("the array's metadata has been deleted")
	case now.Stored == nil || !decodeAlike(g.meta, now.Stored.Meta):
		return zarrcore.ErrStale
	case now.own != nil:
		g.watched = *now.own.main()
	}
	return nil
}

// decodeAlike reports whether the chunks that two versions of an array have in common mean the same.
func decodeAlike(old, now *meta.Array) bool {
	const mostEdgesCompared = 1 << 20
	if old.Encoding != now.Encoding || len(old.Shape) != len(now.Shape) {
		return false
	}
	for axis := range old.Shape {
		common := min(old.Grid[axis].Count(old.Shape[axis]), now.Grid[axis].Count(now.Shape[axis]))
		for chunk := common - 1; chunk >= 0; chunk -= 1 + common/mostEdgesCompared {
			oldStart, oldEdge := old.Grid[axis].Span(chunk)
			if start, edge := now.Grid[axis].Span(chunk); start != oldStart || edge != oldEdge {
				return false
			}
		}
	}
	return true
}
