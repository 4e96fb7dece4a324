package conventions

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// ReferringAttributes are the attributes by which CF names other variables.
var ReferringAttributes = []string{
	"coordinates", "bounds", "climatology", "grid_mapping", "cell_measures", "formula_terms", "ancillary_variables",
}

// maxReferences bounds the requests and the memory that one array's attributes can cause.
const maxReferences = 4096

// reference is a name or a path, by which an array asks for another.
type reference struct {
	from string // the path of the array that asks
	// attribute is "" for the coordinate of a dimension.
	attribute, target string
}

// ErrOtherLength is why an array cannot be the companion of one whose dimensions it names.
var ErrOtherLength = errors.New("it has another length along a dimension of the same name")

// References lists the names and paths in one of the ReferringAttributes.
func References(attributes jsondoc.Object, attribute string) (targets []string) {
	for _, item := range jsondoc.Items(attributes.Value(attribute)) {
		text, _ := item.(string)
		for word := range strings.FieldsSeq(strings.ReplaceAll(strings.ReplaceAll(text, " :", ":"), ":", ": ")) {
			// The keys in "area: cell_area" are CF's own words, but those in "crs: x y" name variables.
			if name, isKey := strings.CutSuffix(word, ":"); !isKey || attribute == "grid_mapping" {
				targets = append(targets, name)
			}
		}
	}
	return targets
}

func referencesOf(at string, a *zarrcore.Array, dimensions []string) (found []reference) {
	for _, dimension := range dimensions {
		if !strings.Contains(dimension, "/") {
			found = append(found, reference{at, "", dimension})
		}
	}
	for _, attribute := range ReferringAttributes {
		for _, target := range References(a.Attributes, attribute) {
			found = append(found, reference{at, attribute, target})
		}
	}
	return found
}

// candidates are the paths at which CF looks for the target: a bare name is in the nearest group that has it, and an
// absolute path starts at the store's root.
func (ref reference) candidates(root string) (paths []string) {
	switch {
	case ref.from == "":
	case strings.HasPrefix(ref.target, "/"):
		paths = []string{path.Join(root, path.Clean(ref.target)[1:])}
	case strings.Contains(ref.target, "/"):
		paths = []string{path.Join(tree.Parent(ref.from), ref.target)}
	case fs.ValidPath(ref.target) && ref.target != ".":
		for _, group := range ancestry(ref.from) {
			paths = append(paths, path.Join(group, ref.target))
		}
	}
	return slices.DeleteFunc(paths, func(p string) bool {
		return !fs.ValidPath(p) || p == "." || strings.Contains(p, "\x00") || root != "" && !strings.HasPrefix(p, root+"/")
	})
}

// readCompanions gathers the arrays that an array's metadata points to, and those that theirs does.
func (r *Reader) readCompanions(ctx context.Context, s *subject) error {
	for _, name := range slices.Sorted(maps.Keys(s.Node.Companions)) {
		a := s.Node.Companions[name]
		s.Companions = append(s.Companions, Companion{Name: name, Array: a, Model: Describe(&a.Description), Auxiliary: true})
	}
	for wanted, left := referencesOf(s.Path, s.Array, s.Names()), maxReferences; len(wanted) > 0; {
		if len(wanted) > left {
			s.unusable("CF", "it names more than the limit of %d other arrays", maxReferences)
			wanted = wanted[:left]
		}
		left -= len(wanted)
		found, err := r.resolve(ctx, s, wanted)
		if err != nil {
			return err
		}
		var next []reference
		for i, ref := range wanted {
			if c := r.addCompanion(s, ref, found[i]); c != nil {
				next = append(next, referencesOf(c.Path, c.Array, c.Array.Dimensions)...)
			}
		}
		wanted = next
	}
	for i := range s.Axes {
		s.attachCoordinate(&s.Axes[i])
	}
	s.assignByCoordinate()
	return nil
}

