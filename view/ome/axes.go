package ome

import (
	"cmp"
	"strings"

	"github.com/zarrfs/zarrfs/view/dataset"
)

// The kinds of axis.
const (
	Space    = "space"
	Time     = "time"
	Channels = "channel"
)

// Axes returns one Spacing for each axis of a variable, completed from its dimension names.
func Axes(v dataset.Variable) []dataset.Spacing {
	axes := make([]dataset.Spacing, len(v.Array.Shape))
	if len(v.Spacing) == len(axes) {
		copy(axes, v.Spacing)
	}
	for i := range axes {
		axis := &axes[i]
		axis.Name = cmp.Or(v.Array.Dimensions[i], axis.Name)
		axis.Kind = cmp.Or(axis.Kind, kindOf(axis.Name))
	}
	return axes
}

// Names returns the name of each axis.
func Names(axes []dataset.Spacing) []string {
	names := make([]string, len(axes))
	for i, axis := range axes {
		names[i] = axis.Name
	}
	return names
}

// Spatial returns an axis that a format will take for a direction in space, without its step if that is
// known to be something else.
func Spatial(axis dataset.Spacing) dataset.Spacing {
	if axis.Kind == Time || axis.Kind == Channels {
		axis.Step, axis.Unit = 0, ""
	}
	return axis
}

func kindOf(name string) string {
	switch strings.ToLower(name) {
	case "x", "y", "z":
		return Space
	case "t", "time":
		return Time
	case "c", "ch", "channel", "channels":
		return Channels
	}
	return ""
}
