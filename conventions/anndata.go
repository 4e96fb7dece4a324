package conventions

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// The companions of a data frame's column. No array of a group can have these names.
const (
	// CategoriesName holds the values for which the column has codes. A negative code is a missing value.
	CategoriesName = "/categories"
	// MaskName is true where the column's value is missing.
	MaskName = "/mask"
)

// IsDataFrame reports whether a group is one of anndata's tables, such as obs and var.
func IsDataFrame(attributes jsondoc.Object) bool {
	return attributes.Text("encoding-type") == "dataframe"
}

// DataFrame reads the index of such a group, and then its columns. Their one dimension has the index's name.
func (r *Reader) DataFrame(ctx context.Context, group Member) ([]Companion, error) {
	names := []string{group.Attributes.Text("_index")}
	for _, item := range jsondoc.Items(group.Attributes.Value("column-order")) {
		if name, _ := item.(string); name != names[0] {
			names = append(names, name)
		}
	}
	var paths []string
	for _, name := range names {
		if !fs.ValidPath(name) || name == "." {
			return nil, frameError("%q is not the name of a column", name)
		}
		paths = append(paths, path.Join(group.Path, name))
	}
	nodes, err := r.Nodes(ctx, paths...)
	if err != nil {
		return nil, err
	}
	columns := make([]Companion, len(names))
	for i, node := range nodes {
		if columns[i], err = r.frameColumn(ctx, Member{node, paths[i]}, names[0]); err != nil {
			return nil, err
		}
		if columns[i].Name = names[i]; columns[i].Array.Shape[0] != columns[0].Array.Shape[0] {
			return nil, frameError("the column %q has another length than the index", names[i])
		}
	}
	index := columns[0]
	for i, c := range columns {
		m := *c.Model
		m.Axes = slices.Clone(m.Axes)
		m.Axes[0].Coordinate, columns[i].Model = &index, &m
	}
	return columns, nil
}

func frameError(format string, arguments ...any) error {
	return &UnusableError{Problem{"anndata", fmt.Sprintf(format, arguments...)}}
}

// frameColumn reads an array, or a group of codes and categories, or a group of values and a mask.
func (r *Reader) frameColumn(ctx context.Context, at Member, dimension string) (Companion, error) {
	if at.Node == nil {
		return Companion{}, frameError("/%s is not in the store", at.Path)
	} else if at.Err != nil {
		return Companion{}, frameError("/%s: %v", at.Path, at.Err)
	}
	var values, other string
	role := CategoriesName
	switch encoding := at.Attributes.Text("encoding-type"); {
	case at.Array != nil:
		if len(at.Array.Shape) != 1 {
			return Companion{}, frameError("/%s does not have one axis", at.Path)
		}
		// Before version 0.8, codes were the column itself, and named their categories.
		if other = at.Array.Attributes.Text("categories"); !fs.ValidPath(other) {
			return plainColumn(at, dimension), nil
		}
		other = "../" + other
	case encoding == "categorical":
		values, other = "codes", "categories"
	case encoding == "nullable-integer" || encoding == "nullable-boolean" || encoding == "nullable-string-array":
		values, other, role = "values", "mask", MaskName
	default:
		return Companion{}, frameError("/%s has the encoding %q, which is not read", at.Path, encoding)
	}
	paths := []string{path.Join(at.Path, values), path.Join(at.Path, other)}
	nodes, err := r.Nodes(ctx, paths...)
	if err != nil {
		return Companion{}, err
	}
	if nodes[0] == nil || nodes[0].Array == nil || len(nodes[0].Array.Shape) != 1 || paths[1] == at.Path {
		return Companion{}, frameError("/%s is not a readable array of one axis", paths[0])
	}
	column, own := plainColumn(Member{nodes[0], paths[0]}, dimension), dimension
	if role == CategoriesName {
		own = ""
	}
	if nodes[1] != nil && nodes[1].Array != nil && nodes[1].Array.Attributes.Value("categories") != nil {
		return Companion{}, frameError("/%s has categories of its own", paths[1])
	}
	second, err := r.frameColumn(ctx, Member{nodes[1], paths[1]}, own)
	switch kind := column.Array.Type.Kind; {
	case err != nil:
		return Companion{}, err
	case role == CategoriesName && kind != dtype.Int && kind != dtype.Uint:
		return Companion{}, frameError("the codes of /%s are not integers", at.Path)
	case role == MaskName && (second.Array.Type.Size != 1 || second.Array.Shape[0] != column.Array.Shape[0]):
		return Companion{}, frameError("the mask of /%s does not match its values", at.Path)
	}
	second.Name = role
	column.Model.Companions = []Companion{second}
	return column, nil
}

// plainColumn has no missing mark: anndata gives its arrays the fill values 0 and "", and means nothing by them.
func plainColumn(at Member, dimension string) Companion {
	d := at.Array.Description
	d.Dimensions, d.Marker, d.HasMarker = []string{dimension}, nil, false
	return Companion{Path: at.Path, Array: at.Array.Described(d), Model: Describe(&d)}
}
