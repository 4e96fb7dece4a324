package join

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

const maxRank = 32

// arrayNode puts the reason why parts cannot be joined in the node, so that only this array fails.
// Its own error is a failed read.
func (j *joined) arrayNode(ctx context.Context, at string, nodes []*tree.Node, meant meanings, siblings dimensionTable) (*tree.Node, *comparison, error) {
	arrays, err := j.compatibleArrays(nodes, meant)
	model := first(nodes)
	if err == nil {
		err = j.checkMeanings(arrays, meant.models, slices.Index(arrays[model].Dimensions, j.Dimension))
	}
	if err != nil {
		return arrayResult(nil, err), nil, nil
	}
	d := commonDescription(arrays)
	keepPlace(&d, meant.models, j.Dimension)
	var compared *comparison
	if j.isShared(at, &d) {
		if compared, err = j.compare(ctx, arrays); err != nil {
			return nil, nil, fmt.Errorf("comparing the parts of %s: %w", at, err)
		}
		if compared.difference == nil {
			return arrayResult(arrays[0].Described(d), nil), compared, nil
		}
		if !j.Stack {
			return arrayResult(nil, fmt.Errorf("an array without the dimension %q must be the same in all parts, but %w; --stack keeps each part's own", j.Dimension, compared.difference)), compared, nil
		}
	}
	join := j.concatenate
	if j.Stack {
		join = j.stack
	}
	slots, err := join(&d, arrays, siblings)
	if err == nil {
		err = slots.measure(&d, siblings)
	}
	if err == nil {
		err = j.pad(at, &d, meant.models[model], hasGaps(d.Shape, slots.axis, slots.lengths, slots.arrays))
	}
	if err != nil {
		return arrayResult(nil, err), compared, nil
	}
	n := arrayResult(zarrcore.Join(d, slots.axis, slots.lengths, slots.arrays), nil)
	if j.Stack && at == "" {
		n.Companions = map[string]*zarrcore.Array{sourcesName(0): j.sources().Array}
	}
	return n, compared, nil
}

func arrayResult(a *zarrcore.Array, err error) *tree.Node {
	if err != nil {
		return &tree.Node{Kind: tree.Array, Err: err}
	}
	return &tree.Node{Kind: tree.Array, Array: a, Attributes: a.Attributes, AttributeTypes: a.AttributeTypes}
}

// isShared tells the arrays that appear once if all parts agree on them.
func (j *joined) isShared(at string, d *meta.Description) bool {
	switch {
	case at == "" || slices.Contains(d.Dimensions, j.Dimension):
		return false
	case j.Stack:
		return slices.Equal(d.Dimensions, []string{path.Base(at)})
	}
	return true
}

// commonDescription has the parts' longest axes, their largest chunk edges, and the attributes they share.
func commonDescription(arrays []*zarrcore.Array) meta.Description {
	var d meta.Description
	var sets []attributeSet
	for _, a := range arrays {
		if a == nil {
			continue
		}
		if sets == nil {
			d = a.Description
			d.Shape, d.ChunkShape = slices.Clone(a.Shape), slices.Clone(a.ChunkShape)
		}
		for axis := range d.Shape {
			d.Shape[axis] = max(d.Shape[axis], a.Shape[axis])
			d.ChunkShape[axis] = max(d.ChunkShape[axis], a.ChunkShape[axis])
		}
		sets = append(sets, attributeSet{a.Attributes, a.AttributeTypes})
	}
	d.Attributes, d.AttributeTypes = commonAttributes(reconciled(sets))
	return d
}

// slots are the places of the parts' arrays along the joined axis.
type slots struct {
	axis    int
	lengths []int64
	arrays  []*zarrcore.Array
}

func (j *joined) stack(d *meta.Description, arrays []*zarrcore.Array, _ dimensionTable) (*slots, error) {
	if slices.Contains(d.Dimensions, j.Dimension) {
		return nil, fmt.Errorf("the parts have a dimension %q already; use --concat to join along it, or stack under another name", j.Dimension)
	}
	if len(d.Shape) >= maxRank {
		return nil, fmt.Errorf("a new axis would pass the limit of rank %d", maxRank)
	}
	d.Shape = slices.Concat([]int64{0}, d.Shape)
	d.ChunkShape = slices.Concat([]int64{1}, d.ChunkShape)
	d.Dimensions = slices.Concat([]string{j.Dimension}, d.Dimensions)
	layers := make([]*zarrcore.Array, len(arrays))
	for i, a := range arrays {
		if a != nil {
			layers[i] = a.WithAxis(j.Dimension)
		}
	}
	return &slots{0, slices.Repeat([]int64{1}, len(arrays)), layers}, nil
}

func (j *joined) concatenate(d *meta.Description, arrays []*zarrcore.Array, siblings dimensionTable) (*slots, error) {
	axis := slices.Index(d.Dimensions, j.Dimension)
	if axis < 0 {
		return nil, fmt.Errorf("the parts have no dimension %q, only %q; --stack joins along a new one", j.Dimension, d.Dimensions)
	}
	if slices.Contains(d.Dimensions[axis+1:], j.Dimension) {
		return nil, fmt.Errorf("the dimension %q names more than one axis", j.Dimension)
	}
	lengths := make([]int64, len(arrays))
	for i, a := range arrays {
		var err error
		if a != nil {
			lengths[i] = a.Shape[axis]
		} else if lengths[i], err = siblings.gap(i); err != nil {
			return nil, fmt.Errorf("%s lacks this array, and the length of its %q is unknown: %w", j.parts[i].Name, j.Dimension, err)
		}
	}
	return &slots{axis, lengths, arrays}, nil
}

// measure gives a description the shape of the joined array.
func (s *slots) measure(d *meta.Description, siblings dimensionTable) error {
	for other, dimension := range d.Dimensions {
		d.Shape[other] = max(d.Shape[other], siblings.longest[dimension])
	}
	d.Shape[s.axis] = 0
	for _, length := range s.lengths {
		if length > math.MaxInt64-d.Shape[s.axis] {
			return errors.New("the joined axis passes the limit of 2^63-1")
		}
		d.Shape[s.axis] += length
	}
	return nil
}
