package formats_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestImagesMeanWhatTheirStoresMean(t *testing.T) {
	harness.NeedFUSE(t)
	t.Parallel()
	store := filepath.Join(t.TempDir(), "store")
	harness.Python(t, "testdata/make_images.py", store)
	mount := harness.Mount(t, store)

	for _, reader := range []struct {
		check, jar string
		programs   []string
	}{
		{"bioformats", harness.Tool("bioformats", "bioformats_jar", "bioformats_package.jar"), []string{"java"}},
		{"imagej", imageJJar, []string{"java", "gdalinfo"}},
		{"openslide", "", []string{"openslide-show-properties", "openslide-write-png"}},
		{"png", "", nil},
		{"nifti_zarr", "", nil},
	} {
		t.Run(reader.check, func(t *testing.T) {
			t.Parallel()
			for _, program := range reader.programs {
				harness.Need(t, program)
			}
			if _, err := os.Stat(reader.jar); reader.jar != "" && err != nil {
				harness.Unavailable(t, "%v; .ci/install installs it", err)
			}
			if got := harness.Python(t, "testdata/check_images.py", reader.check, store, mount.Dir, reader.jar); got != "passed\n" {
				t.Errorf("the check printed %q", got)
			}
		})
	}
}

func TestEveryFormatPutsAnElementInTheSamePlace(t *testing.T) {
	harness.NeedFUSE(t)
	harness.Need(t, "teem-unu")
	t.Parallel()
	store := t.TempDir()
	harness.Python(t, "testdata/check_positions.py", store)
	asked := harness.Python(t, "testdata/check_positions.py", store, harness.Mount(t, store).Dir)
	if want := "mrc nii nrrd ome.tif tif"; strings.TrimSpace(asked) != want {
		t.Errorf("the formats asked were %q, want %q", asked, want)
	}
}
