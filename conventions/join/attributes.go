package join

import (
	"maps"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// differingAttribute names the attributes that a joined node leaves out.
const differingAttribute = "zarrfs_differing_attributes"

type attributeSet struct {
	values jsondoc.Object
	types  map[string]dtype.Type
}

// commonAttributes keeps what holds for every set, and names the rest.
func commonAttributes(sets []attributeSet) (jsondoc.Object, map[string]dtype.Type) {
	if len(sets) == 0 {
		return nil, nil
	}
	model := map[string]any{}
	for _, member := range sets[0].values {
		model[member.Name] = member.Value
	}
	agreeing := map[string]int{}
	types := maps.Clone(sets[0].types)
	for _, set := range sets {
		for _, member := range set.values {
			count := agreeing[member.Name]
			if value, known := model[member.Name]; known && jsondoc.Equal(value, member.Value) {
				count++
			}
			agreeing[member.Name] = count
		}
		maps.DeleteFunc(types, func(name string, t dtype.Type) bool { return !t.Equal(set.types[name]) })
	}
	maps.DeleteFunc(agreeing, func(_ string, count int) bool { return count == len(sets) })
	if len(agreeing) == 0 {
		return sets[0].values, types
	}
	differing := slices.Sorted(maps.Keys(agreeing))
	return sets[0].values.Without(differing...).With(differingAttribute, strings.Join(differing, ", ")), types
}
