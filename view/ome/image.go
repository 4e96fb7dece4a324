// Package ome reads what microscopy metadata says of an image: its pyramid, the meaning and size of its
// axes, and its channels.
package ome

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/view/dataset"
)

// An Image is the first multiscale image of an OME-Zarr group.
type Image struct {
	Name     string
	Levels   []Level // finest first; never empty
	Channels []Channel
}

// A Level is one resolution of an image.
type Level struct {
	Path    string // of its array, within the group
	Spacing []dataset.Spacing
}

// A Channel has the display hints for one index of the channel axis.
type Channel struct {
	Name     string
	Color    uint32 // 0xRRGGBB
	HasColor bool
}

// Parse reads the attributes of a group in OME-Zarr 0.1 to 0.5, and reports whether it is an image.
func Parse(groupAttributes jsondoc.Object) (*Image, bool) {
	root := groupAttributes
	if nested := root.Object("ome"); nested.List("multiscales") != nil {
		root = nested
	}
	multiscales := objects(root.List("multiscales"))
	if len(multiscales) == 0 {
		return nil, false
	}
	multiscale := multiscales[0]
	image := &Image{Name: multiscale.Text("name"), Channels: parseChannels(root.Object("omero"))}
	axes := parseAxes(multiscale)
	for _, level := range objects(multiscale.List("datasets")) {
		name := path.Clean(level.Text("path"))
		if name == "." || !fs.ValidPath(name) {
			return nil, false
		}
		image.Levels = append(image.Levels, Level{Path: name, Spacing: scaled(axes, level, multiscale)})
	}
	if len(image.Levels) == 0 {
		return nil, false
	}
	return image, true
}

func objects(list []any) []jsondoc.Object {
	result := make([]jsondoc.Object, len(list))
	for i, item := range list {
		result[i], _ = item.(jsondoc.Object)
	}
	return result
}

// parseAxes takes objects (since 0.4), bare names (0.3), or the five axes that earlier versions imply.
func parseAxes(multiscale jsondoc.Object) []dataset.Spacing {
	list := multiscale.List("axes")
	if list == nil {
		list = []any{"t", "c", "z", "y", "x"}
	}
	axes := make([]dataset.Spacing, len(list))
	for i, item := range list {
		switch axis := item.(type) {
		case string:
			axes[i].Name = axis
		case jsondoc.Object:
			axes[i] = dataset.Spacing{Name: axis.Text("name"), Kind: axis.Text("type"), Unit: axis.Text("unit")}
		}
		if !slices.Contains([]string{Space, Time, Channels}, axes[i].Kind) {
			axes[i].Kind = kindOf(axes[i].Name)
		}
	}
	return axes
}

// scaled gives the axes their steps: the product of a level's own scale and the one for all levels.
func scaled(axes []dataset.Spacing, level, multiscale jsondoc.Object) []dataset.Spacing {
	axes = slices.Clone(axes)
	own, common := scaleOf(level), scaleOf(multiscale)
	if len(own) != len(axes) {
		return axes
	}
	for i := range axes {
		axes[i].Step = own[i]
		if len(common) == len(axes) {
			axes[i].Step = usableStep(own[i] * common[i])
		}
	}
	return axes
}

func scaleOf(holder jsondoc.Object) []float64 {
	for _, transformation := range objects(holder.List("coordinateTransformations")) {
		if transformation.Text("type") == "scale" {
			return steps(transformation.List("scale"))
		}
	}
	return nil
}

func parseChannels(omero jsondoc.Object) []Channel {
	var channels []Channel
	for _, channel := range objects(omero.List("channels")) {
		digits := strings.TrimPrefix(channel.Text("color"), "#")
		color, err := strconv.ParseUint(digits, 16, 24)
		channels = append(channels, Channel{Name: channel.Text("label"), Color: uint32(color), HasColor: err == nil && len(digits) == 6})
	}
	return channels
}
