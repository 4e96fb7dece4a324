// Package formats_test has real programs read the image, volume and table formats through a mount. The
// checks are in testdata, next to the readers' libraries; expected values come from zarr-python.
package formats_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

const imageJJar = "/usr/share/java/ij.jar"

func TestReaders(t *testing.T) {
	harness.NeedFUSE(t)
	store := filepath.Join(t.TempDir(), "store")
	harness.Python(t, "testdata/make_store.py", store)
	mount := harness.Mount(t, store)

	for _, reader := range []struct {
		script, check string
		programs      []string
	}{
		{"tiff", "tifffile", nil},
		{"tiff", "pyramids", nil},
		{"tiff", "libtiff", []string{"tiffcp", "tiffinfo"}},
		{"tiff", "vips", []string{"vips"}},
		{"tiff", "gdal", []string{"gdal_translate", "gdalinfo", "gdallocationinfo"}},
		{"tiff", "imagej", []string{"java"}},
		{"volumes", "nibabel", nil},
		{"volumes", "nifti_tool", []string{"nifti_tool"}},
		{"volumes", "mrcfile", nil},
		{"volumes", "pynrrd", nil},
		{"volumes", "teem", []string{"teem-unu"}},
		{"tables", "csv", nil},
		{"tables", "png", nil},
		{"tables", "jsonl", nil},
	} {
		t.Run(reader.check, func(t *testing.T) {
			t.Parallel()
			for _, program := range reader.programs {
				harness.Need(t, program)
			}
			if _, err := os.Stat(imageJJar); reader.check == "imagej" && err != nil {
				harness.Unavailable(t, "ImageJ is not installed: %v", err)
			}
			script := filepath.Join("testdata", "check_"+reader.script+".py")
			if got := strings.TrimSpace(harness.Python(t, script, reader.check, store, mount.Dir)); got != "passed" {
				t.Errorf("%s printed %q", script, got)
			}
		})
	}
}
