package icechunk

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/store/icechunk/internal/flat"
)

// hierarchy is a snapshot file, with an index of its nodes.
type hierarchy struct {
	root  flat.Table
	nodes []node // sorted here, since writers have differed on the order
}

// node is a group or an array.
type node struct {
	path  string // without the leading slash
	table flat.Table
	array *array // nil for a group
}

type array struct {
	id      nodeID
	rank    int
	extents extents
	// err says why the array's chunks cannot be found. The other arrays can still be read.
	err error
}

func (r *repository) hierarchy(ctx context.Context, id objectID) (*hierarchy, error) {
	return loadFile(ctx, r, r.Cache.snapshots, snapshotFile, id, parseHierarchy)
}

func checkID(root flat.Table, want objectID) {
	if id := objectIDAt(root, ownID); id != want {
		flat.Fail("it calls itself %s", id)
	}
}

func parseHierarchy(buffer *flat.Buffer, id objectID, charge func(bytes int64)) *hierarchy {
	// A node and an extent each take more than this in a sound file, where no two share their bytes.
	const leastStoredBytes, bytesPerNode = 16, 160
	h := &hierarchy{root: buffer.Root()}
	checkID(h.root, id)
	unspent := buffer.Size()
	spend := func(stored, held int64) {
		if unspent -= stored; unspent < 0 {
			flat.Fail("it lists more than it has room for")
		}
		charge(held)
	}
	tables := h.root.Tables(snapshotNodes)
	spend(leastStoredBytes*int64(tables.Len), bytesPerNode*int64(tables.Len))
	h.nodes = make([]node, tables.Len)
	for i := range h.nodes {
		n := &h.nodes[i]
		n.table = tables.Table(i)
		path := string(n.table.Bytes(nodePath, maxNameBytes))
		spend(int64(len(path)), int64(len(path)))
		var absolute bool
		if n.path, absolute = strings.CutPrefix(path, "/"); !absolute || n.path != "" && (n.path == "." || !fs.ValidPath(n.path)) {
			flat.Fail("%q is not a node's path", path)
		}
		if n.table.Uint(nodeKind, 1) == kindArray {
			n.array = &array{}
			n.array.err = catch(func() {
				data := n.table.Table(nodeData)
				refs := data.Tables(arrayManifests)
				n.array.id, n.array.rank = nodeIDAt(n.table, nodeOwnID), rankOf(data)
				spend(leastStoredBytes*int64(refs.Len), bytesPerExtent(n.array.rank)*int64(refs.Len))
				n.array.extents = readExtents(refs, n.array.rank)
			})
		} else if n.table.Uint(nodeKind, 1) != kindGroup {
			flat.Fail("%q is neither an array nor a group", path)
		}
	}
	slices.SortFunc(h.nodes, func(a, b node) int { return strings.Compare(a.path, b.path) })
	for i := 1; i < len(h.nodes); i++ {
		if h.nodes[i].path == h.nodes[i-1].path {
			flat.Fail("it has two nodes at /%s", h.nodes[i].path)
		}
	}
	return h
}

// rankOf is all that is taken from the snapshot's copy of the shape. The rest comes from zarr.json.
func rankOf(data flat.Table) int {
	const bytesPerAxisV1 = 16
	rank := data.Vector(arrayShapeV1, bytesPerAxisV1).Len
	if data.Has(arrayShapeV2) {
		rank = max(rank, data.Tables(arrayShapeV2).Len)
	}
	if rank > maxRank {
		flat.Fail("%d axes pass the limit of %d", rank, maxRank)
	}
	return rank
}

// search returns the index of the first node whose path is not less than this one.
func (h *hierarchy) search(path string) (index int, found bool) {
	return slices.BinarySearchFunc(h.nodes, path, func(n node, path string) int { return strings.Compare(n.path, path) })
}

// node returns the node at a path, or nil.
func (h *hierarchy) node(path string) *node {
	if i, found := h.search(path); found {
		return &h.nodes[i]
	}
	return nil
}

// arrayAround returns the array that a path is, or lies within, and the rest of the path. Only the
// nodes can tell, since an array may itself be called "c" or "0".
func (h *hierarchy) arrayAround(path string) (a *array, rest string) {
	for end := 0; end <= len(path); end++ {
		if end > 0 && end < len(path) && path[end] != '/' {
			continue
		}
		if n := h.node(path[:end]); n != nil && n.array != nil {
			return n.array, strings.TrimPrefix(path[end:], "/")
		}
	}
	return nil, ""
}

// children calls found with each name directly below a path, until that returns false. A name need
// not be a node, since Icechunk lets a node be made without its parents.
func (h *hierarchy) children(prefix string, found func(name string) bool) {
	for i, _ := h.search(prefix); i < len(h.nodes) && strings.HasPrefix(h.nodes[i].path, prefix); {
		name, _, deeper := strings.Cut(h.nodes[i].path[len(prefix):], "/")
		if name != "" && (!deeper || h.node(prefix+name) == nil) && !found(name) {
			return
		}
		if i++; deeper {
			i, _ = h.search(prefix + name + string('/'+1))
		}
	}
}
