package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/view/csv"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/jsonl"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/mrc"
	"github.com/zarrfs/zarrfs/view/netcdf"
	"github.com/zarrfs/zarrfs/view/nifti"
	"github.com/zarrfs/zarrfs/view/npy"
	"github.com/zarrfs/zarrfs/view/nrrd"
	"github.com/zarrfs/zarrfs/view/png"
	"github.com/zarrfs/zarrfs/view/tiff"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// Past these, finding a file's size is too dear for it to be listed.
const (
	maxListedValues   = 1_000_000
	maxListedChildren = 1000
)

const (
	extensionNetCDF = "nc"
	extensionOME    = "ome.tif"
	treeFile        = "tree.nc"
	listAll         = "all"
)

// format is one way to show a whole array, as data.EXTENSION.
type format struct {
	extension string
	listed    bool // by default
	readsAll  bool // its size or header depends on every value
	fits      func(*meta.Description) bool
	// build is nil for NetCDF, which takes the array's coordinates along.
	build func(dataset.Context, dataset.Variable) (layout.Layout, error)
}

var formats = []format{
	{extension: "raw", listed: true, fits: fixedSize, build: func(_ dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return layout.Whole(v.Array), nil
	}},
	{extension: "F.raw", fits: fixedSize, build: func(_ dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return layout.Whole(v.Array.Reversed()), nil
	}},
	{extension: "npy", listed: true, fits: npy.Fits, build: func(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return npy.Build(c, v, false)
	}},
	{extension: "F.npy", fits: npy.Fits, build: func(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return npy.Build(c, v, true)
	}},
	{extension: "jsonl", listed: true, readsAll: true, fits: jsonl.Fits, build: jsonl.Build},
	{extension: extensionNetCDF, listed: true, fits: netcdf.Fits},
	{extension: "tif", listed: true, fits: tiff.Fits, build: tiff.Build},
	{extension: extensionOME, fits: tiff.FitsOME, build: tiff.BuildOME},
	{extension: "nii", fits: nifti.Fits, build: nifti.Build},
	{extension: "mrc", fits: mrc.Fits, build: mrc.Build},
	{extension: "nrrd", fits: nrrd.Fits, build: nrrd.Build},
	{extension: "csv", readsAll: true, fits: csv.Fits, build: csv.Build},
	{extension: "png", readsAll: true, fits: png.Fits, build: png.Build},
}

func fixedSize(d *meta.Description) bool { return !d.Type.Variable() }

func (f format) fileName() string { return "data." + f.extension }

// CheckList fails if a name is not one that Options.List takes.
func CheckList(names []string) error {
	known := []string{listAll, treeFile}
	for _, f := range formats {
		known = append(known, f.extension)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown format %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func (v *View) askedToList(name string) bool {
	return slices.Contains(v.Options.List, name) || slices.Contains(v.Options.List, listAll)
}

// arrayFiles names the whole-array files of a node: all, or those to list.
func (v *View) arrayFiles(node *tree.Node, onlyListed bool) (names []string) {
	if node.Array == nil {
		return nil
	}
	d := &node.Array.Description
	for _, f := range formats {
		dear := f.readsAll && tooManyToList(d.Shape) || f.build == nil && netcdf.StringCount(d) > maxListedValues
		if f.fits(d) && (!onlyListed || !dear && (f.listed || v.askedToList(f.extension))) {
			names = append(names, f.fileName())
		}
	}
	return names
}

// dataName is a name such as data@0:10.F.npy or tree.nc, taken apart.
type dataName struct {
	format
	subgroups bool
	selected  bool
	selection string
}

func parseDataName(name string) (parsed dataName, ok bool) {
	stem := ""
	for _, f := range formats {
		if rest, found := strings.CutSuffix(name, "."+f.extension); found && len(f.extension) > len(parsed.extension) {
			parsed.format, stem = f, rest
		}
	}
	stem, parsed.selection, parsed.selected = strings.Cut(stem, "@")
	parsed.subgroups = stem == "tree" && parsed.extension == extensionNetCDF
	return parsed, stem == "data" || parsed.subgroups
}