// resolve finds the array that each reference means, if there is one. It asks first for the siblings, which mostly
// suffice, and then for all other candidates at once.
func (r *Reader) resolve(ctx context.Context, s *subject, references []reference) ([]Member, error) {
	found, root := make([]Member, len(references)), s.root()
	for _, nearest := range []bool{true, false} {
		var asking []int
		var paths []string
		for i, ref := range references {
			for k, candidate := range ref.candidates(root) {
				if found[i].Node == nil && nearest == (k == 0) && (nearest || !s.isImageAxis(ref)) {
					asking, paths = append(asking, i), append(paths, candidate)
				}
			}
		}
		nodes, err := r.Nodes(ctx, paths...)
		if err != nil {
			return nil, err
		}
		for k, n := range nodes {
			ref := references[asking[k]]
			if n == nil || n.Kind != tree.Array || found[asking[k]].Node != nil {
				continue
			}
			// An ancestor's array that does not line up belongs to another dimension of the same name.
			unrelated := !nearest && ref.attribute == "" && n.Array != nil &&
				(!slices.Contains(n.Array.Dimensions, ref.target) || !s.linesUp(n.Array))
			if !unrelated {
				found[asking[k]] = Member{n, paths[k]}
			}
		}
	}
	return found, nil
}

// isImageAxis reports whether a reference is to an axis that the image's own metadata has placed. No ancestor's array
// is its coordinate, and looking for one would cost a plate's every image dozens of requests.
func (s *subject) isImageAxis(ref reference) bool {
	return ref.attribute == "" && slices.ContainsFunc(s.Axes, func(a Axis) bool { return a.Name == ref.target && a.Role != RoleOther })
}

// root is the array's outermost group. A plain folder above that holds unrelated stores, but arrays that lie side by
// side in one belong together.
func (s *subject) root() string {
	outermost := tree.Parent(s.Path)
	for _, above := range s.ancestors {
		if above.Kind == tree.Group {
			outermost = above.Path
		}
	}
	return outermost
}

// linesUp reports whether an array has the subject's length along each dimension that they share.
func (s *subject) linesUp(other *zarrcore.Array) bool {
	for _, a := range s.Axes {
		for axis, name := range other.Dimensions {
			if name != "" && name == a.Name && other.Shape[axis] != a.Length {
				return false
			}
		}
	}
	return true
}

// addCompanion returns the companion if it is new and usable.
func (r *Reader) addCompanion(s *subject, ref reference, m Member) *Companion {
	if m.Node == nil {
		// CF lets cell measures lie in another file.
		if ref.attribute != "" && ref.attribute != "cell_measures" {
			s.unusable("CF", "%q, which the attribute %s of /%s names, is not in the store", ref.target, ref.attribute, ref.from)
		}
		return nil
	}
	c := Companion{Name: path.Base(m.Path), Path: m.Path, Err: m.Err, Auxiliary: ref.attribute == "coordinates" && ref.from == s.Path}
	known := slices.IndexFunc(s.Companions, func(other Companion) bool { return other.Name == c.Name })
	switch {
	case c.Path == s.Path:
		return nil
	case known >= 0 && s.Companions[known].Path == c.Path:
		s.Companions[known].Auxiliary = s.Companions[known].Auxiliary || c.Auxiliary
		return nil
	case known >= 0 || c.Name == path.Base(s.Path):
		s.unusable("CF", "/%s is left out, since a nearer array has the same name", c.Path)
		return nil
	case c.Err == nil && !s.linesUp(m.Array):
		c.Err = ErrOtherLength
	case c.Err == nil:
		c.Array, c.Model = m.Array, r.describe(m)
	}
	s.Companions = append(s.Companions, c)
	if c.Err != nil {
		s.unusable("CF", "/%s: %v", c.Path, c.Err)
		return nil
	}
	return &c
}

// attachCoordinate gives an axis the array of its name. A coordinate is its own axis's.
func (s *subject) attachCoordinate(a *Axis) {
	c := s.Companion(a.Name)
	if s.Path != "" && a.Name == path.Base(s.Path) {
		c = &Companion{Name: a.Name, Path: s.Path, Array: s.Array, Model: Describe(&s.Array.Description)}
	}
	if c == nil || !slices.Equal(c.Array.Dimensions, []string{a.Name}) {
		return
	}
	a.Coordinate, a.storedCoordinate = c, c
	if unit := c.Model.Values.Unit; unit != "" && unit != a.Unit {
		// An image's origin and step are in its own unit, and the coordinate outranks them.
		a.Unit, a.Origin, a.Step, a.HasOrigin = unit, 0, 0, false
	}
	for _, p := range c.Model.Problems {
		if c.Path != s.Path {
			s.unusable(p.Convention, "/%s: %s", c.Path, p.Reason)
		}
	}
}
