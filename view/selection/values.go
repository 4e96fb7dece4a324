package selection

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// scale is an axis with what gives its positions values.
type scale struct {
	conventions.Axis
	model     *conventions.Model
	longitude bool
	// auxiliary is set where the coordinate is not the dimension's own, and so is under no rule to be sorted.
	auxiliary bool
	line      *line // once it has been opened
}

func (s *scale) hasLabels() bool {
	if s.Coordinate != nil {
		return !s.Coordinate.Model.Values.Numeric()
	}
	return s.Role == conventions.RoleChannel && s.model.Channels != nil
}

func (s *scale) hasValues() bool {
	if s.Coordinate != nil {
		return s.Coordinate.Model.Companion(conventions.CategoriesName) == nil
	}
	return s.hasLabels() || s.Step != 0 && s.Role != conventions.RoleChannel
}

// identifies tells numbers that only name stations or profiles, among which none is near to another.
func (s *scale) identifies() bool { return s.Coordinate != nil && s.Coordinate.IsIdentifier() }

func (s *scale) open(r *zarrcore.Reading) (err error) {
	if s.line == nil {
		s.line, err = openLine(r, s.Axis, s.auxiliary)
	}
	return err
}

var errNoMatch = errors.New("it matches nothing")

// find resolves the text after a "~". A wrong one gets an error that says what the axis holds.
func (s *scale) find(r *zarrcore.Reading, name, text string) (c cut, err error) {
	switch {
	case !s.hasValues():
		return c, fmt.Errorf("%s has no coordinates; select by index, as in %[1]s=0 or %[1]s=0..%d", Escape(name), s.Length)
	case s.Length == 0:
		return c, fmt.Errorf("%s is empty", name)
	case s.hasLabels():
		c, err = s.findLabels(r, text)
	default:
		if err = s.open(r); err == nil {
			c, err = s.findPoints(text)
		}
	}
	if err == nil && len(c.Runs) == 0 {
		err = errNoMatch
	}
	if _, failed := errors.AsType[ReadError](err); err != nil && !failed {
		err = fmt.Errorf("%w; %s", err, s.describe(r, name))
	}
	return c, err
}

// describe gives the range of an axis's values, and a selection that works.
func (s *scale) describe(r *zarrcore.Reading, name string) string {
	if s.hasLabels() {
		return s.describeLabels(r, name)
	}
	if s.open(r) != nil || s.line.low.compare(s.line.high) > 0 {
		return name + " has no values that can be read"
	}
	low, high, unit := s.spell(s.line.low), s.spell(s.line.high), s.Unit
	if t := s.Time(); t != nil {
		unit = fmt.Sprintf("in the %s calendar", t.Calendar)
	}
	if t, ok := s.timedelta(); ok && t.Scale == 1 {
		unit = t.Unit
	}
	text := strings.TrimSpace(fmt.Sprintf("%s runs from %s to %s %s", name, low, high, unit))
	switch {
	case s.line.direction == 0:
		text += ", unsorted, so a single value must be exact"
	case s.identifies():
		text += ", which are identifiers, so a single value must be exact"
	case s.hasTinyTicks():
		return fmt.Sprintf("%s, so give a unit, as in %s~6h", text, Escape(name))
	}
	return fmt.Sprintf("%s, as in %s~%s or %[2]s~%[3]s..%s", text, Escape(name), low, high)
}

func (s *scale) spell(p point) string {
	switch c := s.Coordinate; {
	case s.Time() != nil:
		return s.Time().Calendar.Date(instantOf(p)).String()
	case c == nil || !countsExactly(&c.Model.Values):
		if s.isFloat32() {
			return strconv.FormatFloat(p.part, 'f', -1, 32)
		}
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(p.part, 'g', 14, 64), 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	case c.Model.Values.Type.Name == "uint64":
		return strconv.FormatUint(uint64(p.whole-math.MinInt64), 10)
	}
	return strconv.FormatInt(p.whole, 10)
}

func (s *scale) isFloat32() bool {
	return s.Coordinate != nil && s.Coordinate.Model.Values.Type.Name == "float32" && !s.Coordinate.Model.Values.Packed()
}

// splitRange takes FROM..TO..STEP apart. The ends are nil for a single value.
func splitRange(text string) (ends []string, step int64, err error) {
	fields := strings.Split(text, "..")
	switch {
	case len(fields) == 1:
		return nil, 1, nil
	case len(fields) == 2:
		step = 1
	case len(fields) == 3:
		step, _ = strconv.ParseInt(fields[2], 10, 64)
	}
	if step <= 0 {
		return nil, 0, fmt.Errorf("%q is neither FROM..TO nor FROM..TO..STEP with a positive number of positions", text)
	}
	return []string{unescape(fields[0]), unescape(fields[1])}, step, nil
}

