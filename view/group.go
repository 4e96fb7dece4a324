package view

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/netcdf"
	"github.com/zarrfs/zarrfs/view/selection"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

const (
	maxGroupDepth = 64
	groupFile     = "data." + extensionNetCDF
	slideFile     = "data." + extensionSlide
)

// listGroup streams the children and other files, and then our files whose names none of them has.
func (v *View) listGroup(ctx context.Context, at place, emit func(Name) bool) error {
	ours := v.groupFiles(ctx, at)
	if plain, err := v.isPlainFolder(ctx, at); err != nil {
		return err
	} else if !plain {
		for _, document := range v.documents(at.Node) {
			ours = append(ours, document.name)
		}
	}
	var children []string
	asked := v.askedNames(ctx, at)
	complete := true
	for entry, err := range tree.Entries(ctx, v.tree, at.path) {
		if errors.Is(err, store.ErrCannotList) {
			complete = false
			break
		} else if err != nil {
			return err
		}
		name := entry.Name
		if !entry.Folder && !v.listsOtherFile(at, name) {
			continue
		}
		if (at.path != "" || name != statusDirectory) && !emit(Name{Name: name, Dir: entry.Folder}) {
			return nil
		}
		ours = slices.DeleteFunc(ours, func(file string) bool { return file == name })
		asked = slices.DeleteFunc(asked, func(file Name) bool { return file.Name == name })
		if entry.Folder && len(children) <= maxListedChildren {
			children = append(children, name)
		}
	}
	cheap := at.Kind == tree.Group && complete && v.cheapNetCDF(ctx, at, children)
	for _, name := range ours {
		if name == groupFile && !cheap || name == treeFile && (!cheap || !v.askedToList(treeFile)) ||
			name == slideFile && !v.askedToList(extensionSlide) {
			continue
		}
		emit(Name{Name: name})
	}
	for _, name := range asked {
		emit(name)
	}
	return nil
}

// cheapNetCDF reports whether finding the size of a group's NetCDF file is cheap enough for a listing.
func (v *View) cheapNetCDF(ctx context.Context, at place, children []string) bool {
	if len(children) > maxListedChildren {
		return false
	}
	members, err := v.modelRecipe(at.Node).members(ctx, at.path, children)
	texts := int64(0)
	for _, m := range members {
		if m.Array != nil {
			texts += netCDFCost(&m.Array.Description)
		}
	}
	return err == nil && texts <= maxListedValues
}

// groupFiles names the whole-group files of a node.
func (v *View) groupFiles(ctx context.Context, at place) []string {
	if at.Kind != tree.Group {
		return nil
	}
	names := append([]string{groupFile, treeFile}, v.pyramidFiles(ctx, at)...)
	if v.offersMap(ctx, at) {
		names = append(names, mapFile)
	}
	return names
}

// netCDFSubject is a group's arrays with their companions, and for tree.nc its subgroups.
func (v *View) netCDFSubject(ctx context.Context, at place, name dataName, r *recipe) (subject, error) {
	depth := 0
	if name.subgroups {
		depth = maxGroupDepth
	}
	group, err := v.gather(ctx, member{Node: at.Node}, at.path, depth, r)
	if err != nil {
		return subject{}, err
	}
	addCompanions(group, func(companion string) bool {
		return tree.Parent(companion) == at.path || name.subgroups && (at.path == "" || strings.HasPrefix(companion, at.path+"/"))
	})
	return subject{selection.Subject{Group: group}, func(s selection.Subject) (builder, error) {
		return func(c dataset.Context) (layout.Layout, error) { return netcdf.Build(c, s.Group) }, nil
	}}, nil
}

// addCompanions gives each group the arrays that its variables need from outside the file.
func addCompanions(g *dataset.Group, inFile func(path string) bool) {
	g.AddCompanions(inFile)
	for _, subgroup := range g.Groups {
		addCompanions(subgroup, inFile)
	}
}

// gather collects a group's arrays, and its subgroups down to some depth.
func (v *View) gather(ctx context.Context, at member, groupPath string, depth int, r *recipe) (*dataset.Group, error) {
	group := &dataset.Group{Name: at.name, Attributes: at.Attributes, AttributeTypes: at.AttributeTypes}
	var names []string
	for name, err := range v.tree.Children(ctx, groupPath) {
		if errors.Is(err, store.ErrCannotList) {
			return nil, refusal{fmt.Errorf("the arrays of /%s cannot be known: %w; open each by name, as in ARRAY/data.nc", groupPath, err)}
		} else if err != nil {
			return nil, err
		} else if names = append(names, name); r.footprint+int64(len(names))*2*bytesPerNode > max(v.engine.Memory/4, 16<<20) {
			return nil, refusal{errors.New("describing so many arrays in one file passes the memory budget; raise --memory")}
		}
	}
	slices.Sort(names)
	members, err := r.members(ctx, groupPath, names)
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		if m.Array != nil {
			model, err := r.models.Read(ctx, conventions.Member{Node: m.Node, Path: path.Join(groupPath, m.name)})
			if err != nil {
				return nil, err
			}
			group.Variables = append(group.Variables, dataset.NewVariable(m.name, m.Array, model))
		} else if m.Kind == tree.Array {
			group.Skipped = append(group.Skipped, dataset.Skipped{Name: m.name, Reason: m.Err.Error(), Unreadable: true})
		}
		if m.Kind == tree.Array || depth == 0 {
			continue
		}
		if depth == 1 {
			return nil, refusal{fmt.Errorf("groups are nested %d deep", maxGroupDepth)}
		}
		subgroup, err := v.gather(ctx, m, path.Join(groupPath, m.name), depth-1, r)
		if err != nil {
			return nil, err
		}
		if m.Kind == tree.Group || len(subgroup.Variables)+len(subgroup.Groups)+len(subgroup.Skipped) > 0 {
			group.Groups = append(group.Groups, subgroup)
		}
	}
	return group, nil
}

// member is a node with its name in a group.
type member struct {
	*tree.Node
	name string
}

// members fetches nodes of a group, and adds them to the recipe. Those that do not exist are left out.
func (r *recipe) members(ctx context.Context, groupPath string, names []string) ([]member, error) {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = path.Join(groupPath, name)
	}
	nodes, err := r.models.Nodes(ctx, paths...)
	var found []member
	for i, node := range nodes {
		if node != nil {
			found = append(found, member{node, names[i]})
		}
	}
	return found, err
}
