package table

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// column is an array whose values are spread over the rows, or the positions of an axis that has no such array.
type column struct {
	name string
	// along has the table's axis for each of the column's own, in rising order. It is -1 for a dropped axis.
	along []int
	shape []int64

	array *zarrcore.Array
	// characters is the length of a last axis that spells a string, or 0.
	characters int64
	packed     bool
	mask       *zarrcore.Array
	spell      speller
	position   func(dst []byte, i int64) []byte // in place of the array

	// held is all cells of a short column, which would otherwise be made again for every block of rows.
	held *cells
	// categoryBytes is what the names of its categories take.
	categoryBytes int64
}

// Plan says what a table holds. It comes from metadata alone.
type Plan struct {
	axes    []conventions.Axis
	shape   []int64
	sources []source
}

// source is where a column comes from: an array, or else an axis of the model.
type source struct {
	dataset.Variable
	axis  conventions.Axis
	along []int
}

// NewPlan chooses the rows and columns for a group. If variables are named, the table has just those.
func NewPlan(g *dataset.Group, named []string) (*Plan, error) {
	variables := chooseVariables(g, named)
	if len(variables) == 0 {
		return nil, sample.Refusal(errors.New("the group has no arrays of its own"))
	}
	if err := checkReadable(g, variables, named == nil); err != nil {
		return nil, sample.Refusal(err)
	}
	// A selection does not change which variables set the rows.
	rank := func(v dataset.Variable) int { return len(rowAxes(v)) + len(v.Model.Dropped) }
	leader := slices.MaxFunc(variables, func(a, b dataset.Variable) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(len(rowAxes(a)), len(rowAxes(b))))
	})
	p := &Plan{axes: rowAxes(leader)}
	for _, a := range p.axes {
		p.shape = append(p.shape, a.Length)
	}
	var shown []dataset.Variable
	for _, v := range variables {
		_, spreads := p.place(v)
		switch essential := named != nil || rank(v) == rank(leader); {
		case spreads && hasText(v.Array.Type):
			shown = append(shown, v)
		case essential && spreads:
			return nil, sample.Unfit(v.Array, fmt.Sprintf("a table has no text for that type; name other variables than %q", v.Name))
		case essential:
			return nil, sample.Refusal(fmt.Errorf("%q lies along (%s) and %q along (%s), so they share no rows; name the variables of one kind, as in table@%[1]s.csv",
				leader.Name, labels(leader), v.Name, labels(v)))
		}
	}
	p.addCoordinates(leader, shown)
	for _, v := range shown {
		p.add(v)
	}
	return p, nil
}

// checkReadable fails if a table would lack a variable, or pass indices off as a coordinate. It has no place to say so.
func checkReadable(g *dataset.Group, variables []dataset.Variable, whole bool) error {
	for _, v := range variables {
		if err := v.WithCompanions().CheckCoordinates(); err != nil {
			return err
		}
	}
	for _, s := range g.Skipped {
		if whole && s.Unreadable {
			return fmt.Errorf("%s cannot be read: %s; name the other variables, as in table@%s.csv", s.Name, s.Reason, variables[0].Name)
		}
	}
	return nil
}

func labels(v dataset.Variable) string {
	var all []string
	for _, a := range v.Model.Axes {
		all = append(all, fmt.Sprintf("%s: %d", a.Label(), a.Length))
	}
	return strings.Join(all, ", ")
}

// chooseVariables leaves out the arrays that only describe others: coordinates, bounds and grid mappings.
func chooseVariables(g *dataset.Group, named []string) (chosen []dataset.Variable) {
	if named != nil {
		return slices.DeleteFunc(slices.Clone(g.Variables), func(v dataset.Variable) bool { return !slices.Contains(named, v.Name) })
	}
	describes := map[string]bool{}
	for _, v := range g.Variables {
		for _, attribute := range []string{"coordinates", "bounds", "climatology", "grid_mapping"} {
			for _, target := range conventions.References(v.Array.Attributes, attribute) {
				describes[path.Base(target)] = describes[path.Base(target)] || path.Base(target) != v.Name
			}
		}
		for _, a := range slices.Concat(v.Model.Axes, v.Model.Dropped) {
			describes[a.Name] = describes[a.Name] || a.Coordinate != nil
		}
	}
	if chosen = slices.DeleteFunc(slices.Clone(g.Variables), func(v dataset.Variable) bool { return describes[v.Name] }); len(chosen) == 0 {
		return g.Variables
	}
	return chosen
}

