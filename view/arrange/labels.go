package arrange

import (
	"fmt"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// maxLabelBytes keeps the names of the most bands within tens of megabytes.
const maxLabelBytes = 100

// Shortened cuts a label to the length that a file's header holds. The result does not keep the label alive.
func Shortened(label string) string {
	return strings.Clone(strings.ToValidUTF8(label[:min(len(label), maxLabelBytes)], ""))
}

// Labels spells a whole axis in shortened labels, or gives nil if it has none. However long the stored ones are, they
// are read within the memory for rendering.
func Labels(r *zarrcore.Reading, m *conventions.Model, a conventions.Axis) (all []string, err error) {
	const perRun = 4096
	err = layout.EachRun(r, a.Length, perRun, func(run *layout.Run) error {
		labels, err := labelsOfRun(run, m, a)
		for _, label := range labels {
			all = append(all, Shortened(label))
		}
		return err
	})
	return all, err
}

func labelsOfRun(run *layout.Run, m *conventions.Model, a conventions.Axis) ([]string, error) {
	count := run.To - run.From
	switch c := a.Coordinate; {
	case c == nil:
	case c.Array.Type.Variable():
		labels, err := run.Strings(c.Array, zarrcore.Whole(c.Array.Shape), run.From, run.To)
		if err != nil {
			return nil, fmt.Errorf("the coordinate %s: %w", a.Name, err)
		}
		return labels, nil
	default:
		if err := run.Reserve(count * int64(c.Array.Type.Size)); err != nil {
			return nil, err
		}
	}
	return m.Labels(run.Reading, a, run.From, count)
}
