package conventions

import (
	"context"
	"path"
	"slices"
	"strings"
)

// The conventions of imaging, as Problems name them.
const (
	conventionOME       = "OME-Zarr"
	conventionOMEXML    = "OME-XML"
	conventionNIfTI     = "NIfTI-Zarr"
	conventionVoxelSize = "voxel size"
)

// readImage adds what the conventions of imaging say. It runs before those of the Earth.
func (r *Reader) readImage(ctx context.Context, s *subject) error {
	for i, group := range s.ancestors {
		for _, image := range omeImages(group.Attributes) {
			level := slices.IndexFunc(image.levels, func(level string) bool { return path.Join(group.Path, level) == s.Path })
			if level < 0 {
				continue
			}
			return r.readLevel(ctx, s, s.ancestors[i:], image, level)
		}
	}
	return nil
}

// readLevel reads one level of an image. groups are the image's group and those above it.
func (r *Reader) readLevel(ctx context.Context, s *subject, groups []Member, image omeImage, level int) (err error) {
	// Where images are stacked, their metadata describes all axes but the new first one.
	stacked := 0
	if _, err := image.axes(level, len(s.Axes)); err != nil && s.Stored == nil && len(s.Axes) > 0 {
		stacked = 1
	}
	onOwnAxes := func(read func()) {
		outer := s.Axes[:stacked]
		s.Axes = s.Axes[stacked:]
		read()
		s.Axes = slices.Concat(outer, s.Axes)
	}
	var known bool
	if onOwnAxes(func() { known = s.readOMEAxes(image, level) }); known {
		if stacked > 0 && NamedRole(s.Axes[0].Name) == RoleChannel {
			s.assign(0, RoleChannel)
		}
		s.readOmero(omeAttributes(groups[0].Attributes).Object("omero"))
		if err := r.readOMEXML(ctx, s, groups); err != nil {
			return err
		}
	}
	onOwnAxes(func() { err = r.readNIfTI(ctx, s, groups[0], image, level) })
	return err
}

// imageLevels finds the levels of an image's group, finest first. It gives none for any other group.
func (r *Reader) imageLevels(_ context.Context, group Member) (name string, paths []string, err error) {
	if images := omeImages(group.Attributes); len(images) > 0 {
		return images[0].Text("name"), images[0].levels, nil
	}
	return "", nil, nil
}

// inferImage adds what follows from an image's shape and type. It runs once all conventions have spoken.
func inferImage(s *subject) {
	rank := len(s.Axes)
	if s.endsInColours() {
		s.assign(rank-1, RoleChannel)
	}
	if rank == 5 && strings.Join(s.Names(), "") == "" {
		roles := []Role{RoleTime, RoleChannel, RoleZ, RoleY, RoleX}
		if s.Axes[4].Role == RoleChannel {
			roles = slices.Delete(roles, 1, 2)
		}
		for axis, role := range roles {
			s.assign(axis, role)
		}
	}
	s.readVoxelSize()
	channels := s.Channels
	s.Channels = nil
	s.addChannels(conventionOME, channels) // the channel axis may have become known only now
	s.inferColour()
}

// endsInColours reports whether the last axis is an unnamed one of 3 or 4 bytes, after two longer ones.
func (m *Model) endsInColours() bool {
	last := len(m.Axes) - 1
	return last >= 2 && m.Values.Type.Name == "uint8" && m.Axes[last].Name == "" &&
		colourLength(m.Axes[last].Length) && min(m.Axes[last-1].Length, m.Axes[last-2].Length) > m.Axes[last].Length
}

func colourLength(samples int64) bool { return samples == 3 || samples == 4 }

func (s *subject) inferColour() {
	axis := s.Index(RoleChannel)
	if axis < 0 || len(s.Axes) < 3 || !colourLength(s.Axes[axis].Length) {
		return
	}
	agreeing, others := 0, 0
	for i, c := range s.Channels[:min(len(s.Channels), len(Primaries))] {
		if c.HasColour && c.Colour == Primaries[i] {
			agreeing++
		} else if c.HasColour {
			others++
		}
	}
	// Channels that come last but have other colours, as stains do, stay channels of their own.
	last := axis == len(s.Axes)-1 && others == 0
	s.Colour = last || agreeing == 3 && s.Axes[axis].Length == 3 && s.Values.Type.Name == "uint8"
}

// assignSpace gives the roles x, y and z that are still free to some axes that have none, from the last axis on.
func (m *Model) assignSpace(axes []int) {
	for _, axis := range slices.Backward(axes) {
		for role := RoleX; role <= RoleZ; role++ {
			m.assign(axis, role)
		}
	}
}
