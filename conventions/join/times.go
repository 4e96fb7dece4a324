package join

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/conventions/cftime"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

const notATime = math.MinInt64

// clock is how the numbers of an array count time. That of durations has only a tick.
type clock struct {
	cftime.Encoding
	kind clockKind
}

type clockKind int

const (
	notTime clockKind = iota
	cfDates
	cfDurations
	numpyDates
	numpyDurations
)

func clockOf(values conventions.Values) clock {
	switch t := values.Type; {
	case t.Kind == dtype.Datetime || t.Kind == dtype.Timedelta:
		if e, ok := cftime.NumPy(t.Unit, t.Scale); ok && e.Tick > 0 {
			return clock{e, map[dtype.Kind]clockKind{dtype.Datetime: numpyDates, dtype.Timedelta: numpyDurations}[t.Kind]}
		}
	case t.Kind == dtype.Bool || !values.Numeric() || values.Packed():
	case values.Time != nil:
		return clock{*values.Time, cfDates}
	default:
		// xarray writes durations in units that it spells out. "s" or "h" may be any quantity's.
		if tick, ok := cftime.UnitLength(values.Unit); ok && len(values.Unit) > len("min") {
			return clock{cftime.Encoding{Tick: tick}, cfDurations}
		}
	}
	return clock{}
}

// rebase replaces arrays of times that count from other epochs, or in other units or types, by arrays that count
// exactly as far from the first part's epoch, in the finest unit. Bounds follow their coordinate.
func (j *joined) rebase(arrays []*zarrcore.Array, bounded []*tree.Node) error {
	var clocks []clock // the coordinate's come first, so that both get one epoch and one unit
	var reference *meta.Description
	note := func(d *meta.Description) conventions.Values {
		values := conventions.Describe(d).Values
		if clocks = append(clocks, clockOf(values)); reference == nil {
			reference = d
		}
		return values
	}
	for _, n := range bounded {
		if n != nil && n.Array != nil {
			note(&n.Array.Description)
		}
	}
	coordinates, values := len(clocks), make([]conventions.Values, len(arrays))
	var types []dtype.Type
	for i, a := range arrays {
		if a != nil {
			values[i], types = note(withInheritedUnits(a.Description, bounded, i)), append(types, a.Type)
		}
	}
	base := clocks[0]
	sameType := !slices.ContainsFunc(types, func(t dtype.Type) bool { return !t.Equal(types[0]) })
	uniform := func(clocks []clock) bool { return len(slices.Compact(slices.Clone(clocks))) <= 1 }
	// Whatever cannot be rebased is left for the comparison of the parts to name.
	if base.kind == notTime || sameType && uniform(clocks[:coordinates]) && uniform(clocks[coordinates:]) ||
		slices.ContainsFunc(clocks, func(c clock) bool { return c.kind != base.kind || c.Calendar != base.Calendar }) {
		return nil
	}
	var lengths []*big.Int
	for _, c := range clocks {
		lengths = append(lengths, big.NewInt(c.Tick), c.Epoch.Since(base.Epoch))
	}
	unit, tick := cftime.CoarsestUnit(lengths...)
	target, err := rebasedType(base.kind, types, tick)
	if err != nil {
		return err
	}
	marked := slices.ContainsFunc(values, func(v conventions.Values) bool { return len(v.Missing) > 0 })
	for i, a := range arrays {
		if a == nil {
			continue
		}
		own := clockOf(values[i])
		offset := own.Epoch.Since(base.Epoch)
		if offset.Quo(offset, big.NewInt(tick)); !offset.IsInt64() {
			return fmt.Errorf("the times of %s lie too far from the first part's epoch to be counted in %s", j.parts[i].Name, unit)
		}
		d := rebasedDescription(a.Description, target, marked)
		if base.kind == cfDates || base.kind == cfDurations {
			d.Attributes = d.Attributes.With("units", strings.TrimSpace(unit+" "+cftime.Since(reference.Attributes.Text("units"))))
			if calendar := reference.Attributes.Value("calendar"); calendar != nil {
				d.Attributes = d.Attributes.With("calendar", calendar)
			}
		}
		r := rebasing{from: values[i], to: &d, factor: own.Tick / tick, offset: offset.Int64(), part: j.parts[i].Name, unit: unit}
		arrays[i] = a.ConvertedOrFailing(d, r.convert)
	}
	return nil
}

// withInheritedUnits gives bounds the units and calendar of their coordinate in one part, unless they have their own.
func withInheritedUnits(d meta.Description, bounded []*tree.Node, part int) *meta.Description {
	if bounded == nil || bounded[part] == nil || bounded[part].Array == nil || d.Type.Kind == dtype.Datetime {
		return &d
	}
	for _, name := range []string{"units", "calendar"} {
		if inherited := bounded[part].Array.Attributes.Value(name); inherited != nil && d.Attributes.Value(name) == nil {
			d.Attributes = d.Attributes.With(name, inherited)
		}
	}
	return &d
}

