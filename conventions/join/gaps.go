package join

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// PadValues are what gaps hold, as text. The key is an array's path, or "" for all other arrays.
type PadValues map[string]string

// bareName is the name of an array that is the whole source.
const bareName = "data"

// Set adds an argument of the form VALUE or NAME=VALUE. With String and Type, it makes a flag that can be repeated.
func (p PadValues) Set(argument string) error {
	name, value, named := strings.Cut(argument, "=")
	if !named {
		name, value = "", argument
	}
	if argument != "" {
		p[strings.Trim(name, "/")] = value
	}
	return nil
}

func (PadValues) String() string { return "" }

// Type names the flag's argument.
func (PadValues) Type() string { return "[NAME=]VALUE" }

// Check fails if a name is not that of an array in the joined tree.
func (p PadValues) Check(ctx context.Context, t tree.Tree) error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if name == "" {
			continue
		}
		n, err := t.Node(ctx, "")
		if err == nil && (n.Kind != tree.Array || name != bareName) {
			if n, err = nil, fs.ErrNotExist; fs.ValidPath(name) {
				n, err = t.Node(ctx, name)
			}
		}
		if errors.Is(err, fs.ErrNotExist) || err == nil && n.Kind != tree.Array {
			return fmt.Errorf("no array is named %q; give its path from the root, as in group/array=VALUE", name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// pad sets the fill value, which the gaps of a joined array hold. It declares a marker where they need one to read as missing.
func (j *joined) pad(at string, d *meta.Description, model *conventions.Model, gaps bool) error {
	values := conventions.Describe(d).Values
	if len(values.Missing) > 0 && (gaps || d.HasMarker) {
		d.Fill = values.Missing[0]
	}
	text, named := j.PadValues[cmp.Or(at, bareName)]
	given := named
	if !named {
		text, given = j.PadValues[""]
	}
	if given {
		// A value meant for the data need not fit an array that has no gaps, such as an integer coordinate.
		item, err := parsePadValue(text, d.Type)
		if err == nil {
			d.Fill = item
		} else if gaps || named {
			return fmt.Errorf("--pad-value does not fit this array: %w", err)
		}
		return nil
	}
	if !gaps || len(values.Missing) > 0 {
		return nil
	}
	switch kind := d.Type.Kind; {
	case kind == dtype.Datetime || kind == dtype.Timedelta:
		d.Fill = missingItem(d.Type)
	case kind == dtype.Complex || kind == dtype.Float, (kind == dtype.Int || kind == dtype.Uint) && model.FollowsCF(d):
		if item := missingItem(values.Type); item != nil {
			d.Fill, d.Marker, d.HasMarker = item, item, true
		}
	}
	return nil
}

// netCDFFills are NetCDF's default fill values for integers.
var netCDFFills = map[string]int64{
	"int8": -127, "int16": -32767, "int32": -2147483647, "int64": -9223372036854775806,
	"uint8": math.MaxUint8, "uint16": math.MaxUint16, "uint32": math.MaxUint32, "uint64": -2,
}

// missingItem is NaN, NaT, or NetCDF's default fill value. It is nil for a type that has none of them.
func missingItem(t dtype.Type) []byte {
	bits, ok := netCDFFills[t.Name]
	switch component := t.Component(); {
	case t.Kind == dtype.Datetime || t.Kind == dtype.Timedelta:
		bits, ok = notATime, true
	case component.Kind == dtype.Float:
		if item, err := component.ParseFill("NaN"); err == nil {
			return slices.Repeat(item, t.Size/component.Size)
		}
	}
	if !ok {
		return nil
	}
	return binary.LittleEndian.AppendUint64(nil, uint64(bits))[:t.Size]
}

func hasGaps(shape []int64, axis int, lengths []int64, arrays []*zarrcore.Array) bool {
	for i, a := range arrays {
		whole := a != nil && slices.Equal(a.Shape[:axis], shape[:axis]) && slices.Equal(a.Shape[axis+1:], shape[axis+1:])
		if !whole && lengths[i] > 0 {
			return true
		}
	}
	return false
}
