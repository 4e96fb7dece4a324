package tiff

import (
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
)

// A hyperstack is an array seen as planes over time, depth and channels.
type hyperstack struct {
	*conventions.Model
	// roles has a letter of TZCYX for each axis, or S for the samples of a colour pixel.
	roles string
}

// roleChoices lists, by their number, the roles that the axes other than a plane's can have. ImageJ's own order comes
// first, so that axes of unknown meaning stay where they are.
var roleChoices = [][]string{
	{""},
	{"Z", "T", "C"},
	{"TZ", "ZC", "TC", "ZT", "CZ", "CT"},
	{"TZC", "TCZ", "ZTC", "CZT", "ZCT", "CTZ"},
}

var roleLetters = map[conventions.Role]byte{conventions.RoleTime: 'T', conventions.RoleZ: 'Z', conventions.RoleChannel: 'C'}

// newHyperstack gives each axis its place. Without samples, the channels of a colour image are planes like any others.
func newHyperstack(m *conventions.Model, samples bool) hyperstack {
	roles := make([]byte, len(m.Axes))
	row, column := arrange.Plane(m)
	roles[row], roles[column] = 'Y', 'X'
	colour := -1
	if samples {
		colour = arrange.Colour(m)
	}
	leading := arrange.Rest(m, row, column, colour)
	choices := slices.Clone(roleChoices[len(leading)])
	if colour >= 0 {
		roles[colour] = 'S'
		choices = slices.DeleteFunc(choices, func(choice string) bool { return strings.Contains(choice, "C") })
	}
	for i, axis := range leading {
		letter := roleLetters[m.Axes[axis].Role]
		if agreeing := slices.DeleteFunc(slices.Clone(choices), func(choice string) bool { return choice[i] != letter }); len(agreeing) > 0 {
			choices = agreeing
		}
	}
	for i, axis := range leading {
		roles[axis] = choices[0][i]
	}
	return hyperstack{m, string(roles)}
}

// length is that of the axis in a role, or 1 if there is none.
func (h hyperstack) length(role rune) int64 {
	if i := strings.IndexRune(h.roles, role); i >= 0 {
		return h.Axes[i].Length
	}
	return 1
}

func (h hyperstack) planes() int64 { return h.length('C') * h.length('Z') * h.length('T') }

// axis is the one in a role, or the depth or time that a selection has fixed. It has no step unless that suits the role.
func (h hyperstack) axis(role rune) conventions.Axis {
	var a conventions.Axis
	if i := strings.IndexRune(h.roles, role); i >= 0 {
		a = h.Axes[i]
	} else if i := slices.IndexFunc(h.Dropped, func(a conventions.Axis) bool { return rune(roleLetters[a.Role]) == role }); i >= 0 {
		a = h.Dropped[i]
	}
	if a.Role == conventions.RoleChannel || (a.Role == conventions.RoleTime) != (role == 'T') {
		return conventions.Axis{}
	}
	return a
}

// channels are those of the planes; they are nil if the channel axis is not theirs.
func (h hyperstack) channels() []conventions.Channel {
	i := h.Index(conventions.RoleChannel)
	if i != strings.IndexRune(h.roles, 'C') {
		return nil
	}
	channels := h.Channels
	if h.Colour { // in a type that is not shown as samples
		channels = make([]conventions.Channel, h.Axes[i].Length)
		copy(channels, h.Channels)
		for i, colour := range conventions.Primaries {
			channels[i].Colour, channels[i].HasColour = colour, true
		}
	}
	return channels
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

// pageRoles are those of the axes that number the planes, in their stored order.
func (h hyperstack) pageRoles() string {
	return strings.NewReplacer("Y", "", "X", "", "S", "").Replace(h.roles)
}