// rebasedType is wide enough for any part's times in a finer unit.
func rebasedType(kind clockKind, types []dtype.Type, tick int64) (dtype.Type, error) {
	isFloat := func(t dtype.Type) bool { return t.Kind == dtype.Float }
	switch {
	case kind == numpyDates || kind == numpyDurations:
		t := types[0]
		t.Unit, t.Scale = cftime.NumPyUnit(tick), 1
		return t, nil
	case !slices.ContainsFunc(types, isFloat):
		return dtype.Named("int64"), nil
	case tick == 1 && slices.ContainsFunc(types, func(t dtype.Type) bool { return !isFloat(t) }):
		return dtype.Type{}, errors.New("the parts differ in data type, and a float64 cannot hold their whole nanoseconds")
	}
	return dtype.Named("float64"), nil
}

// rebasedDescription has a marker that no rebased time can equal, and none of the attributes that hold stored numbers.
func rebasedDescription(d meta.Description, t dtype.Type, marked bool) meta.Description {
	d.Type, d.Fill, d.HasMarker, d.Marker = t, t.Zero(), marked, nil
	if marked {
		d.Marker = missingItem(t)
	}
	d.Attributes = d.Attributes.Without("missing_value", "_Unsigned", "valid_min", "valid_max", "valid_range", "actual_range")
	return d
}

// rebasing computes time*factor + offset for the times of one part.
type rebasing struct {
	from           conventions.Values
	to             *meta.Description
	factor, offset int64
	part, unit     string
}

// convert keeps what is missing so, and fails for a time that the new type cannot hold.
func (r rebasing) convert(dst, src []byte) error {
	rebase := r.integer
	if r.to.Type.Kind == dtype.Float {
		rebase = r.float
	}
	for size := r.from.Type.Size; len(src) > 0; dst, src = dst[8:], src[size:] {
		bits, ok := rebase(src[:size])
		if !ok {
			return fmt.Errorf("the time %v of %s does not fit %s when it is counted in %s from the first part's epoch; give the parts the same units",
				r.from.Number(src[:size]), r.part, r.to.Type, r.unit)
		}
		binary.LittleEndian.PutUint64(dst, bits)
	}
	return nil
}

func (r rebasing) integer(item []byte) (bits uint64, ok bool) {
	missing := int64(notATime)
	if r.to.HasMarker {
		missing = int64(binary.LittleEndian.Uint64(r.to.Marker))
	}
	if r.isMissing(item) {
		return uint64(missing), true
	}
	ticks := r.from.Integer(item)
	product := ticks * r.factor
	sum := product + r.offset
	if r.from.Type.Kind == dtype.Uint && ticks < 0 || product/r.factor != ticks || (sum < product) != (r.offset < 0) {
		var accuracy big.Accuracy
		if sum, accuracy = r.exact(item).Int64(); accuracy != big.Exact {
			return 0, false
		}
	}
	return uint64(sum), sum != missing && sum != notATime
}

// float rounds only where a float64 still tells one unit from the next.
func (r rebasing) float(item []byte) (bits uint64, ok bool) {
	if r.isMissing(item) {
		return math.Float64bits(math.NaN()), true
	}
	time, factor, offset := r.from.Number(item), float64(r.factor), float64(r.offset)
	sum := math.FMA(time, factor, offset)
	if math.IsInf(time, 0) || max(math.Abs(time), math.Abs(offset), math.Abs(sum), factor) < 1<<53 {
		return math.Float64bits(sum), true
	}
	sum, accuracy := r.exact(item).Float64()
	return math.Float64bits(sum), accuracy == big.Exact || math.Abs(sum) < 1<<53
}

// isMissing also knows the NaT that xarray writes into durations.
func (r rebasing) isMissing(item []byte) bool {
	return r.from.IsMissing(item) || r.from.Type.Kind == dtype.Int && r.from.Integer(item) == notATime
}

func (r rebasing) exact(item []byte) *big.Float {
	const precision = 256
	time := new(big.Float).SetPrec(precision)
	switch r.from.Type.Kind {
	case dtype.Float:
		time.SetFloat64(r.from.Number(item))
	case dtype.Uint:
		time.SetUint64(uint64(r.from.Integer(item)))
	default:
		time.SetInt64(r.from.Integer(item))
	}
	time.Mul(time, new(big.Float).SetInt64(r.factor))
	return time.Add(time, new(big.Float).SetInt64(r.offset))
}
