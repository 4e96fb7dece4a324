package netcdf_test

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// The shape of tas in the climate stores.
const steps, rows, columns = 10, 91, 130

// numbersIn returns the numbers among the words of a program's output.
func numbersIn(output string) []float64 {
	var numbers []float64
	for word := range strings.FieldsSeq(strings.ReplaceAll(output, ",", " ")) {
		if number, err := strconv.ParseFloat(word, 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func wantNumbers(t *testing.T, output string, want ...float64) {
	t.Helper()
	if got := numbersIn(output); !slices.Equal(got, want) {
		t.Errorf("got %d numbers, ending in %v; want %d, ending in %v", len(got), got[max(len(got)-5, 0):], len(want), want[max(len(want)-5, 0):])
	}
}

// field is the values of tas from a time step on.
func field(first int) (values []float64) {
	for time := first; time < steps; time++ {
		for y := range rows {
			for x := range columns {
				values = append(values, numbered(time, y, x))
			}
		}
	}
	return values
}

// present is all values of tas but the missing one, which is the second.
func present() []float64 { return slices.Delete(field(0), 1, 2) }

func ncdumpValues(t *testing.T, file string) string {
	t.Helper()
	_, data, _ := strings.Cut(harness.Run(t, "ncdump", "-p", "9", "-v", "tas", file), "data:")
	return data
}

func ncksValues(t *testing.T, file string, args ...string) string {
	t.Helper()
	return harness.Run(t, "ncks", append(args, "-H", "-C", "-s", "%.9g ", file)...)
}

func lastPoint(t *testing.T, file string) string {
	t.Helper()
	return ncksValues(t, file, "-v", "tas", "-d", "lat,-1", "-d", "lon,-1")
}

func lastSeries() (values []float64) {
	for time := range steps {
		values = append(values, numbered(time, rows-1, columns-1))
	}
	return values
}

var (
	last     = numbered(steps-1, rows-1, columns-1)
	lastMean = (numbered(0, rows-1, columns-1) + last) / 2
)

var programs = map[string]func(t *testing.T, file string){
	"ncdump": func(t *testing.T, file string) {
		wantNumbers(t, ncdumpValues(t, file), present()...)
	},
	"nccopy": func(t *testing.T, file string) {
		out := filepath.Join(t.TempDir(), "out.nc")
		harness.Run(t, "nccopy", file, out)
		wantNumbers(t, ncdumpValues(t, out), present()...)
	},
	"h5dump": func(t *testing.T, file string) {
		out := filepath.Join(t.TempDir(), "out.txt")
		harness.Run(t, "h5dump", "-y", "-m", "%.9g", "-o", out, "-d", "/tas", "-s", "1,0,0", "-c", "9,91,130", "-A", "0", file)
		wantNumbers(t, string(harness.ReadFile(t, out)), field(1)...)
	},
	"cdo": func(t *testing.T, file string) {
		wantNumbers(t, harness.Run(t, "cdo", "-s", "outputf,%.9g", "-seltimestep,2/10", "-selname,tas", file), field(1)...)
		if dates := strings.Fields(harness.Run(t, "cdo", "-s", "showdate", file)); len(dates) != steps || dates[steps-1] != "2001-01-10" {
			t.Errorf("dates %v", dates)
		}
	},
	"ncks": func(t *testing.T, file string) {
		wantNumbers(t, ncksValues(t, file, "-v", "tas", "-d", "time,1,"), field(1)...)
	},
	"ncra": func(t *testing.T, file string) {
		out := filepath.Join(t.TempDir(), "out.nc")
		harness.Run(t, "ncra", file, out)
		wantNumbers(t, lastPoint(t, out), lastMean)
	},
	"ncrcat": func(t *testing.T, file string) {
		out := filepath.Join(t.TempDir(), "out.nc")
		harness.Run(t, "ncrcat", file, file, out)
		wantNumbers(t, lastPoint(t, out), slices.Repeat(lastSeries(), 2)...)
	},
	"gdal": func(t *testing.T, file string) {
		variable := "NETCDF:" + file + ":tas"
		if info := harness.Run(t, "gdalinfo", variable); !strings.Contains(info, "Size is 130, 91") || !strings.Contains(info, "NoData Value=nan") {
			t.Errorf("gdalinfo:\n%s", info)
		}
		wantNumbers(t, harness.Run(t, "gdallocationinfo", "-valonly", "-geoloc", variable, "129", "45"), lastSeries()...)
	},
	"fortran": func(t *testing.T, file string) {
		program := filepath.Join(t.TempDir(), "read_tas")
		flags := strings.Fields(harness.Run(t, "nf-config", "--fflags"))
		harness.Run(t, "gfortran", append(flags, "-o", program, "testdata/read_tas.f90", "-lnetcdff")...)
		var sum float64
		for _, value := range field(steps - 1) {
			sum += value
		}
		wantNumbers(t, harness.Run(t, program, file), columns, rows, steps, last, sum)
	},
}

func TestProgramsReadTheValues(t *testing.T) {
	t.Parallel()
	file := harness.Mount(t, stores(t, "climate3.zarr")).Path("data.nc")
	for name, run := range programs {
		t.Run(name, func(t *testing.T) { run(t, file) })
	}
}

// A copy passes every name, type and attribute through netCDF-C's checks on writing.
func TestOddFilesCanBeDumpedAndCopied(t *testing.T) {
	t.Parallel()
	m := harness.Mount(t, stores(t))
	for _, store := range []string{"varied2.zarr", "varied3.zarr", "types.zarr", "markers.zarr", "awkward.zarr", "tree.zarr"} {
		t.Run(store, func(t *testing.T) {
			file, copied := m.Path(store, "tree.nc"), filepath.Join(t.TempDir(), "tree.nc")
			harness.Run(t, "h5dump", file)
			harness.Run(t, "ncks", file, filepath.Join(t.TempDir(), "out.nc"))
			harness.Run(t, "nccopy", file, copied)
			_, want, _ := strings.Cut(harness.Run(t, "ncdump", file), "data:")
			if _, got, _ := strings.Cut(harness.Run(t, "ncdump", copied), "data:"); got != want || want == "" {
				t.Error("the copy's values differ from the file's")
			}
		})
	}
}

func TestNcdumpReadsShardedV3AsV2(t *testing.T) {
	t.Parallel()
	m := harness.Mount(t, "--zarr-format", "2", stores(t, "climate3.zarr"))
	got := numbersIn(ncdumpValues(t, "file://"+m.Dir+"#mode=zarr,file"))
	if want := field(1); len(got) < len(want) || !slices.Equal(got[len(got)-len(want):], want) {
		t.Errorf("got %d numbers that do not end in those of the store", len(got))
	}
}

func TestNCZarrComesBackAsItWasWritten(t *testing.T) {
	t.Parallel()
	const description = "testdata/typed.cdl"
	store := filepath.Join(t.TempDir(), "typed.zarr")
	harness.Run(t, "ncgen", "-4", "-b", "-o", "file://"+store+"#mode=nczarr,file", description)
	got := harness.Run(t, "ncdump", harness.Mount(t, store).Path("data.nc"))
	if want := string(harness.ReadFile(t, description)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
