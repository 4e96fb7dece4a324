package tiff

import (
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/ome"
)

// A hyperstack is an array seen as planes (its last two axes) over time, depth and channels.
type hyperstack struct {
	roles string // a letter of TZCYX for each axis
	shape []int64
	axes  []dataset.Spacing
}

// roleChoices lists, by their number, the roles that the leading axes can have. ImageJ's own order comes
// first, so that axes of unknown meaning stay where they are.
var roleChoices = [][]string{
	{""},
	{"Z", "T", "C"},
	{"TZ", "ZC", "TC", "ZT", "CZ", "CT"},
	{"TZC", "TCZ", "ZTC", "CZT", "ZCT", "CTZ"},
}

func newHyperstack(v dataset.Variable) hyperstack {
	axes := ome.Axes(v)
	leading := axes[:len(axes)-2]
	choices := roleChoices[len(leading)]
	for i, axis := range leading {
		role := map[string]byte{ome.Time: 'T', ome.Space: 'Z', ome.Channels: 'C'}[axis.Kind]
		agreeing := slices.DeleteFunc(slices.Clone(choices), func(roles string) bool { return roles[i] != role })
		if len(agreeing) > 0 {
			choices = agreeing
		}
	}
	return hyperstack{roles: choices[0] + "YX", shape: v.Array.Shape, axes: axes}
}

// length is that of the axis in a role, or 1 if there is none.
func (h hyperstack) length(role rune) int64 {
	if i := strings.IndexRune(h.roles, role); i >= 0 {
		return h.shape[i]
	}
	return 1
}

func (h hyperstack) planes() int64 { return h.length('C') * h.length('Z') * h.length('T') }

// spacing is that of the axis in a role; it has no step unless the step suits the role.
func (h hyperstack) spacing(role rune) dataset.Spacing {
	i := strings.IndexRune(h.roles, role)
	switch {
	case i < 0, role == 'T' && h.axes[i].Kind != ome.Time:
		return dataset.Spacing{}
	case role == 'T':
		return h.axes[i]
	}
	return ome.Spatial(h.axes[i])
}

// order lists the axes in the order of the given roles.
func (h hyperstack) order(roles string) []int {
	var order []int
	for _, role := range roles {
		if i := strings.IndexRune(h.roles, role); i >= 0 {
			order = append(order, i)
		}
	}
	return order
}