func (s *scale) findPoints(text string) (c cut, err error) {
	if s.Time() == nil {
		text = strings.ReplaceAll(text, ":", "..")
	}
	ends, step, err := splitRange(text)
	switch {
	case err != nil:
		return c, err
	case ends == nil && s.Time() != nil:
		return s.findDate(unescape(text))
	case ends == nil:
		return s.findNumber(unescape(text))
	}
	// Each end stands for an interval: a date for its period, and a number for its rounding error.
	var lows, highs []point
	for _, end := range ends {
		if end != "" {
			low, high, err := s.interval(end)
			if err != nil {
				return c, err
			}
			lows, highs = append(lows, low), append(highs, high)
		}
	}
	if ends[0] == "" {
		lows = append(lows, lowest)
	}
	if ends[1] == "" {
		highs = append(highs, highest)
	}
	if s.longitude && ends[0] != "" && ends[1] != "" {
		c, err = s.acrossSeam(ends)
	} else {
		c, err = s.line.within(slices.MinFunc(lows, point.compare), slices.MaxFunc(highs, point.compare))
	}
	return c.every(step), err
}

func (s *scale) interval(text string) (low, high point, err error) {
	if s.Time() != nil {
		return s.period(text)
	}
	text = s.inOwnUnit(text)
	f, err := parseNumber(text)
	low, high = s.around(f)
	if c := s.Coordinate; c != nil && countsExactly(&c.Model.Values) {
		// Identifiers may have more digits than a float.
		if n, err := strconv.ParseUint(text, 10, 64); err == nil && c.Model.Values.Type.Name == "uint64" {
			low.whole, high.whole = int64(n)+math.MinInt64, int64(n)+math.MinInt64
		} else if n, err := strconv.ParseInt(text, 10, 64); err == nil && c.Model.Values.Type.Name != "uint64" {
			low.whole, high.whole = n, n
		}
	}
	return low, high, err
}

func parseNumber(text string) (float64, error) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	return f, nil
}

// around gives the stored values that people would write as a number: 0.3 is also 0.1+0.2, and the float32 nearest to it.
func (s *scale) around(f float64) (low, high point) {
	c := s.Coordinate
	if c == nil || !countsExactly(&c.Model.Values) {
		slack := s.slack()
		if low, high = (point{part: f - slack}), (point{part: f + slack}); s.isFloat32() {
			low.part, high.part = min(f, float64(float32(f))), max(f, float64(float32(f)))
		}
		return low, high
	}
	whole, offset := math.Floor(f), 0.0
	if c.Model.Values.Type.Name == "uint64" {
		offset = math.MinInt64
	}
	switch low = (point{part: f - whole}); {
	case whole+offset >= math.MaxInt64:
		low.whole, low.part = math.MaxInt64, 0.5
	case whole+offset < math.MinInt64 || offset != 0 && whole < 0:
		low.whole, low.part = math.MinInt64, -0.5
	case offset != 0:
		low.whole = int64(uint64(whole)) + math.MinInt64
	default:
		low.whole = int64(whole)
	}
	return low, low
}

// slack is the rounding error that computed coordinates may have.
func (s *scale) slack() float64 {
	size := max(math.Abs(s.line.low.part), math.Abs(s.line.high.part))
	if c := s.Coordinate; c != nil && c.Model.Values.Packed() { // The scale was often a float32.
		return min(size*0x1p-22, math.Abs(c.Model.Values.Scale)/4)
	}
	if math.IsInf(size, 0) {
		return 0
	}
	return min(size*1e-12, max(s.line.step, size*1e-12)/1000+size*0x1p-52)
}

func (s *scale) findNumber(text string) (cut, error) {
	low, high, err := s.interval(text)
	switch {
	case err != nil:
		return cut{}, err
	case s.longitude:
		return s.nearestLongitude(text)
	case s.identifies() || s.hasTinyTicks() && !duration.MatchString(text):
		return s.findExactly(low, high)
	}
	return s.findNearest(low, high)
}

// findNearest finds the value nearest to a narrow interval. On an unsorted axis, such as one of stations' numbers, a
// neighbour would be something else altogether, so only what lies within the interval counts.
func (s *scale) findNearest(low, high point) (cut, error) {
	width := high.minus(low)
	position, err := s.line.nearest(point{low.whole, low.part + width/2}, width)
	if err == nil && position >= 0 {
		low, err = s.line.at(position)
		high = low
	}
	if err != nil {
		return cut{}, err
	}
	return s.findExactly(low, high)
}

// findExactly finds all positions within a narrow interval, and drops the axis if there is just one.
func (s *scale) findExactly(low, high point) (cut, error) {
	c, err := s.line.within(low, high)
	c.drop = c.Length() == 1
	return c, err
}
