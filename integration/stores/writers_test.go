package stores

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

type interpreter func(t testing.TB, script string, args ...string) string

var shownVersions = []string{"3", "2"}

func TestWrittenByZarrPython(t *testing.T) {
	checkWriter(t, harness.Python, "testdata/write_zarr_python.py", "testdata/read_zarr_python.py")
}

func TestWrittenByTensorstore(t *testing.T) {
	checkWriter(t, harness.TensorstorePython, "testdata/write_tensorstore.py", "testdata/read_tensorstore.py")
}

// checkWriter has a library write its arrays, compares the mount's files with NumPy's answers, and has the same
// library read the mount as a store.
func checkWriter(t *testing.T, python interpreter, writer, reader string) {
	harness.NeedFUSE(t)
	root := t.TempDir()
	python(t, writer, root)
	store, files, values := filepath.Join(root, "store"), filepath.Join(root, "files"), filepath.Join(root, "values")
	read := func(t *testing.T, script string, mount *harness.Mounted) {
		answers, err := os.ReadDir(values)
		if checked := strings.Count(python(t, script, mount.Dir, values), "\n"); err != nil || checked != len(answers) {
			t.Errorf("%s checked %d of %d arrays (%v)", script, checked, len(answers), err)
		}
	}
	t.Run("directory", func(t *testing.T) {
		mount := harness.Mount(t, store)
		compareFiles(t, mount, files)
		read(t, "testdata/read_numpy.py", mount)
	})
	for name, method := range map[string]uint16{"stored zip": zip.Store, "deflated zip": zip.Deflate} {
		t.Run(name, func(t *testing.T) { compareFiles(t, harness.Mount(t, zipped(t, store, method)), files) })
	}
	for _, version := range shownVersions {
		t.Run("as a v"+version+" store", func(t *testing.T) { read(t, reader, harness.Mount(t, "--zarr-format", version, store)) })
	}
}

// eachFile visits the files below a folder, by their relative names.
func eachFile(t *testing.T, folder string, visit func(name string, content []byte) error) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return visit(name, harness.ReadFile(t, filepath.Join(folder, name)))
	})
	if err != nil {
		t.Fatal(err)
	}
}

func compareFiles(t *testing.T, mount *harness.Mounted, answers string) {
	t.Helper()
	eachFile(t, answers, func(name string, want []byte) error {
		if got, err := os.ReadFile(mount.Path(name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %.32x (%d bytes, %v), want %.32x (%d bytes)", name, got, len(got), err, want, len(want))
		}
		return nil
	})
}

func zipped(t *testing.T, folder string, method uint16) string {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	eachFile(t, folder, func(name string, data []byte) error {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		if err == nil {
			_, err = member.Write(data)
		}
		return err
	})
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "store.zip")
	harness.WriteFile(t, path, content.Bytes())
	return path
}
