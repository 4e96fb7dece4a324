package main

import (
	"context"
	"errors"
	"iter"
	"os"
	"path"
	"slices"
	"sync"

	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// concurrentRequests is how many nodes are asked for at once, to hide a bucket's latency.
const concurrentRequests = 64

// visit is one node of a hierarchy.
type visit struct {
	path string
	node *tree.Node // nil if it could not be loaded
	err  error      // why the node cannot be loaded, read or listed
}

// walk yields every node, each group before its children and those in the order of their names.
func walk(ctx context.Context, hierarchy tree.Tree) iter.Seq[visit] {
	return func(yield func(visit) bool) { walkPaths(ctx, hierarchy, []string{""}, yield) }
}

func walkPaths(ctx context.Context, hierarchy tree.Tree, paths []string, yield func(visit) bool) bool {
	for batch := range slices.Chunk(paths, concurrentRequests) {
		for _, v := range loadNodes(ctx, hierarchy, batch) {
			var children []string
			switch {
			case errors.Is(v.err, os.ErrNotExist):
				continue // removed since it was listed
			case v.err != nil:
			case v.node.Kind == tree.Array:
				v.err = v.node.Err
			default:
				children, v.err = childPaths(ctx, hierarchy, v.path)
			}
			if !yield(v) || !walkPaths(ctx, hierarchy, children, yield) {
				return false
			}
		}
	}
	return true
}

func loadNodes(ctx context.Context, hierarchy tree.Tree, paths []string) []visit {
	visits := make([]visit, len(paths))
	var loads sync.WaitGroup
	for i, nodePath := range paths {
		loads.Go(func() {
			node, err := hierarchy.Node(ctx, nodePath)
			visits[i] = visit{path: nodePath, node: node, err: err}
		})
	}
	loads.Wait()
	return visits
}

func childPaths(ctx context.Context, hierarchy tree.Tree, parent string) ([]string, error) {
	var paths []string
	for name, err := range hierarchy.Children(ctx, parent) {
		if err != nil {
			return nil, err
		}
		paths = append(paths, path.Join(parent, name))
	}
	slices.Sort(paths)
	return paths, nil
}
