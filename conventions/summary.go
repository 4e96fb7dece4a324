package conventions

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/zarrcore"
)

// Summary is a model as text, for people and for scripts.
type Summary struct {
	Axes []AxisSummary `json:"axes,omitzero"`
	CRS  string        `json:"crs,omitzero"`
	// Transform is in GDAL's order, for rows and columns in their stored direction.
	Transform   []float64 `json:"transform,omitzero"`
	Orientation string    `json:"orientation,omitzero"`
	Unit        string    `json:"unit,omitzero"`
	Calendar    string    `json:"calendar,omitzero"`
	Missing     []string  `json:"missing,omitzero"`
	Scale       float64   `json:"scale_factor,omitzero"`
	Offset      float64   `json:"add_offset,omitzero"`
	Channels    []string  `json:"channels,omitzero"`
	Colour      bool      `json:"colour,omitzero"`
	Companions  []string  `json:"companions,omitzero"`
	Problems    []string  `json:"problems,omitzero"`
}

// AxisSummary has the coordinates of an axis's first and last elements.
type AxisSummary struct {
	Name     string `json:"name,omitzero"`
	Role     string `json:"role"`
	First    string `json:"first,omitzero"`
	Last     string `json:"last,omitzero"`
	Unit     string `json:"unit,omitzero"`
	Calendar string `json:"calendar,omitzero"`
}

// Summarize reads the ends of each coordinate, and all of a map's x and y. What cannot be read is among the problems.
func (m *Model) Summarize(r *zarrcore.Reading) Summary {
	v := m.Values
	s := Summary{Unit: v.Unit, Colour: m.Colour, Orientation: m.Orientation.String()}
	for _, p := range m.Problems {
		s.Problems = append(s.Problems, p.String())
	}
	for _, a := range m.Axes {
		summary, err := m.summarizeAxis(r, a)
		if s.Axes = append(s.Axes, summary); err != nil {
			s.Problems = append(s.Problems, err.Error())
		}
	}
	if m.Place != nil {
		if m.Place.CRS != nil {
			s.CRS = m.Place.CRS.String()
		}
		if t, err := m.Grid(r); err == nil {
			s.Transform = t[:]
		} else if !errors.Is(err, ErrNoGrid) && len(s.Problems) == len(m.Problems) {
			s.Problems = append(s.Problems, err.Error())
		}
	}
	if v.Time != nil {
		s.Calendar = v.Time.Calendar.String()
	}
	for _, item := range v.Missing {
		s.Missing = append(s.Missing, fmt.Sprint(v.Type.FillV3(item)))
	}
	if v.Packed() && finite(v.Scale, v.Offset) {
		s.Scale, s.Offset = v.Scale, v.Offset
	}
	for i, c := range m.Channels {
		s.Channels = append(s.Channels, cmp.Or(c.Name, fmt.Sprint(i)))
	}
	for _, c := range m.Companions {
		if c.Array != nil {
			s.Companions = append(s.Companions, c.Name)
		}
	}
	return s
}

func (m *Model) summarizeAxis(r *zarrcore.Reading, a Axis) (AxisSummary, error) {
	s := AxisSummary{Name: a.Name, Role: a.Role.String(), Unit: a.Unit}
	if t := a.Time(); t != nil {
		s.Unit, s.Calendar = "", t.Calendar.String()
	}
	if a.Length == 0 {
		return s, nil
	}
	first, err := m.Labels(r, a, 0, 1)
	if first == nil {
		return s, err
	}
	last, err := m.Labels(r, a, a.Length-1, 1)
	if err == nil {
		s.First, s.Last = first[0], last[0]
	}
	return s, err
}

// Lines are the facts for people, each with its label. One that is unknown is "".
func (s Summary) Lines() (lines [][2]string) {
	for _, a := range s.Axes {
		lines = append(lines, [2]string{"axis", a.String()})
	}
	var transform, values []string
	for _, number := range s.Transform {
		transform = append(transform, rounded(number))
	}
	if s.Unit != "" {
		values = append(values, "in "+s.Unit)
	}
	if s.Scale != 0 || s.Offset != 0 {
		values = append(values, fmt.Sprintf("stored number * %s + %s", shortest(s.Scale, 64), shortest(s.Offset, 64)))
	}
	if s.Missing != nil {
		values = append(values, "missing if "+strings.Join(s.Missing, " or "))
	}
	channels := strings.Join(s.Channels, ", ")
	if s.Colour {
		channels = strings.TrimSpace(channels + " (colour)")
	}
	lines = append(lines, [][2]string{
		{"CRS", s.CRS}, {"transform", strings.Join(transform, ", ")}, {"orientation", s.Orientation},
		{"values", strings.Join(values, "; ")},
		{"channels", channels}, {"companions", strings.Join(s.Companions, ", ")},
	}...)
	for _, problem := range s.Problems {
		lines = append(lines, [2]string{"unusable", problem})
	}
	return lines
}

// String is such as "lat (y): 90 to -90 degrees_north". It is "" for an axis of which only the name is known.
func (s AxisSummary) String() string {
	var facts []string
	if s.First != s.Last {
		facts = append(facts, cmp.Or(s.First, "missing"), "to", cmp.Or(s.Last, "missing"))
	} else if s.First != "" {
		facts = append(facts, s.First)
	}
	if s.Unit != "" {
		facts = append(facts, s.Unit)
	}
	if s.Calendar != "" {
		facts = append(facts, "in the", s.Calendar, "calendar")
	}
	if facts == nil && s.Role == RoleOther.String() {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", cmp.Or(s.Name, "unnamed"), s.Role, strings.Join(facts, " ")), ": ")
}

// finite reports whether no number is NaN or infinite.
func finite(numbers ...float64) bool {
	return !slices.ContainsFunc(numbers, func(f float64) bool { return math.IsNaN(f) || math.IsInf(f, 0) })
}
