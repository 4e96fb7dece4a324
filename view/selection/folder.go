package selection

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/cftime"
	"github.com/zarrfs/zarrfs/view/arrange"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/zarrcore"
)

var periods = map[string]cftime.Precision{"year": cftime.Year, "month": cftime.Month, "day": cftime.Day}

// Folder is a subject that is split into parts, each with a name. It holds no list of them, and is safe for concurrent use.
type Folder struct {
	whole  Subject
	splits []split
}

// split is an axis along which a folder has a part for each index, or for each period.
type split struct {
	*scale
	byPeriod bool
	period   cftime.Precision
}

// Split applies a selection, which may be empty, and splits the result along the bare dimensions and the period that it
// names. Without those it is split into image planes.
func Split(r *zarrcore.Reading, text string, s Subject) (f *Folder, err error) {
	var terms, selecting []term
	dimensions := dimensionsOf(s.Group)
	if s.Positional && text != "" && positions.MatchString(text) {
		s, err = applyPositions(parsePositions(text), s)
	} else if text != "" {
		terms, err = parseNamed(text, dimensions)
	}
	var along []string
	for _, t := range terms {
		if _, isPeriod := periods[t.name]; t.mark == 0 && (isPeriod || slices.Contains(dimensions, t.name)) {
			along = append(along, t.name)
		} else {
			selecting = append(selecting, t)
		}
	}
	if err == nil {
		s, err = applyNamed(r, selecting, s)
	}
	if err != nil {
		return nil, err
	}
	if along == nil {
		if along, err = aroundPlanes(s); err != nil {
			return nil, err
		}
	}
	f = &Folder{whole: s}
	for _, name := range along {
		if err := f.addSplit(r, name, !slices.Contains(dimensions, name) && text != ""); err != nil {
			return nil, err
		}
	}
	f.whole.Group, err = mapVariables(s.Group, func(v dataset.Variable) (dataset.Variable, error) {
		v.Array = v.Array.Shared()
		return v, nil
	})
	return f, err
}

// aroundPlanes names the axes other than those of an image plane, in the variable that has the most.
func aroundPlanes(s Subject) (names []string, err error) {
	var m *conventions.Model
	for _, v := range allVariables(s.Group) {
		if m == nil || len(v.Model.Axes) > len(m.Axes) {
			m = v.Model
		}
	}
	if m == nil || len(m.Axes) < 2 {
		return nil, fmt.Errorf("there are no image planes; name a dimension to split along, as in each@NAME; the names are %q", dimensionsOf(s.Group))
	}
	row, column := arrange.Plane(m)
	for _, axis := range arrange.Rest(m, row, column, arrange.Colour(m)) {
		names = append(names, m.Axes[axis].Label())
	}
	return names, nil
}

func (f *Folder) addSplit(r *zarrcore.Reading, name string, mayBePeriod bool) error {
	var s split
	s.period, s.byPeriod = periods[name]
	s.byPeriod = s.byPeriod && mayBePeriod
	all := scalesOf(&dataset.Group{Variables: allVariables(f.whole.Group)}, nil)
	for _, c := range all {
		// Of a forecast's two times, the one that has the role counts.
		isTime := c.Time() != nil && (s.scale == nil || c.Role == conventions.RoleTime && s.Role != conventions.RoleTime)
		if s.byPeriod && isTime || !s.byPeriod && s.scale == nil && c.Label() == name {
			s.scale = c
		}
	}
	switch {
	case s.scale == nil && s.byPeriod:
		return fmt.Errorf("a file for each %s needs an axis of dates, and none of %q is one", name, dimensionsOf(f.whole.Group))
	case s.scale == nil:
		return fmt.Errorf("the selection leaves no axis %q to split along; select a range of it", name)
	case slices.ContainsFunc(f.splits, func(other split) bool { return other.Label() == s.Label() }):
		return fmt.Errorf("%q is split twice", s.Label())
	}
	for _, c := range all {
		otherDates := s.byPeriod && c.Coordinate != nil && keyOf(c.Axis) != keyOf(s.Axis)
		if c.Label() == s.Label() && (c.Length != s.Length || otherDates) {
			return fmt.Errorf("the variables differ along %q; name those that agree", s.Label())
		}
	}
	f.splits = append(f.splits, s)
	if s.byPeriod && s.Length > 0 {
		defer func() {
			if s.line != nil {
				s.line.reading, s.line.block = nil, nil
			}
		}()
		return s.open(r)
	}
	return nil
}

// prefix is what comes before the index or the date in a name.
func (s split) prefix() string {
	if s.byPeriod {
		return "_"
	}
	label := strings.NewReplacer("/", "_", "\x00", "_").Replace(s.Label())
	if last := label[len(label)-1]; '0' <= last && last <= '9' {
		label += "_"
	}
	return "_" + label
}

// digits is the width of every index, so that names sort in order.
func (s split) digits() int { return len(strconv.FormatInt(max(0, s.Stored.Of-1), 10)) }

// dates is the axis's line for one request.
func (s split) dates(r *zarrcore.Reading) *scale {
	own, l := *s.scale, *s.line
	l.reading, own.line = r, &l
	return &own
}

// mostPeriods bounds the list of periods that a listing holds.
const mostPeriods = 1 << 20

