package join

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/cftime"
	"github.com/zarrfs/zarrfs/conventions/crs"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// meanings is what the nodes around an array say about it in each part.
type meanings struct {
	// models has nil for a part that lacks the array.
	models []*conventions.Model
	// bounded has each part's coordinate, or nil, if the array holds the bounds of a time coordinate.
	bounded []*tree.Node
	// inputs is the fingerprint of what was read.
	inputs uint64
}

func (j *joined) readMeanings(ctx context.Context, at string, nodes []*tree.Node, valid *validity) (meanings, error) {
	m := meanings{models: make([]*conventions.Model, len(nodes))}
	inputs, each := make([]uint64, len(nodes)), make([]validity, len(nodes))
	err := j.eachPart(ctx, partsInFlight, func(ctx context.Context, i int) (err error) {
		if nodes[i] == nil || nodes[i].Array == nil {
			return nil
		}
		reader := conventions.NewReader(j.parts[i].Tree, func(input conventions.Input) {
			inputs[i] = fingerprint(inputs[i], input.Fingerprint)
			each[i].include(validity{expires: input.Expires})
		})
		reader.InFlight = max(1, partsInFlight/len(j.parts))
		m.models[i], err = reader.ReadStated(ctx, conventions.Member{Node: nodes[i], Path: at})
		return err
	})
	if err != nil {
		return m, err
	}
	for _, own := range each {
		valid.include(own)
	}
	m.bounded, err = j.findBounded(ctx, at, first(nodes), nodes[first(nodes)].Array, valid)
	m.inputs = fingerprint(fingerprint(inputs...), fingerprintOf(m.bounded))
	return m, err
}

// findBounded finds the time coordinate whose bounds an array holds. CF lets them go without units of their own.
func (j *joined) findBounded(ctx context.Context, at string, part int, a *zarrcore.Array, valid *validity) ([]*tree.Node, error) {
	if at == "" || a == nil || len(a.Shape) == 0 || a.Shape[len(a.Shape)-1] != 2 {
		return nil, nil
	}
	if units := a.Attributes.Text("units"); units != "" && !cftime.CountsTime(units) {
		return nil, nil
	}
	group, name := tree.Parent(at), path.Base(at)
	siblings, err := j.listing(ctx, group, valid)
	if err != nil {
		return nil, err
	}
	likely := slices.Concat(a.Dimensions[:len(a.Shape)-1], []string{strings.TrimSuffix(strings.TrimSuffix(name, "_bnds"), "_bounds"), j.Dimension})
	for _, candidate := range slices.Concat(likely, siblings.names) {
		if candidate == "" || candidate == name || candidate != path.Base(candidate) || candidate == ".." {
			continue
		}
		// Only a sibling that one part names as such is asked of all.
		n, err := j.parts[part].Tree.Node(ctx, path.Join(group, candidate))
		if err != nil && !isAbsent(err, valid) {
			return nil, err
		}
		if n == nil || n.Array == nil || !slices.ContainsFunc([]string{"bounds", "climatology"}, func(attribute string) bool {
			return path.Base(n.Array.Attributes.Text(attribute)) == name
		}) {
			continue
		}
		return j.partNodes(ctx, path.Join(group, candidate), valid)
	}
	return nil, nil
}

// checkMeanings fails unless each array continues the first. They are laid along an axis, or stacked if that is -1.
func (j *joined) checkMeanings(arrays []*zarrcore.Array, models []*conventions.Model, along int) error {
	model, offset := slices.IndexFunc(arrays, present), int64(0)
	for i, a := range arrays {
		if a == nil {
			continue
		}
		found := models[model].Difference(models[i], along, offset)
		if found == nil && !j.joinsChannels(models[model]) {
			found = models[model].ChannelDifference(models[i])
		}
		if found != nil {
			return j.differ(model, i, found)
		}
		if along >= 0 {
			offset += a.Shape[along]
		}
	}
	return nil
}

func present(a *zarrcore.Array) bool { return a != nil }

// keepPlace states the place on a joined array where the attributes that the parts share no longer do.
func keepPlace(d *meta.Description, models []*conventions.Model, joining string) {
	models = slices.DeleteFunc(slices.Clone(models), func(m *conventions.Model) bool { return m == nil || m.Place == nil })
	if len(models) == 0 {
		return
	}
	model := models[0]
	moved := slices.ContainsFunc(models[1:], func(m *conventions.Model) bool {
		x, _ := m.Find(conventions.RoleX)
		y, _ := m.Find(conventions.RoleY)
		return m.Place.Spelling != model.Place.Spelling || x.Name == joining || y.Name == joining
	})
	if !moved {
		return
	}
	d.Attributes = d.Attributes.Without(conventions.ExtentAttributes...)
	for name, value := range model.PlaceAttributes().All() {
		d.Attributes = d.Attributes.With(name, value)
	}
}

// gridMappingDifference compares two arrays as grid mappings, if they are.
func gridMappingDifference(a, b jsondoc.Object) *conventions.Difference {
	if !crs.IsGridMapping(a) && !crs.IsGridMapping(b) {
		return nil
	}
	x, _ := crs.FromGridMapping(a, 1) // one that is unusable counts as none
	y, _ := crs.FromGridMapping(b, 1)
	if x.Equal(y) {
		return nil
	}
	return &conventions.Difference{What: "CRS", A: x.String(), B: y.String()}
}
