package join

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// Lengths that a part's dimension has in place of a real one.
const (
	unused = -1
	// ambiguous is for a name that the arrays of one group give to several lengths, as a pyramid's do.
	ambiguous = -2
)

// dimensionTable is what the arrays of a group say of its dimensions. It gives an array the lengths
// of the parts that lack it.
type dimensionTable struct {
	// longest is each dimension's greatest length in any part, or ambiguous.
	longest map[string]int64
	// along is the length of the joining dimension in each part.
	along []int64
	// unlisted is why the table may be incomplete.
	unlisted error
}

func (t dimensionTable) bytes(parts int) int { return 8*parts + 64*len(t.longest) }

func (j *joined) dimensionsOf(ctx context.Context, group string, valid *validity) (dimensionTable, error) {
	return remember(ctx, j, group, valid, func(ctx context.Context, _ dimensionTable, valid *validity) (dimensionTable, error) {
		return j.measure(ctx, group, valid)
	})
}

func (j *joined) measure(ctx context.Context, group string, valid *validity) (dimensionTable, error) {
	children, err := j.listing(ctx, group, valid)
	if err != nil {
		return dimensionTable{}, err
	}
	names := children.names
	if children.unlisted != nil && !j.Stack {
		names = append(slices.Clone(names), j.Dimension)
	}
	lengths := map[string][]int64{j.Dimension: slices.Repeat([]int64{unused}, len(j.parts))}
	for _, name := range names {
		nodes, err := j.partNodes(ctx, path.Join(group, name), valid)
		if err != nil {
			return dimensionTable{}, err
		}
		noteLengths(lengths, nodes)
	}
	table := dimensionTable{map[string]int64{}, lengths[j.Dimension], children.unlisted}
	for dimension, each := range lengths {
		if table.longest[dimension] = slices.Max(each); slices.Contains(each, ambiguous) {
			table.longest[dimension] = ambiguous
		}
	}
	if j.Stack || group == "" || !slices.Contains(table.along, unused) {
		return table, nil
	}
	// As in NetCDF, a group sees the dimensions of those around it.
	outer, err := j.dimensionsOf(ctx, tree.Parent(group), valid)
	if err != nil {
		return dimensionTable{}, err
	}
	for i, length := range table.along {
		if length == unused {
			table.along[i] = outer.along[i]
		}
	}
	return table, nil
}

func noteLengths(lengths map[string][]int64, nodes []*tree.Node) {
	for i, n := range nodes {
		if n == nil || n.Array == nil {
			continue
		}
		for axis, dimension := range n.Array.Dimensions {
			if dimension == "" {
				continue
			}
			if lengths[dimension] == nil {
				lengths[dimension] = slices.Repeat([]int64{unused}, len(nodes))
			}
			if known := &lengths[dimension][i]; *known == unused {
				*known = n.Array.Shape[axis]
			} else if *known != n.Array.Shape[axis] {
				*known = ambiguous
			}
		}
	}
}

// fingerprint covers all that the table can give to an array like n's.
func (t dimensionTable) fingerprint(n *tree.Node) uint64 {
	lengths := slices.Clone(t.along)
	if n.Array != nil {
		for _, dimension := range n.Array.Dimensions {
			lengths = append(lengths, t.longest[dimension])
		}
	}
	return fingerprint(lengths...)
}

// gap is how much of the joining dimension belongs to a part that lacks an array.
func (t dimensionTable) gap(part int) (int64, error) {
	switch length := t.along[part]; {
	case length == ambiguous:
		return 0, errors.New("its other arrays disagree on that length")
	case length == unused && t.unlisted != nil:
		return 0, t.unlisted
	default:
		return max(length, 0), nil
	}
}
