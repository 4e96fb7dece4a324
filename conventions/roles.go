package conventions

import (
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions/cftime"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// roleNames are the names of dimensions that tell a role, in lower case. Within a role, the earlier name wins.
var roleNames = [...][]string{
	RoleX:       {"x", "longitude", "lon", "rlon", "easting", "projection_x_coordinate", "grid_longitude"},
	RoleY:       {"y", "latitude", "lat", "rlat", "northing", "projection_y_coordinate", "grid_latitude"},
	RoleZ:       {"z", "depth", "height", "altitude", "level", "lev", "plev"},
	RoleTime:    {"time", "t"},
	RoleChannel: {"c", "channel", "channels", "ch"},
}

// NamedRole is the role that a dimension's name tells.
func NamedRole(name string) Role {
	name = strings.ToLower(name)
	return max(RoleOther, Role(slices.IndexFunc(roleNames[:], func(names []string) bool { return slices.Contains(names, name) })))
}

// assignByName gives the axes that still lack a role the one that their name tells.
func (m *Model) assignByName() {
	// Beside a width, a height is a picture's and not the atmosphere's.
	if width, height := slices.Index(m.Names(), "width"), slices.Index(m.Names(), "height"); width >= 0 && height >= 0 {
		m.assign(width, RoleX)
		m.assign(height, RoleY)
	}
	for role, names := range roleNames {
		for _, name := range names {
			for axis, a := range m.Axes {
				if strings.EqualFold(a.Name, name) {
					m.assign(axis, Role(role))
				}
			}
		}
	}
}

// The units by which CF tells longitude and latitude, and a vertical coordinate that is a pressure.
var (
	eastUnits     = []string{"degrees_east", "degree_east", "degree_e", "degrees_e", "degreee", "degreese"}
	northUnits    = []string{"degrees_north", "degree_north", "degree_n", "degrees_n", "degreen", "degreesn"}
	pressureUnits = []string{"pa", "hpa", "kpa", "bar", "mbar", "millibar", "millibars", "dbar", "decibar", "atm"}
)

var standardRoles = map[string]Role{
	"longitude": RoleX, "grid_longitude": RoleX, "projection_x_coordinate": RoleX, "projection_x_angular_coordinate": RoleX,
	"latitude": RoleY, "grid_latitude": RoleY, "projection_y_coordinate": RoleY, "projection_y_angular_coordinate": RoleY,
	"air_pressure": RoleZ, "altitude": RoleZ, "depth": RoleZ, "height": RoleZ, "model_level_number": RoleZ,
	"time": RoleTime,
}

// CoordinateRole is the role that CF gives to a coordinate with this metadata.
func CoordinateRole(d *meta.Description) Role {
	attribute := func(name string) string { return strings.ToLower(strings.TrimSpace(d.Attributes.Text(name))) }
	if role, ok := map[string]Role{"x": RoleX, "y": RoleY, "z": RoleZ, "t": RoleTime}[attribute("axis")]; ok {
		return role
	}
	switch units := attribute("units"); {
	case d.Type.Kind == dtype.Datetime || cftime.CountsTime(units):
		return RoleTime
	case slices.Contains(eastUnits, units):
		return RoleX
	case slices.Contains(northUnits, units):
		return RoleY
	case slices.Contains(pressureUnits, units) || attribute("positive") == "up" || attribute("positive") == "down":
		return RoleZ
	}
	return standardRoles[attribute("standard_name")]
}

// assignByCoordinate gives the axes the roles that their coordinates tell. Where two claim one role, as a forecast's
// two times do, it goes to the one whose name agrees, or else to the first.
func (m *Model) assignByCoordinate() {
	for _, mustAgree := range []bool{true, false} {
		for axis, a := range m.Axes {
			if a.Coordinate == nil {
				continue
			}
			role := CoordinateRole(&a.Coordinate.Array.Description)
			if !mustAgree || slices.Contains(roleNames[role], strings.ToLower(a.Name)) {
				m.assign(axis, role)
			}
		}
	}
}
