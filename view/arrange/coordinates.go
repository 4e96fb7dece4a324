package arrange

import (
	"errors"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
)

// Lengths picks the axes that are measured in a unit of length, for formats that have no other kind of step.
func Lengths(a conventions.Axis) bool { return conventions.IsLength(a.Unit) }

// AnyUnit picks all axes that may have a step. It leaves out a time whose coordinate is in many chunks, as it is
// where a series grew by appending, since opening the file would fetch them all.
func AnyUnit(a conventions.Axis) bool {
	const mostChunks = 64
	if a.Role == conventions.RoleTime {
		return a.Length <= mostChunks*a.Coordinate.Array.ChunkShape[0]
	}
	return a.Role != conventions.RoleChannel
}

// WithCoordinates is a model in which the chosen axes with coordinate arrays have an origin and a step, if those are evenly
// spaced. The other axes with such arrays have neither. A coordinate of text names the channels.
func WithCoordinates(c dataset.Context, m *conventions.Model, chosen func(conventions.Axis) bool) (*conventions.Model, error) {
	result := *m
	result.Axes, result.Dropped = slices.Clone(m.Axes), slices.Clone(m.Dropped)
	for _, axes := range [][]conventions.Axis{result.Axes, result.Dropped} {
		for i, a := range axes {
			if a.Coordinate == nil {
				continue
			}
			axes[i].Origin, axes[i].Step, axes[i].HasOrigin = 0, 0, false
			if a.Role == conventions.RoleChannel {
				if err := nameChannels(c, &result, a); err != nil {
					return nil, err
				}
			}
			if !chosen(a) {
				continue
			}
			origin, step, err := a.Regular(c.Reading)
			switch {
			case errors.Is(err, conventions.ErrNoGrid):
				c.Log.Warn("an axis is given no step", zap.String("axis", a.Name), zap.Error(err))
			case err != nil:
				return nil, err
			case a.Time() != nil: // these formats have no dates
				axes[i].Step = step
				axes[i].Unit, _, _ = strings.Cut(a.Unit, " since ")
			default:
				axes[i].Origin, axes[i].Step, axes[i].HasOrigin = origin, step, true
			}
		}
	}
	return &result, nil
}

func nameChannels(c dataset.Context, m *conventions.Model, axis conventions.Axis) error {
	const mostChannels = 4096
	if m.Channels != nil || axis.Length > mostChannels || axis.Coordinate.Model.Values.Numeric() {
		return nil
	}
	names, err := Labels(c.Reading, m, axis)
	for _, name := range names {
		m.Channels = append(m.Channels, conventions.Channel{Name: name})
	}
	return err
}
