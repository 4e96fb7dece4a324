package view

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/conventions"
	"github.com/zarrfs/zarrfs/view/arrange"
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
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// Past these, finding a file's size is too dear for it to be listed.
const (
	maxListedValues   = 1_000_000
	maxListedChildren = 1000
)

const (
	extensionNetCDF = "nc"
	extensionCSV    = "csv"
	extensionSlide  = "slide.tif"
	treeFile        = "tree.nc"
	listAll         = "all"
)

// format is one way to show a whole array, as data.EXTENSION.
type format struct {
	extension string
	// takes says in words what fits.
	takes    string
	listed   bool // by default
	readsAll bool // its size or header depends on every value
	// valuesOnly is set for a format that holds nothing of the model, which then need not be read.
	valuesOnly bool
	// needsSteps is set for a format whose header cannot leave the voxel size out.
	needsSteps bool
	fits       func(dataset.Variable) bool
	build      func(dataset.Context, dataset.Variable) (layout.Layout, error)
	// offered is nil unless coordinates decide whether there is a file, which is then all that a listing reads.
	offered func(*zarrcore.Reading, dataset.Variable) bool
	// objection, unless nil, gives the reason why a format that fits would lose what an array means.
	objection func(*conventions.Model) error
	// buildPyramid is nil unless the format can hold several levels.
	buildPyramid pyramidBuilder
}

// described adapts the test of a format that depends only on an array's shape and type.
func described(fits func(*meta.Description) bool) func(dataset.Variable) bool {
	return func(v dataset.Variable) bool { return fits(&v.Array.Description) }
}

const (
	takesFixedSize = "the format takes elements of a fixed size"
	takesNetCDF    = "NetCDF takes numbers, times and text, on at most 32 axes"
)

var formats = []format{
	{extension: "raw", takes: takesFixedSize, valuesOnly: true, listed: true, fits: described(fixedSize), build: func(_ dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return layout.Whole(v.Array), nil
	}},
	{extension: "F.raw", takes: takesFixedSize, valuesOnly: true, fits: described(fixedSize), build: func(_ dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return layout.Whole(v.Array.Reversed()), nil
	}},
	{extension: "npy", takes: takesFixedSize, valuesOnly: true, listed: true, fits: described(npy.Fits), build: func(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return npy.Build(c, v, false)
	}},
	{extension: "F.npy", takes: takesFixedSize, valuesOnly: true, fits: described(npy.Fits), build: func(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return npy.Build(c, v, true)
	}},
	{extension: "jsonl", takes: jsonl.Takes, valuesOnly: true, listed: true, readsAll: true, fits: described(jsonl.Fits), build: jsonl.Build},
	{extension: extensionNetCDF, takes: takesNetCDF, listed: true, fits: described(netcdf.Fits), build: func(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
		return netcdf.Build(c, v.WithCompanions())
	}},
	{extension: "tif", takes: tiff.Takes, listed: true, fits: described(tiff.Fits), build: tiff.Build},
	{extension: extensionGeoTIFF, takes: takesFixedSize, listed: true, fits: described(fixedSize), offered: tiff.HasGeo, build: tiff.BuildGeo},
	pyramidFormat("ome.tif", tiff.TakesOME, described(tiff.FitsOME), tiff.BuildOME),
	pyramidFormat(extensionSlide, tiff.TakesSlide, tiff.FitsSlide, tiff.BuildSlide),
	{extension: "nii", takes: nifti.Takes, needsSteps: true, fits: nifti.Fits, objection: arrange.CheckOrientation, build: nifti.Build},
	{extension: "mrc", takes: mrc.Takes, needsSteps: true, fits: mrc.Fits, objection: mrc.CheckOrientation, build: mrc.Build},
	{extension: "nrrd", takes: nrrd.Takes, needsSteps: true, fits: nrrd.Fits, objection: arrange.CheckOrientation, build: nrrd.Build},
	{extension: extensionCSV, takes: csv.Takes, valuesOnly: true, readsAll: true, fits: described(csv.Fits), build: csv.Build},
	{extension: "png", takes: png.Takes, readsAll: true, fits: png.Fits, build: png.Build},
}

func fixedSize(d *meta.Description) bool { return !d.Type.Variable() }

func (f format) fileName() string { return "data." + f.extension }

// CheckList fails if a name is not one that Options.List takes.
func CheckList(names []string) error {
	known := []string{listAll, treeFile, tableFile}
	for _, f := range formats {
		known = append(known, f.extension)
	}
	for _, name := range names {
		if !slices.Contains(known, name) && !isEachName(name) {
			return fmt.Errorf("unknown format %q; choose from %s, or a folder such as each.tif", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func (v *View) askedToList(name string) bool {
	return slices.Contains(v.Options.List, name) || slices.Contains(v.Options.List, listAll)
}

// arrayFiles names the whole-array files of a node: all, or those to list.
func (v *View) arrayFiles(ctx context.Context, at place, onlyListed bool) (names []string) {
	if at.Array == nil {
		return nil
	}
	shown, err := v.variable(ctx, at, v.modelRecipe(at.Node))
	if err != nil { // the files that need the model will report this
		shown = dataset.NewVariable(at.variableName(), at.Array, nil)
	}
	d := &at.Array.Description
	for _, f := range formats {
		dear := f.readsAll && readingCost(d) > maxListedValues || f.extension == extensionNetCDF && netCDFCost(d) > maxListedValues
		if (!onlyListed || !dear && (f.listed || v.askedToList(f.extension))) && f.fits(shown) &&
			(f.objection == nil || f.objection(shown.Model) == nil) &&
			(f.offered == nil || f.offered(zarrcore.NewReading(ctx), shown)) {
			names = append(names, f.fileName())
		}
	}
	return names
}

// dataName is a name such as data@0:10.F.npy, tree.nc, table.csv or each@month.nc, taken apart.
type dataName struct {
	format
	subgroups, table, folder bool
	selected                 bool
	selection                string
}

func parseDataName(name string) (parsed dataName, ok bool) {
	stem := ""
	for _, f := range formats {
		if rest, found := strings.CutSuffix(name, "."+f.extension); found && len(f.extension) > len(parsed.extension) {
			parsed.format, stem = f, rest
		}
	}
	if rest, found := strings.CutSuffix(name, "."+tableFile); found && strings.HasPrefix(name, "each") {
		parsed.table, stem = true, rest
	}
	stem, parsed.selection, parsed.selected = strings.Cut(stem, "@")
	parsed.subgroups = stem == "tree" && parsed.extension == extensionNetCDF
	parsed.folder = stem == "each" && (parsed.selection != "" || !parsed.selected) && !strings.Contains(name, "/")
	if stem == "table" && parsed.extension == extensionCSV {
		parsed.table = true
	}
	parsed.valuesOnly = parsed.valuesOnly && !parsed.table
	return parsed, stem == "data" || parsed.subgroups || parsed.folder || stem == "table" && parsed.table
}
