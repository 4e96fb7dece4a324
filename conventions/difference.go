package conventions

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/conventions/crs"
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// Difference is a property, and its value in each of two arrays.
type Difference struct{ What, A, B string }

// differ gives nil if two values are spelt the same.
func differ(what string, a, b any) *Difference {
	if x, y := fmt.Sprint(a), fmt.Sprint(b); x != y {
		return &Difference{what, cmp.Or(x, "none"), cmp.Or(y, "none")}
	}
	return nil
}

// ValueAttributes are those that Values is read from.
var ValueAttributes = []string{
	"units", "calendar", "scale_factor", "add_offset", "missing_value", "_Unsigned", "valid_min", "valid_max", "valid_range",
}

var flagAttributes = []string{"flag_values", "flag_masks", "flag_meanings"}

// Difference finds a way in which the same stored number means something else in another array of the same type.
func (v Values) Difference(other Values) *Difference {
	var calendar *Difference
	unit := differ("units", strconv.Quote(v.Unit), strconv.Quote(other.Unit))
	if a, b := v.Time, other.Time; a != nil && b != nil {
		if calendar = differ("calendar", a.Calendar, b.Calendar); *a == *b {
			unit = nil
		}
	}
	var missing, flags *Difference
	if !v.marksAllOf(other) || !other.marksAllOf(v) {
		missing = &Difference{"missing-data marker (_FillValue, missing_value)", v.marks(), other.marks()}
	}
	if !jsondoc.Equal(v.Flags, other.Flags) {
		flags = &Difference{"flags", string(jsondoc.Marshal(v.Flags)), string(jsondoc.Marshal(other.Flags))}
	}
	return cmp.Or(calendar, unit, differ("scale_factor", v.Scale, other.Scale), differ("add_offset", v.Offset, other.Offset),
		differ("_Unsigned", v.Type, other.Type), missing, flags,
		differ("valid range", [2]float64{v.ValidMin, v.ValidMax}, [2]float64{other.ValidMin, other.ValidMax}))
}

// marksAllOf takes all NaNs for one, since any of them masks the others.
func (v Values) marksAllOf(other Values) bool {
	isNaN := func(item []byte) bool { return v.Type.Kind == dtype.Float && math.IsNaN(v.Number(item)) }
	return !slices.ContainsFunc(other.Missing, func(theirs []byte) bool {
		return !slices.ContainsFunc(v.Missing, func(ours []byte) bool { return bytes.Equal(ours, theirs) || isNaN(ours) && isNaN(theirs) })
	})
}

func (v Values) marks() string {
	var texts []string
	for _, item := range v.Missing {
		texts = append(texts, jsondoc.Brief(v.Type.FillV3(item)))
	}
	return cmp.Or(strings.Join(texts, " and "), "none")
}

// StatedCRS is the CRS unless that is only implied by the coordinates. It may be nil.
func (m *Model) StatedCRS() *crs.CRS {
	if m.Place == nil || m.Place.Implied {
		return nil
	}
	return m.Place.CRS
}

// Difference finds a way, other than in their values, channels and coordinate arrays, in which an array of the same rank
// does not continue this one. It is to start at an offset along an axis, or at the same place if that axis is -1.
func (m *Model) Difference(other *Model, along int, offset int64) *Difference {
	if a, b := m.StatedCRS(), other.StatedCRS(); !a.Equal(b) {
		return cmp.Or(differ("CRS", a, b), differ("CRS", a.ShortWKT(), b.ShortWKT()))
	}
	if a, b := m.rotatedFrom(along, offset), other.rotatedFrom(-1, 0); !slices.EqualFunc(a[:], b[:], near) {
		return &Difference{"transform", fmt.Sprint(a), fmt.Sprint(b)}
	}
	if !slices.Equal(m.Names(), other.Names()) {
		return differ("axes", m.Names(), other.Names())
	}
	for i, a := range m.Axes {
		b, origin := other.Axes[i], a.Origin
		if a.Coordinate != nil || b.Coordinate != nil {
			continue
		}
		if i == along {
			origin += float64(offset) * a.Step
		}
		// The parts of a series of images usually all start at 0.
		placed := i != along || m.Place != nil || !near(a.Origin, b.Origin)
		if !near(a.Step, b.Step) || a.Unit != b.Unit {
			return &Difference{"step of " + a.Name, strings.TrimSpace(fmt.Sprint(a.Step, " ", a.Unit)), strings.TrimSpace(fmt.Sprint(b.Step, " ", b.Unit))}
		} else if placed && !near(origin, b.Origin) && math.Abs(origin-b.Origin) > unevenness*math.Abs(a.Step) {
			return &Difference{"place along " + a.Name, fmt.Sprint("the next element at ", origin), fmt.Sprint("the first at ", b.Origin)}
		}
	}
	var packing *Difference
	if m.NIfTI != nil || other.NIfTI != nil {
		packing = differ("slope and intercept", [2]float64{m.Values.Scale, m.Values.Offset}, [2]float64{other.Values.Scale, other.Values.Offset})
	}
	return cmp.Or(packing, differ("orientation", m.Orientation, other.Orientation))
}

// ChannelDifference compares the names of the channels.
func (m *Model) ChannelDifference(other *Model) *Difference {
	return differ("channels", channelNames(m), channelNames(other))
}

// rotatedFrom is the rotated transform of what starts at an offset along an axis; zeros if there is none.
func (m *Model) rotatedFrom(along int, offset int64) (t Transform) {
	if m.Place == nil || m.Place.Rotated == nil {
		return t
	}
	if along < 0 {
		return *m.Place.Rotated
	}
	return *m.Place.cut(m.Axes[along], zarrcore.Slice{Start: offset, Step: 1}).Rotated
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-12*max(math.Abs(a), math.Abs(b)) }

func channelNames(m *Model) string {
	var names []string
	for _, c := range m.Channels {
		names = append(names, c.Name)
	}
	return strings.Trim(strings.Join(names, ", "), ", ")
}
