package zarrfs_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"go.uber.org/goleak"

	"github.com/zarrfs/zarrfs"
	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	small = harness.Array{Rows: 5, Columns: 7, ChunkRows: 3, ChunkColumns: 4}
	// large takes more blocks than one copy may hold, and each of its rows of chunks is one block.
	large = harness.Array{Rows: 2500, Columns: 1024, ChunkRows: 256, ChunkColumns: 512}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newStore writes a group that holds an array as "a".
func newStore(t *testing.T, array harness.Array) string {
	t.Helper()
	store := t.TempDir()
	harness.WriteGroup(t, store)
	array.Write(t, filepath.Join(store, "a"))
	return store
}

func open(t *testing.T, options zarrfs.Options, sources ...string) *zarrfs.FS {
	t.Helper()
	files := must(zarrfs.Open(t.Context(), options, sources...))
	t.Cleanup(func() { files.Close() })
	return files
}

func openFile(t *testing.T, files *zarrfs.FS, name string) *zarrfs.File {
	t.Helper()
	file := must(files.OpenContext(t.Context(), name))
	t.Cleanup(func() { file.Close() })
	return file
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got the error %v, want %v", what, got, want)
	}
}

func TestTheTreeIsAValidFS(t *testing.T) {
	store := newStore(t, small)
	for name, test := range map[string]struct {
		files    *zarrfs.FS
		expected []string
	}{
		"a group":   {open(t, zarrfs.Options{}, store), []string{"zarr.json", "data.nc", "a/data.raw", "a/data.npy", "a/c/1/1"}},
		"version 2": {open(t, zarrfs.Options{ZarrFormat: 2, List: []string{"all"}}, store), []string{".zgroup", "a/data.csv", "a/1/1"}},
		"a stack":   {open(t, zarrfs.Options{Stack: "run"}, store, store), []string{"a/c/1/1/1"}},
	} {
		if err := fstest.TestFS(test.files, test.expected...); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOpenLeavesTheProcessAlone(t *testing.T) {
	threads, limit := runtime.GOMAXPROCS(0), debug.SetMemoryLimit(-1)
	files := open(t, zarrfs.Options{Memory: 32 << 20}, newStore(t, small))
	harness.WantBytes(t, "data.raw", must(fs.ReadFile(files, "a/data.raw")), small.Raw())
	if runtime.GOMAXPROCS(0) != threads || debug.SetMemoryLimit(-1) != limit {
		t.Error("GOMAXPROCS or the collector's limit has changed")
	}
}

func TestOpenRefuses(t *testing.T) {
	store := newStore(t, small)
	for cause, test := range map[string]struct {
		options zarrfs.Options
		sources []string
	}{
		"SOURCE is missing": {},
		"--stack":           {sources: []string{store, store}},
		"negative":          {zarrfs.Options{Memory: -1}, []string{store}},
		"not a Zarr store":  {sources: []string{t.TempDir()}},
		`named "b"`:         {zarrfs.Options{Stack: "run", PadValues: map[string]string{"b": "1"}}, []string{store}},
	} {
		if _, err := zarrfs.Open(t.Context(), test.options, test.sources...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error that says %q", err, cause)
		}
	}
}

func TestNames(t *testing.T) {
	files := open(t, zarrfs.Options{}, newStore(t, small))
	harness.WantBytes(t, "a selection", must(fs.ReadFile(files, "a/data@y=1.raw")), small.Raw()[7*4:14*4])
	if !bytes.Contains(must(fs.ReadFile(files, ".zarrfs/stats.json")), []byte(`"bytes_served": 28`)) {
		t.Error("the counters do not show the read")
	}
	for name, want := range map[string]error{
		"b": fs.ErrNotExist, "a/data@y=9.raw": fs.ErrNotExist, "a/data.raw/x": fs.ErrNotExist,
		"": fs.ErrInvalid, "/a": fs.ErrInvalid, "a/../a": fs.ErrInvalid,
	} {
		file, err := files.Open(name)
		if wantError(t, name, err, want); file != nil {
			t.Errorf("%q: a file came with the error", name)
		}
	}
}

func TestCopiesAndReadsAtOnce(t *testing.T) {
	files, want := open(t, zarrfs.Options{Memory: 16 << 20}, newStore(t, large)), large.Raw()
	shared := openFile(t, files, "a/data.raw")
	var readers sync.WaitGroup
	for i := range 8 {
		start, length := int64(i*1_000_003), int64(len(want)-i*1_111_111)
		readers.Go(func() {
			var got bytes.Buffer
			file := openFile(t, files, "a/data.raw")
			must(file.Seek(start, io.SeekStart))
			n := must(file.CopyN(&got, length))
			harness.WantBytes(t, "a range", got.Bytes(), want[start:start+length])
			must(io.Copy(&got, file))
			if harness.WantBytes(t, "the rest", got.Bytes(), want[start:]); n != length {
				t.Errorf("CopyN counted %d bytes of %d", n, length)
			}
		})
		readers.Go(func() {
			harness.WantBytes(t, "a section", must(io.ReadAll(io.NewSectionReader(shared, start, 70_000))), want[start:start+70_000])
		})
	}
	readers.Wait()
}

// stalledWriter reports its first write, and fails it when the test has ended.
type stalledWriter struct {
	t       *testing.T
	stalled *sync.WaitGroup
}

func (w stalledWriter) Write([]byte) (int, error) {
	w.stalled.Done()
	<-w.t.Context().Done()
	return 0, io.ErrClosedPipe
}

func TestStalledCopiesHoldLittleAndBlockNobody(t *testing.T) {
	files := open(t, zarrfs.Options{Memory: 16 << 20}, newStore(t, large))
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	var stalled, ended sync.WaitGroup
	t.Cleanup(ended.Wait)
	for range 64 {
		file := must(files.OpenContext(context.Background(), "a/data.raw")) // The copy must end by its writer.
		stalled.Add(1)
		ended.Go(func() {
			defer file.Close()
			_, err := file.WriteTo(stalledWriter{t, &stalled})
			wantError(t, "a failed write", err, io.ErrClosedPipe)
		})
	}
	stalled.Wait()
	if grown := heap() - before; grown > 40<<20 {
		t.Errorf("64 stalled copies hold %d MiB", grown>>20)
	}
	var got bytes.Buffer
	must(openFile(t, files, "a/data.raw").WriteTo(&got))
	harness.WantBytes(t, "data.raw", got.Bytes(), large.Raw())
}

func TestDamageIsAnError(t *testing.T) {
	store := newStore(t, large)
	harness.WriteFile(t, filepath.Join(store, "a/c/2/1"), []byte("damaged"))
	files := open(t, zarrfs.Options{}, store)
	var got bytes.Buffer
	if n, err := io.Copy(&got, openFile(t, files, "a/data.raw")); err == nil || !strings.Contains(err.Error(), "c/2/1") || n != 2<<20 {
		t.Errorf("the copy ended after %d bytes with %v", n, err)
	}
	harness.WantBytes(t, "what precedes the damage", got.Bytes(), large.Raw()[:2<<20])
	// The size of text depends on the values, so there is none to give.
	if info, err := files.Stat("a/data@y=600.csv"); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a text file of a damaged chunk: %v, %v", info, err)
	}
}

func TestChangesShow(t *testing.T) {
	store := newStore(t, small)
	harness.LetTheClockTick()
	following, fixed := open(t, zarrfs.Options{TTL: zarrfs.Always}, store), open(t, zarrfs.Options{TTL: zarrfs.Never}, store)
	read := func(files *zarrfs.FS, want harness.Array) (version string) {
		file := openFile(t, files, "a/data.raw")
		harness.WantBytes(t, "data.raw", must(io.ReadAll(file)), want.Raw())
		return file.Version()
	}
	first, other := read(following, small), read(fixed, small)
	if read(following, small) != first || other == first {
		t.Error("a version must last while nothing changes, and belong to one FS")
	}
	changed := small
	changed.Seed = 1
	changed.Write(t, filepath.Join(store, "a"))
	if read(following, changed) == first || read(fixed, small) != other {
		t.Error("a version must change with the bytes, and only then")
	}
}

func TestCloseAndCancelEndReadsThatWait(t *testing.T) {
	store, waiting := newStore(t, small), make(chan struct{}, 100)
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/c/") {
			waiting <- struct{}{}
			<-r.Context().Done()
		}
		http.FileServerFS(os.DirFS(store)).ServeHTTP(w, r)
	}))
	defer host.Close()
	for name, test := range map[string]struct {
		end  func(*zarrfs.FS, *zarrfs.File, context.CancelFunc)
		want error
	}{
		"the FS":      {func(files *zarrfs.FS, _ *zarrfs.File, _ context.CancelFunc) { files.Close() }, fs.ErrClosed},
		"the file":    {func(_ *zarrfs.FS, file *zarrfs.File, _ context.CancelFunc) { file.Close() }, fs.ErrClosed},
		"the context": {func(_ *zarrfs.FS, _ *zarrfs.File, cancel context.CancelFunc) { cancel() }, context.Canceled},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		files := open(t, zarrfs.Options{}, host.URL)
		file := must(files.OpenContext(ctx, "a/c/0/0"))
		var ending sync.WaitGroup
		ending.Go(func() {
			<-waiting
			test.end(files, file, cancel)
		})
		_, err := file.Read(make([]byte, 4))
		wantError(t, "ending "+name, err, test.want)
		_, err = file.ReadAt(make([]byte, 4), 0)
		wantError(t, "after ending "+name, err, test.want)
		ending.Wait()
		cancel()
		files.Close()
		_, err = files.Open("a")
		wantError(t, "opening after Close", err, fs.ErrClosed)
	}
}
