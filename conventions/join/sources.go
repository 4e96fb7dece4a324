package join

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// sourcesName names the variable that lists a stack's parts, given how many names the parts have taken.
func sourcesName(taken int) string {
	return "source" + strings.Repeat("_", taken)
}

func newSourcesNode(parts []Part, dimension string) func() *tree.Node {
	return sync.OnceValue(func() *tree.Node {
		names := make([]string, len(parts))
		for i, part := range parts {
			names[i] = part.Name
		}
		t, shape := dtype.Named("string"), []int64{int64(len(parts))}
		return arrayResult(zarrcore.FromStrings(meta.Description{
			Shape: shape, ChunkShape: shape, Type: t, Fill: t.Zero(), Dimensions: []string{dimension},
			Attributes: jsondoc.Object{{Name: "long_name", Value: "source of each part"}},
		}, names), nil)
	})
}

// findSources gives the name of that variable, or "" if the root holds none.
func (j *joined) findSources(ctx context.Context, valid *validity) (string, error) {
	if !j.Stack {
		return "", nil
	}
	if root, err := j.node(ctx, "", valid); root == nil || root.Kind == tree.Array {
		return "", err
	}
	for taken := 0; ; taken++ {
		if n, err := j.node(ctx, sourcesName(taken), valid); n == nil {
			return sourcesName(taken), err
		}
	}
}

func (j *joined) sourcesAt(ctx context.Context, at string, valid *validity) (*tree.Node, error) {
	if !strings.HasPrefix(at, sourcesName(0)) {
		return nil, nil
	}
	if name, err := j.findSources(ctx, valid); err != nil || name != at {
		return nil, err
	}
	return j.sources(), nil
}

func (j *joined) withSources(ctx context.Context, names []string) ([]string, error) {
	name, err := j.findSources(ctx, &validity{})
	if place, listed := slices.BinarySearch(names, name); name != "" && !listed {
		names = slices.Concat(names[:place], []string{name}, names[place:])
	}
	return names, err
}
