// Package join shows several trees as one, with their arrays stacked along a new axis or
// concatenated along an existing one, and padded where they are ragged.
package join

import (
	"context"
	"path"
	"slices"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// Part is one source of a join.
type Part struct {
	// Name is shown in errors and in the mount, so it must hold no secret.
	Name string
	Tree tree.Tree
}

// Options say how parts are joined.
type Options struct {
	Dimension string
	// Stack makes Dimension a new first axis; otherwise the parts are concatenated along it.
	Stack bool
	// PadValues pad in place of the missing-data marker or the fill value.
	PadValues PadValues
}

type joined struct {
	Options
	parts   []Part
	memo    *cache.Memo
	budget  *allowance.Budget
	sources func() *tree.Node
}

// joinedNode is a node, with what tells whether it must be built again.
type joinedNode struct {
	// node is nil if no part has one.
	node *tree.Node
	// inputs is the fingerprint of the metadata that node was built from.
	inputs uint64
	// compared is nil unless the node also depends on the parts' values.
	compared *comparison
}

func (n joinedNode) bytes(parts int) int {
	const bytesPerPart = 384
	if n.node == nil || n.node.Array == nil {
		return 0
	}
	return parts * bytesPerPart
}

// New joins one or more parts, in order. It reads nothing until asked.
func New(parts []Part, o Options) tree.Tree {
	trees := make([]tree.Tree, len(parts))
	for i, part := range parts {
		trees[i] = part.Tree
	}
	return tree.Combine(trees, func(current []tree.Tree) tree.Tree {
		parts := slices.Clone(parts)
		for i := range parts {
			parts[i].Tree = current[i]
		}
		memo := cache.NewMemo(memoBytes + memoBytesPerPart*int64(len(parts)))
		return &joined{Options: o, parts: parts, memo: memo, budget: tree.Budget(current[0]), sources: newSourcesNode(parts, o.Dimension)}
	})
}

// Node implements tree.Tree.
func (j *joined) Node(ctx context.Context, at string) (*tree.Node, error) {
	var valid validity
	n, err := j.node(ctx, at, &valid)
	if n == nil && err == nil {
		n, err = j.sourcesAt(ctx, at, &valid)
	}
	switch {
	case err != nil:
		return nil, err
	case n == nil:
		return nil, &tree.AbsentError{Expires: valid.expires}
	}
	dated := *n
	dated.Checked, dated.Expires = valid.checked, valid.expires
	return &dated, nil
}

// node is nil if no part has the path.
func (j *joined) node(ctx context.Context, at string, valid *validity) (*tree.Node, error) {
	result, err := remember(ctx, j, at, valid, func(ctx context.Context, previous joinedNode, valid *validity) (joinedNode, error) {
		next, err := j.renew(ctx, at, previous, valid)
		valid.include(validity{expires: next.compared.expires()})
		return next, err
	})
	return result.node, err
}

func (j *joined) renew(ctx context.Context, at string, previous joinedNode, valid *validity) (joinedNode, error) {
	if possible, err := j.mayExist(ctx, at, valid); err != nil || !possible {
		return joinedNode{}, err
	}
	nodes, err := j.partNodes(ctx, at, valid)
	if err != nil || first(nodes) < 0 {
		return joinedNode{}, err
	}
	isArray := slices.ContainsFunc(nodes, func(n *tree.Node) bool { return n != nil && n.Kind == tree.Array })
	inputs := fingerprintOf(nodes)
	// Only where a part lacks the array can its siblings make a dimension longer.
	var siblings dimensionTable
	if isArray && slices.Contains(nodes, nil) {
		if siblings, err = j.dimensionsOf(ctx, tree.Parent(at), valid); err != nil {
			return joinedNode{}, err
		}
		inputs = fingerprint(inputs, siblings.fingerprint(nodes[first(nodes)]))
	}
	var meant meanings
	if isArray {
		meant, err = j.readMeanings(ctx, at, nodes, valid)
	} else {
		meant, err = j.readFinest(ctx, at, nodes, valid)
	}
	if err != nil {
		return joinedNode{}, err
	}
	inputs = fingerprint(inputs, meant.inputs)
	if previous.node != nil && previous.inputs == inputs && previous.compared.holds(ctx) {
		return previous, nil
	}
	next := joinedNode{inputs: inputs}
	if isArray {
		next.node, next.compared, err = j.arrayNode(ctx, at, nodes, meant, siblings)
	} else {
		next.node = j.groupNode(nodes, meant)
	}
	if err != nil {
		return joinedNode{}, err
	}
	next.node.Fingerprint = fingerprint(inputs, next.compared.outcome())
	if previous.node != nil && previous.node.Fingerprint == next.node.Fingerprint {
		next.node = previous.node
	}
	return next, nil
}

// mayExist spares asking every part for the names that a mount makes up, such as "data.nc".
func (j *joined) mayExist(ctx context.Context, at string, valid *validity) (bool, error) {
	if at == "" {
		return true, nil
	}
	if _, err := j.parts[0].Tree.Node(ctx, at); !isAbsent(err, valid) {
		return true, nil
	}
	siblings, err := j.listing(ctx, tree.Parent(at), valid)
	_, listed := slices.BinarySearch(siblings.names, path.Base(at))
	return listed || siblings.unlisted != nil, err
}
