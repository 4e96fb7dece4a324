package conventions

import (
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// FinestLevel is the path from an image's group to its first array, or "" for any other group.
func FinestLevel(attributes jsondoc.Object) string {
	if images := omeImages(attributes); len(images) > 0 {
		return images[0].levels[0]
	}
	return ""
}

// JoinedImage gives the OME attributes of a group that is joined from several, or nil if one of those is no image.
// They are spelt as the first part spells them. Whoever joins the levels must see to it that their models agree.
//
// finest has the model of each part's finest level, or nil. With inTurn the parts' channels follow one another, and
// otherwise they are the same channels.
func JoinedImage(groups []jsondoc.Object, finest []*Model, inTurn bool) jsondoc.Object {
	own := make([]jsondoc.Object, len(groups))
	for i, attributes := range groups {
		own[i] = omeAttributes(attributes)
	}
	shared := own[0]
	for _, other := range own[1:] {
		shared = sharedMembers(shared, other)
	}
	if FinestLevel(shared) == "" {
		return nil
	}
	if channels := joinedChannels(own, finest, inTurn); channels != nil {
		shared = shared.With("omero", shared.Object("omero").With("channels", channels))
	}
	if isNestedOME(groups[0]) {
		return jsondoc.Object{}.With("ome", shared)
	}
	var result jsondoc.Object
	for _, name := range []string{"multiscales", "omero", "image-label"} {
		if value := shared.Value(name); value != nil {
			result = result.With(name, value)
		}
	}
	return result
}

// geometryMembers are kept as the first part has them, since others may spell the same otherwise, or continue it.
var geometryMembers = []string{"version", "axes", "coordinateSystems", "coordinateTransformations"}

// sharedMembers keeps what two objects of OME's metadata agree on, at any depth. Of images and levels it keeps the
// first ones, as far as both have them.
func sharedMembers(a, b jsondoc.Object) jsondoc.Object {
	shared := jsondoc.Object{}
	for name, value := range a.All() {
		switch {
		case slices.Contains(geometryMembers, name) || jsondoc.Equal(value, b.Value(name)):
		case name == "multiscales" || name == "datasets":
			value = sharedItems(objectsOf(a.List(name)), objectsOf(b.List(name)))
		case a.Object(name) != nil && b.Object(name) != nil:
			value = sharedMembers(a.Object(name), b.Object(name))
		default:
			continue
		}
		shared = append(shared, jsondoc.Member{Name: name, Value: value})
	}
	return shared
}

func sharedItems(a, b []jsondoc.Object) []any {
	shared := []any{}
	for i := 0; i < min(len(a), len(b)) && a[i].Text("path") == b[i].Text("path"); i++ {
		shared = append(shared, sharedMembers(a[i], b[i]))
	}
	return shared
}

// joinedChannels is the list for "omero", or nil if no part has channels, or if they do not line up.
func joinedChannels(own []jsondoc.Object, finest []*Model, inTurn bool) (channels []any) {
	known := false
	for part, m := range finest {
		if m == nil {
			return nil
		}
		described := omeroChannels(own[part], m)
		known = known || m.Channels != nil
		if inTurn || part == 0 {
			channels = append(channels, described...)
			continue
		} else if len(described) != len(channels) {
			return nil
		}
		for i, other := range objectsOf(described) {
			sofar, _ := channels[i].(jsondoc.Object)
			channels[i] = sharedChannel(sofar, other)
		}
	}
	if !known {
		return nil
	}
	return channels
}

// omeroChannels describes each channel of one part. It adds what the model has from OME-XML, which a join does not show.
func omeroChannels(ome jsondoc.Object, m *Model) []any {
	const mostUnnamed = 4096
	if axis, ok := m.Find(RoleChannel); m.Channels == nil && ok {
		return slices.Repeat([]any{jsondoc.Object{}}, int(min(axis.Length, mostUnnamed)))
	} else if m.Channels == nil {
		return []any{jsondoc.Object{}}
	}
	given, channels := objectsOf(ome.Object("omero").List("channels")), make([]any, len(m.Channels))
	for i, c := range m.Channels {
		entry := jsondoc.Object{}
		if len(given) == len(channels) {
			entry = given[i]
		}
		if c.Name != "" && entry.Text("label") == "" {
			entry = entry.With("label", c.Name)
		}
		if c.HasColour && entry.Value("color") == nil {
			entry = entry.With("color", fmt.Sprintf("%06X", c.Colour))
		}
		channels[i] = entry
	}
	return channels
}

// sharedChannel has the display range that covers those of both parts, which are mostly fitted to each one's data.
func sharedChannel(a, b jsondoc.Object) jsondoc.Object {
	shared := sharedMembers(a, b)
	for _, end := range []string{"min", "max", "start", "end"} {
		wider, other := a.Object("window").Value(end), b.Object("window").Value(end)
		both, ok := floats([]any{wider, other})
		if !ok {
			continue
		}
		if lower := end == "min" || end == "start"; both[1] != both[0] && both[1] < both[0] == lower {
			wider = other
		}
		shared = shared.With("window", shared.Object("window").With(end, wider))
	}
	return shared
}
