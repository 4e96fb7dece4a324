package netcdf

import (
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/netcdf/hdf5"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// reservedAttributes are the names that HDF5, netCDF-C or this package give a
// meaning. Readers would hide a user's attribute of such a name, or misread the file.
var reservedAttributes = []string{
	"CLASS", "NAME", "DIMENSION_LIST", "DIMENSION_LABELS", "REFERENCE_LIST",
	"_Netcdf4Dimid", "_Netcdf4Coordinates", "_nc3_strict", "_NCProperties", "_IsNetcdf4", "_SuperblockVersion",
	"_Format", "_Codecs", "_ARRAY_DIMENSIONS", "_NCZARR_ATTR", "_nczarr_attr", "_nczarr_array", "_nczarr_group", "_nczarr_superblock",
	skippedAttribute, renamedAttribute,
}

// owner is what the attributes of one group or variable depend on.
type owner struct {
	path string
	// types are those that the source declares.
	types map[string]dtype.Type
	// own is the attributes that we add; they keep their names.
	own        []hdf5.Attribute
	isVariable bool
	// number is the type of a numeric variable's items.
	number *dtype.Type
	packed bool
}

func (v *variable) asOwner(path string, own []hdf5.Attribute) owner {
	packed := slices.ContainsFunc(v.Array.Attributes, func(m jsondoc.Member) bool { return slices.Contains(packingAttributes, m.Name) })
	return owner{path: path + v.name, types: v.Array.AttributeTypes, own: own, isVariable: true, number: v.number, packed: packed}
}

// attributes converts the user's attributes, in their order, after the owner's own.
func (b *builder) attributes(o owner, members jsondoc.Object) []hdf5.Attribute {
	taken := nameSet{fillAttribute: o.isVariable}
	for _, name := range reservedAttributes {
		taken[name] = true
	}
	for _, a := range o.own {
		taken[a.Name] = true
	}
	wanted := make([]string, len(members))
	for i, member := range members {
		wanted[i] = member.Name
		// netCDF-C reads these into one int, whatever they hold.
		if _, isNumber := member.Value.(jsondoc.Number); strings.HasPrefix(member.Name, "_Quantize") && !isNumber {
			taken[member.Name] = true
		}
	}

	attributes := o.own
	for i, name := range taken.giveAll(wanted) {
		b.noteName(o.path+":", name, wanted[i])
		attributes = append(attributes, hdf5.Attribute{Name: name, Value: o.value(members[i])})
	}
	return attributes
}

// value is text, numbers or a list of strings where that loses nothing, and otherwise the JSON text.
func (o owner) value(member jsondoc.Member) hdf5.Value {
	items := jsondoc.Items(member.Value)
	if member.Value != nil {
		if numbers, ok := o.numbers(member.Name, items); ok {
			return numbers
		}
	}
	if text, ok := member.Value.(string); ok {
		return hdf5.Text(text)
	}
	if texts, ok := all[string](items); ok && len(texts) > 0 && !strings.Contains(strings.Join(texts, ""), "\x00") {
		return hdf5.Strings(texts...)
	}
	return hdf5.Text(string(jsondoc.Marshal(member.Value)))
}

// all returns the items if each is a T.
func all[T any](items []any) ([]T, bool) {
	typed := make([]T, len(items))
	for i, item := range items {
		var ok bool
		if typed[i], ok = item.(T); !ok {
			return nil, false
		}
	}
	return typed, true
}
