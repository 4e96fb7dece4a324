package view

import (
	"fmt"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// document is a small text file that describes a node.
type document struct {
	name   string
	render func() ([]byte, error)
}

func (d document) recipe(node *tree.Node) *recipe {
	r := newRecipe(node)
	r.build = func(dataset.Context) (layout.Layout, error) {
		text, err := d.render()
		return layout.Bytes(text), err
	}
	return r
}

// documents gives a node's Zarr metadata, or the explanation that an unreadable array has instead.
func (v *View) documents(node *tree.Node) []document {
	switch {
	case node.Err != nil && node.Kind == tree.Array:
		return []document{{"ERROR.txt", func() ([]byte, error) {
			return fmt.Appendf(nil, "zarrfs cannot read this array: %v\n", node.Err), nil
		}}}
	case v.ZarrFormat == 2 && node.Kind == tree.Array:
		return documentsV2(".zarray", node.Array.ShowV2)
	case v.ZarrFormat == 2:
		return documentsV2(".zgroup", func() ([]byte, []byte, error) {
			group, attributes := meta.ShowGroupV2(node.Attributes)
			return group, attributes, nil
		})
	}
	return []document{{"zarr.json", func() ([]byte, error) {
		if node.Kind == tree.Array {
			return node.Array.ShowV3(), nil
		}
		return meta.ShowGroupV3(node.Attributes), nil
	}}}
}

func documentsV2(name string, show func() (main, attributes []byte, err error)) []document {
	return []document{
		{name, func() ([]byte, error) {
			main, _, err := show()
			return main, err
		}},
		{".zattrs", func() ([]byte, error) {
			_, attributes, err := show()
			return attributes, err
		}},
	}
}
