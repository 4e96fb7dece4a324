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
		arrays[i] = a.Converted(d, rebasing(values[i], &d, own.Tick/tick, offset.Int64()))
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

// rebasing computes time*factor + offset. What is missing stays so, and so becomes a time that passes 64 bits.
func rebasing(from conventions.Values, to *meta.Description, factor, offset int64) dtype.Converter {
	size, toFloat, missing := from.Type.Size, to.Type.Kind == dtype.Float, int64(notATime)
	if to.HasMarker {
		missing = int64(binary.LittleEndian.Uint64(to.Marker))
	}
	return func(dst, src []byte) {
		for ; len(src) > 0; dst, src = dst[8:], src[size:] {
			item := src[:size]
			if toFloat {
				binary.LittleEndian.PutUint64(dst, math.Float64bits(math.FMA(from.Float(item), float64(factor), float64(offset))))
				continue
			}
			ticks := from.Integer(item)
			product := ticks * factor
			sum := product + offset
			wrapped := from.Type.Kind == dtype.Uint && ticks < 0 || product/factor != ticks || (sum < product) != (offset < 0)
			if wrapped || ticks == notATime || from.IsMissing(item) {
				sum = missing
			}
			binary.LittleEndian.PutUint64(dst, uint64(sum))
		}
	}
}