// periodStarts lists, in order, the first second of each period that has a position.
func (s split) periodStarts(r *zarrcore.Reading) ([]int64, error) {
	starts := map[int64]struct{}{}
	var start, next cftime.Instant
	err := s.dates(r).line.scan(func(_ int64, block []point) error {
		for _, p := range block {
			if !p.missing() && (p.whole < start.Seconds || p.whole >= next.Seconds) {
				start, next = s.Time().Calendar.Period(instantOf(p), s.period)
				starts[start.Seconds] = struct{}{}
			}
		}
		if len(starts) > mostPeriods {
			return fmt.Errorf("there are more than %d periods to list; select a range of %s", mostPeriods, s.Label())
		}
		return nil
	})
	return slices.Sorted(maps.Keys(starts)), err
}

func (s split) spellPeriod(start int64) string {
	return string(s.Time().Calendar.Date(cftime.Instant{Seconds: start}).Append(nil, s.period))
}

// List passes the name of each part to emit, in order, until that returns false. A name is "" or starts with "_".
func (f *Folder) List(r *zarrcore.Reading, emit func(name string) bool) (err error) {
	var starts []int64
	for _, s := range f.splits {
		if s.Length == 0 {
			return nil
		} else if s.byPeriod {
			if starts, err = s.periodStarts(r); err != nil {
				return err
			}
		}
	}
	var walk func(name []byte, splits []split) bool
	walk = func(name []byte, splits []split) bool {
		if len(splits) == 0 {
			return emit(string(name))
		}
		s, more := splits[0], true
		name = append(name, s.prefix()...)
		for i := 0; s.byPeriod && more && i < len(starts); i++ {
			more = walk(append(name, s.spellPeriod(starts[i])...), splits[1:])
		}
		for i, digits := int64(0), s.digits(); !s.byPeriod && more && i < s.Length; i++ {
			if first, _ := s.Find(s.Stored.At(i)); first == i { // A position that is selected twice has one file.
				more = walk(fmt.Appendf(name, "%0*d", digits, s.Stored.At(i)), splits[1:])
			}
		}
		return more
	}
	walk(nil, f.splits)
	return nil
}

// Part is one file of a folder.
type Part struct {
	Subject
	// Ordinal rises by 1 from a part to the next, unless a gap in time lies between them.
	Ordinal int64
}

// Part finds the part that List names so. If there is none, the error is fs.ErrNotExist.
func (f *Folder) Part(r *zarrcore.Reading, name string) (Part, error) {
	cuts, ordinal := map[string]cut{}, int64(0)
	for _, s := range f.splits {
		rest, ok := strings.CutPrefix(name, s.prefix())
		text, _, _ := strings.Cut(rest, "_")
		if name = rest[len(text):]; !ok || s.Length == 0 {
			return Part{}, fs.ErrNotExist
		}
		c, index, err := s.find(r, text)
		if err != nil {
			return Part{}, err
		}
		cuts[s.Label()], ordinal = c, ordinal*s.Length+index
	}
	if name != "" {
		return Part{}, fs.ErrNotExist
	}
	return f.part(cuts, ordinal)
}

// Sample is a part like all the others, for finding out whether a format can hold them. It reads nothing.
func (f *Folder) Sample() (Part, error) {
	cuts := map[string]cut{}
	for _, s := range f.splits {
		if s.Length == 0 {
			return Part{}, errors.New("there is nothing along " + s.Label())
		}
		c := one(0)
		c.drop = !s.byPeriod
		cuts[s.Label()] = c
	}
	return f.part(cuts, 0)
}

func (f *Folder) part(cuts map[string]cut, ordinal int64) (p Part, err error) {
	p = Part{f.whole, ordinal}
	for _, s := range f.splits {
		p.Fingerprint = cuts[s.Label()].mixedInto(p.Fingerprint)
	}
	p.Group, err = mapVariables(f.whole.Group, func(v dataset.Variable) (dataset.Variable, error) {
		own := map[int]cut{}
		for axis, a := range v.Model.Axes {
			if c, ok := cuts[a.Label()]; ok {
				own[axis] = c
			}
		}
		return cutVariable(v, own)
	})
	return p, err
}

// find reads the index or the date in a name. The number counts parts along the axis.
func (s split) find(r *zarrcore.Reading, text string) (c cut, number int64, err error) {
	if !s.byPeriod {
		stored, err := strconv.ParseUint(text, 10, 63)
		index, ok := s.Find(int64(stored))
		if err != nil || !ok || len(text) != s.digits() {
			return c, 0, fs.ErrNotExist
		}
		return one(index), index, nil
	}
	dates := s.dates(r)
	first, last, err := dates.period(text)
	if err != nil || s.spellPeriod(first.whole) != text {
		return c, 0, fs.ErrNotExist
	}
	if c, err = dates.line.within(first, last); err == nil && len(c.Runs) == 0 {
		err = fs.ErrNotExist
	}
	const day = 24 * 60 * 60
	d := s.Time().Calendar.Date(instantOf(first))
	return c, [...]int64{cftime.Year: d.Year, cftime.Month: d.Year*12 + int64(d.Month), cftime.Day: first.whole / day}[s.period], err
}
