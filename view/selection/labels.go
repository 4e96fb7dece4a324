package selection

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// plainLabel is a label without what people cannot see: the spaces that pad it, and how its accents are encoded.
func plainLabel(label string) string { return norm.NFC.String(strings.TrimSpace(label)) }

// isCharacters tells a list of strings as NetCDF-3 stores it, with a second axis along the characters.
func isCharacters(c *conventions.Companion) bool {
	return len(c.Array.Shape) == 2 && c.Array.Shape[1] > 0 && c.Array.Type.Kind == dtype.FixedBytes && c.Array.Type.Size == 1
}

func (s *scale) readLabels(run *layout.Run) (labels []string, err error) {
	c, count := s.Coordinate, run.To-run.From
	switch {
	case c == nil:
	case c.Array.Type.Variable():
		return run.Strings(c.Array, zarrcore.Whole(c.Array.Shape), run.From, run.To)
	case isCharacters(c):
		width := min(c.Array.Shape[1], dtype.MaxItemBytes)
		if err := run.Reserve(count * width); err != nil {
			return nil, err
		}
		text := make([]byte, count*width)
		if err := run.Read(c.Array, zarrcore.Box{Start: []int64{run.From, 0}, Count: []int64{count, width}}, text); err != nil {
			return nil, err
		}
		for label := range slices.Chunk(text, int(width)) {
			labels = append(labels, strings.TrimRight(string(label), "\x00"))
		}
		return labels, nil
	default:
		if err := run.Reserve(count * int64(c.Array.Type.Size)); err != nil {
			return nil, err
		}
	}
	return s.model.Labels(run.Reading, s.Axis, run.From, count)
}

// eachLabel visits the first so many labels of the axis in order.
func (s *scale) eachLabel(r *zarrcore.Reading, count int64, visit func(position int64, label string)) error {
	err := layout.EachRun(r, count, blockLength, func(run *layout.Run) error {
		labels, err := s.readLabels(run)
		for i, label := range labels {
			visit(run.From+int64(i), plainLabel(label))
		}
		return err
	})
	if err != nil {
		return ReadError{err}
	}
	return nil
}

// findLabels finds the positions that have a label, or else those from one label to another.
func (s *scale) findLabels(r *zarrcore.Reading, text string) (c cut, err error) {
	ends, step, _ := splitRange(text)
	for i, end := range ends {
		ends[i] = plainLabel(end)
	}
	wanted, first, last, met := plainLabel(unescape(text)), s.Length, int64(-1), [2]bool{}
	var tooMany error
	err = s.eachLabel(r, s.Length, func(position int64, label string) {
		if label == wanted && tooMany == nil {
			tooMany = c.add(conventions.Run{Start: position, Count: 1, Step: 1})
		}
		for i, end := range ends {
			if end != "" && label == end || end == "" && position == int64(i)*(s.Length-1) {
				first, last, met[i] = min(first, position), position, true
			}
		}
	})
	switch {
	case err != nil:
		return c, err
	case len(c.Runs) > 0 || !met[0] || !met[1]:
		c.drop = c.Length() == 1
		return c, tooMany
	}
	err = c.add(conventions.Run{Start: first, Count: last - first + 1, Step: 1})
	return c.every(step), err
}

func (s *scale) describeLabels(r *zarrcore.Reading, name string) string {
	const mostShown, longest = 12, 64
	var labels []string
	err := s.eachLabel(r, min(s.Length, mostShown), func(_ int64, label string) {
		labels = append(labels, strings.ToValidUTF8(label[:min(len(label), longest)], ""))
	})
	if err != nil || len(labels) == 0 {
		return name + " has no labels that can be read"
	}
	more := ""
	if s.Length > mostShown {
		more = fmt.Sprintf(" and %d more", s.Length-mostShown)
	}
	return fmt.Sprintf("%s has the labels %q%s, as in %s~%s", name, labels, more, Escape(name), Escape(labels[0]))
}