// rowAxes are a variable's axes, but for a last one along which NetCDF spells strings character by character.
func rowAxes(v dataset.Variable) []conventions.Axis {
	axes, t := v.Model.Axes, v.Array.Type
	if last := len(axes) - 1; t.Kind == dtype.FixedBytes && t.Size == 1 && last >= 0 && last+len(v.Model.Dropped) >= 1 &&
		axes[last].Coordinate == nil && axes[last].Length > 0 && axes[last].Stored.Axis == last+len(v.Model.Dropped) {
		return axes[:last]
	}
	return axes
}

// place finds the table's axis for each of a variable's. It fails if the table lacks one.
func (p *Plan) place(v dataset.Variable) (along []int, ok bool) {
	for _, a := range rowAxes(v) {
		axis := 0
		for axis < len(p.axes) && (p.axes[axis].Label() != a.Label() || p.axes[axis].Length != a.Length || slices.Contains(along, axis)) {
			axis++
		}
		if axis == len(p.axes) {
			return nil, false
		}
		along = append(along, axis)
	}
	return along, true
}

// add makes a column of an array that lies along the table's axes, unless it is one already.
func (p *Plan) add(v dataset.Variable) {
	isColumn := func(s source) bool { return s.Name == v.Name && s.Array != nil }
	if along, ok := p.place(v); ok && hasText(v.Array.Type) && !slices.ContainsFunc(p.sources, isColumn) {
		p.sources = append(p.sources, source{Variable: v, along: along})
	}
}

// addCoordinates adds a column for each axis, in the stored order, and then the auxiliary coordinates.
func (p *Plan) addCoordinates(leader dataset.Variable, shown []dataset.Variable) {
	axes := slices.Concat(p.axes, leader.Model.Dropped)
	order := make([]int, len(axes))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(axes[i].Stored.Axis, axes[j].Stored.Axis) })
	for _, i := range order {
		a, along := axes[i], i
		if i >= len(p.axes) {
			along = -1
		}
		s := source{Variable: dataset.Variable{Name: a.Label(), Model: leader.Model}, axis: a, along: []int{along}}
		if c := a.Coordinate; c != nil && hasText(c.Array.Type) {
			s.Variable = dataset.NewVariable(a.Label(), c.Array, c.Model)
		}
		if s.Array != nil || along >= 0 || positionsHaveValues(s) {
			p.sources = append(p.sources, s)
		}
	}
	for _, v := range shown {
		for _, c := range v.Model.Companions {
			// The array of a dimension's name may be no coordinate, as the characters of stations' names are not.
			if c.Array != nil && (c.Auxiliary || slices.ContainsFunc(axes, func(a conventions.Axis) bool { return a.Name == c.Name })) {
				p.add(dataset.NewVariable(c.Name, c.Array, c.Model))
			}
		}
	}
}

func positionsHaveValues(s source) bool {
	if s.axis.Role == conventions.RoleChannel {
		return int64(len(s.Model.Channels)) == s.axis.Length
	}
	return s.axis.Step != 0
}

// columns prepares each source for reading in the order of the rows.
func (p *Plan) columns(c dataset.Context) (columns []*column, err error) {
	taken := map[string]bool{}
	for _, s := range p.sources {
		col := &column{name: s.Name, along: slices.Sorted(slices.Values(s.along))}
		for n := 1; taken[col.name]; n++ {
			col.name = s.Name + "_" + strconv.Itoa(n)
		}
		taken[col.name] = true
		for _, axis := range col.along {
			if col.shape = append(col.shape, 1); axis >= 0 {
				col.shape[len(col.shape)-1] = p.shape[axis]
			}
		}
		if s.Array == nil {
			col.position = positionSpeller(s)
		} else if err := col.attach(c, s); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
		columns = append(columns, col)
	}
	return columns, nil
}

func (col *column) attach(c dataset.Context, s source) (err error) {
	order := make([]int, len(s.Array.Shape))
	for i := range order {
		if order[i] = i; i < len(col.along) {
			order[i] = slices.Index(s.along, col.along[i])
		} else {
			col.characters = s.Array.Shape[i]
		}
	}
	col.array = s.Array.Transpose(order)
	if mask := s.Model.Companion(conventions.MaskName); mask != nil {
		col.mask = mask.Array
	}
	if categories := s.Model.Companion(conventions.CategoriesName); categories != nil {
		err = col.spellCategories(c, &s.Model.Values, categories)
	} else {
		col.packed = s.Model.Values.Packed()
		col.spell, err = valueSpeller(c.Reading, col.array, &s.Model.Values)
	}
	return err
}
