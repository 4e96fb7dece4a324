package conventions

import (
	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// The names that OME-Zarr and NIfTI-Zarr give to members of a group.
const (
	omeGroup    = "OME"
	omeXMLFile  = omeGroup + "/METADATA.ome.xml"
	omeLabels   = "labels"
	niftiHeader = "nifti"
)

// omeAttributes finds OME's metadata, which has a member of its own since version 0.5.
func omeAttributes(attributes jsondoc.Object) jsondoc.Object {
	if isNestedOME(attributes) {
		return attributes.Object("ome")
	}
	return attributes
}

func isNestedOME(attributes jsondoc.Object) bool {
	return len(attributes.Object("ome").Without("version")) > 0
}

// OMEMembers is the tree.MemberReader of OME-Zarr: wells, images, series, levels, labels and the images of a scene.
func OMEMembers(attributes jsondoc.Object, child func(name string) jsondoc.Object) (members tree.Members, ok bool) {
	ome := omeAttributes(attributes)
	name := func(paths ...string) { members.Nodes, ok = append(members.Nodes, paths...), true }
	if wells := ome.Object("plate").List("wells"); wells != nil {
		name(pathsOf(wells)...)
	}
	if images := ome.Object("well").List("images"); images != nil {
		name(pathsOf(images)...)
	}
	if labels := ome.List(omeLabels); labels != nil {
		name(pathsOf(labels)...)
	}
	for _, multiscale := range objectsOf(ome.List("multiscales")) {
		if levels := pathsOf(multiscale.List("datasets")); len(levels) > 0 {
			name(append(levels, omeLabels, niftiHeader)...)
		}
	}
	for _, transformation := range objectsOf(ome.Object("scene").List("coordinateTransformations")) {
		name(transformation.Object("input").Text("path"), transformation.Object("output").Text("path"))
	}
	if isOMECollection(ome) {
		series := omeSeries(child(omeGroup))
		name(series...)
		members.Files, members.Numbered = []string{omeXMLFile}, len(series) == 0 && ome.Object("plate") == nil
	}
	return members, ok
}

// isOMECollection reports whether a group holds the images of one file that bioformats2raw converted.
func isOMECollection(ome jsondoc.Object) bool { return ome.Value("bioformats2raw.layout") != nil }

// omeSeries gives the paths of a collection's images, in the order of its XML, from the attributes of its group OME.
func omeSeries(attributes jsondoc.Object) []string {
	return pathsOf(omeAttributes(attributes).List("series"))
}

// pathsOf reads a list of paths, or of objects that each have one.
func pathsOf(list []any) []string {
	paths := make([]string, len(list))
	for i, item := range list {
		if object, ok := item.(jsondoc.Object); ok {
			item = object.Value("path")
		}
		paths[i], _ = item.(string)
	}
	return paths
}

// objectsOf keeps the place of an item that is no object, as an empty one.
func objectsOf(list []any) []jsondoc.Object {
	objects := make([]jsondoc.Object, len(list))
	for i, item := range list {
		objects[i], _ = item.(jsondoc.Object)
	}
	return objects
}
