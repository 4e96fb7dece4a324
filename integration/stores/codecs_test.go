package stores

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestCompressedReferencesIntoTIFFFiles(t *testing.T) {
	harness.Need(t, "gdal_translate")
	folder := t.TempDir()
	harness.Python(t, "testdata/tiff_references.py", folder)
	for _, name := range []string{"lzw", "horizontal", "floating-point", "packbits"} {
		path := filepath.Join(folder, name)
		harness.WantBytes(t, name, harness.Mount(t, path+".json.gz").Read(t, "data.raw"), harness.ReadFile(t, path+".raw"))
	}
}

func TestEveryCommandRefusesN5(t *testing.T) {
	folder := t.TempDir()
	harness.WriteFile(t, filepath.Join(folder, "raw", "attributes.json"), []byte(`{"dimensions":[4],"blockSize":[2],"dataType":"uint8"}`))
	if result := harness.Zarrfs(t, "verify", folder); result.Status == 0 || !strings.Contains(result.Stdout, "format N5") {
		t.Errorf("verify of a container without a version: %+v", result)
	}
	harness.WriteFile(t, filepath.Join(folder, "attributes.json"), []byte(`{"n5":"4.0.0"}`))
	for _, args := range [][]string{{"info", folder}, {"verify", folder}, {"mount", folder, harness.Mountpoint(t)}} {
		if result := harness.Zarrfs(t, args...); result.Status == 0 || !strings.Contains(result.Stderr, "format N5") {
			t.Errorf("%s: %+v", args[0], result)
		}
	}
}
