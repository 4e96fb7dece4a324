package join

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// readFinest reads what the finest level of an image's group means in each part. It has no models for any other group.
func (j *joined) readFinest(ctx context.Context, at string, groups []*tree.Node, valid *validity) (meanings, error) {
	level := path.Clean(conventions.FinestLevel(groups[first(groups)].Attributes))
	if level == "." || !fs.ValidPath(level) {
		return meanings{}, nil
	}
	nodes, err := j.partNodes(ctx, path.Join(at, level), valid)
	if err != nil || first(nodes) < 0 {
		return meanings{}, err
	}
	meant, err := j.readMeanings(ctx, path.Join(at, level), nodes, valid)
	meant.inputs = fingerprint(meant.inputs, fingerprintOf(nodes))
	return meant, err
}

func (j *joined) groupNode(nodes []*tree.Node, finest meanings) *tree.Node {
	group := &tree.Node{Kind: tree.Folder}
	var sets []attributeSet
	var groups []jsondoc.Object
	var models []*conventions.Model
	for i, n := range nodes {
		if n == nil || n.Kind != tree.Group {
			continue
		}
		group.Kind, sets = tree.Group, append(sets, attributeSet{n.Attributes, n.AttributeTypes})
		if finest.models != nil {
			groups, models = append(groups, n.Attributes), append(models, finest.models[i])
		}
	}
	// Images differ in their names and display ranges, which must not cost them their axes and channels.
	if i := slices.IndexFunc(models, func(m *conventions.Model) bool { return m != nil }); i >= 0 {
		for name, value := range conventions.JoinedImage(groups, models, j.joinsChannels(models[i])).All() {
			for k := range sets {
				sets[k].values = sets[k].values.With(name, value)
			}
		}
	}
	group.Attributes, group.AttributeTypes = commonAttributes(sets)
	return group
}

// joinsChannels reports whether the joined axis is that of the channels.
func (j *joined) joinsChannels(m *conventions.Model) bool {
	axis, has := m.Find(conventions.RoleChannel)
	if j.Stack {
		return !has && conventions.NamedRole(j.Dimension) == conventions.RoleChannel
	}
	return has && axis.Name == j.Dimension
}
