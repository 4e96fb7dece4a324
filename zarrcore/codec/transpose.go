package codec

import (
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

func newTranspose(config jsondoc.Object, in input) (*arrayStage, error) {
	s := settings{Object: config}
	order := identity(in.rank)
	switch s.Text("order") {
	case "C": // the two letters are from drafts of v3
	case "F":
		order = reversed(in.rank)
	default:
		for i, axis := range s.integers("order", in.rank) {
			order[i] = int(axis)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(order)), identity(in.rank)) {
		s.reject("order", fmt.Sprintf("a permutation of %d axes", in.rank))
	}
	if s.err != nil || slices.IsSorted(order) {
		return nil, s.err
	}
	stage := transposition(order, in.element)
	return &stage, nil
}

func transposition(order []int, t dtype.Type) arrayStage {
	return arrayStage{encoded: t, rank: len(order), order: order}
}

// untranspose writes an array of this shape from one whose axis i is its axis order[i].
func untranspose(w *work, dst, src []byte, shape []int64, order []int, itemSize int) {
	dstStrides, srcStrides := w.ints(len(shape)), w.ints(len(shape))
	strided.SetRowMajor(dstStrides, shape, itemSize)
	stride := int64(itemSize)
	for _, axis := range slices.Backward(order) {
		srcStrides[axis] = stride
		stride *= shape[axis]
	}
	strided.Copy(dst, src, shape, dstStrides, srcStrides, itemSize)
}

// storedOrder composes the transpositions among stages that keep the rank.
func storedOrder(stages []arrayStage, rank int) []int {
	order := identity(rank)
	for _, stage := range stages {
		if stage.order != nil {
			order = permuted(order, stage.order)
		}
	}
	return order
}

func permuted(axes, order []int) []int {
	result := make([]int, len(order))
	for i, axis := range order {
		result[i] = axes[axis]
	}
	return result
}

func identity(rank int) []int {
	order := make([]int, rank)
	for i := range order {
		order[i] = i
	}
	return order
}

func reversed(rank int) []int {
	order := identity(rank)
	slices.Reverse(order)
	return order
}
