package meta

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

// complete derives what both versions derive alike. The pipeline is whatever the codecs were made from.
func (a *Array) complete(pipeline any, rectilinear bool) error {
	edges := a.Grid.MaxEdges(a.Shape)
	a.ChunkShape = edges
	for sharding := a.Codecs.Sharding(); sharding != nil; sharding = sharding.Inner.Sharding() {
		a.ShardShape, a.ChunkShape = edges, sharding.SubShape
	}
	if err := a.checkLimits(edges); err != nil {
		return err
	}
	var chunking any = edges
	if rectilinear || slices.ContainsFunc(a.Grid, func(axis grid.Axis) bool { return !axis.Uniform() }) {
		chunking = "rectilinear"
	}
	digest := sha256.New()
	digest.Write(jsondoc.Marshal([]any{a.Type.V2(), chunking, a.Keys.Key([]int64{0, 0}), len(a.Shape), sorted(pipeline)}))
	digest.Write(a.Fill)
	a.Encoding = fmt.Sprintf("%x", digest.Sum(nil))
	return nil
}

// sorted orders the members of all objects, since each writer has an order of its own.
func sorted(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = sorted(item)
		}
		return list
	case jsondoc.Object:
		object := make(jsondoc.Object, len(v))
		for i, m := range v {
			object[i] = jsondoc.Member{Name: m.Name, Value: sorted(m.Value)}
		}
		slices.SortFunc(object, func(a, b jsondoc.Member) int { return cmp.Compare(a.Name, b.Name) })
		return object
	}
	return v
}
