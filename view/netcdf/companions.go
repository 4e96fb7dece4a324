package netcdf

import (
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// referringAttributes are the CF attributes that name the variables which place an array's elements.
var referringAttributes = []string{"coordinates", "bounds", "climatology", "grid_mapping"}

// Companions names the sibling arrays that an array's own file should carry, if they exist.
func Companions(d *meta.Description) []string {
	candidates := slices.Clone(d.Dimensions)
	for _, attribute := range referringAttributes {
		for _, item := range jsondoc.Items(d.Attributes.Value(attribute)) {
			text, _ := item.(string)
			for word := range strings.FieldsSeq(text) {
				// A grid mapping may be written "crs: x y".
				candidates = append(candidates, strings.TrimSuffix(word, ":"))
			}
		}
	}

	var names []string
	seen := map[string]bool{"": true, ".": true, "..": true}
	for _, name := range candidates {
		if !seen[name] && !strings.ContainsAny(name, "/\x00") {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}
