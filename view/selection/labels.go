package selection

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// plainLabel is a label without what people cannot see: the spaces that pad it, and how its accents are encoded.
func plainLabel(label string) string { return norm.NFC.String(strings.TrimSpace(label)) }

// eachLabel visits the first so many labels of the axis in order.
func (s *scale) eachLabel(r *zarrcore.Reading, count int64, visit func(position int64, label string)) error {
	err := layout.EachRun(r, count, blockLength, func(run *layout.Run) (err error) {
		var labels []string
		if c := s.Coordinate; c != nil && c.Array.Type.Variable() {
			labels, err = run.Strings(c.Array, zarrcore.Whole(c.Array.Shape), run.From, run.To)
		} else {
			if c != nil {
				err = run.Reserve((run.To - run.From) * int64(c.Array.Type.Size))
			}
			if err == nil {
				labels, err = s.model.Labels(run.Reading, s.Axis, run.From, run.To-run.From)
			}
		}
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
