package source_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/source"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// isolate hides the machine's own cloud settings, and keeps the SDKs from any metadata service.
func isolate(t *testing.T) {
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		if family, _, _ := strings.Cut(name, "_"); family == "AWS" || family == "AZURE" || family == "GOOGLE" || family == "STORAGE" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "credentials"))
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", os.DevNull)
}

func tryOpen(t *testing.T, options source.Options, location string) (store.Store, error) {
	opener, err := source.NewOpener(options)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = opener.Close() })
	return opener.Open(t.Context(), location)
}

func open(t *testing.T, options source.Options, location string) store.Store {
	t.Helper()
	s, err := tryOpen(t, options, location)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func zipped(t *testing.T, name, content string) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	member, err := writer.Create(name)
	if err == nil {
		_, err = member.Write([]byte(content))
	}
	if err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func TestKindsAreRecognised(t *testing.T) {
	dir := t.TempDir()
	put := storetest.Writer(t, dir)
	for _, name := range []string{"plain.zarr/x", "plain.zarr/node/x", "bare/x", "two words/x"} {
		put(name, []byte("data"))
	}
	put("bare/.zmetadata", []byte("not JSON"))
	for _, name := range []string{"a.zip", "A.ZIP", "download"} {
		put(name, zipped(t, "x", "data"))
	}
	for _, name := range []string{"refs.json", "refs.txt"} {
		put(name, []byte("\xef\xbb\xbf\n"+`{".zgroup": "{\"zarr_format\": 2}", "x": "data"}`))
	}
	// This frame of zstd has one raw block.
	const frame = "\x28\xb5\x2f\xfd\x20\x1c\xe1\x00\x00" + `{".zgroup":"{}", "x":"data"}`
	put("refs.json.zst", []byte(frame))
	put("packed", []byte(frame))
	web := serve(t, slowstore.Handler(dir, slowstore.Options{}).ServeHTTP)
	withIndexPages := serve(t, http.FileServer(http.Dir(dir)).ServeHTTP)
	for _, root := range []string{dir, "file://" + dir, web, withIndexPages} {
		for _, name := range []string{
			"plain.zarr", "plain.zarr/node", "bare", "bare/", "two words", "a.zip", "A.ZIP", "download", "refs.json", "refs.txt",
			"refs.json.zst", "packed",
		} {
			storetest.Want(t, open(t, source.Options{}, root+"/"+name), "x", store.Request{}, []byte("data"))
		}
	}
	var counters store.Counters
	if open(t, source.Options{Counters: &counters}, web+"/plain.zarr/node"); counters.Requests.Load() != 0 {
		t.Errorf("opening a plain Zarr URL took %d requests", counters.Requests.Load())
	}
}

func TestBadSourcesAreExplained(t *testing.T) {
	isolate(t)
	dir := t.TempDir()
	put := storetest.Writer(t, dir)
	put("notes.txt", []byte("hello"))
	put("store.tar.gz", []byte("\x1f\x8b\x08"))
	put("page.zip", []byte("<html>"))
	put("zarr.json", []byte("{}"))
	web := serve(t, http.NotFound)
	for location, cause := range map[string]string{
		"":                                      "empty",
		dir + "/absent":                         "no such file",
		dir + "/notes.txt":                      "not a Zarr store",
		dir + "/store.tar.gz":                   "not a Zarr store",
		dir + "/page.zip":                       "not a zip archive",
		dir + "/zarr.json":                      "name the folder",
		web + "/absent.zip?sig=secret":          "no such key",
		"ftp://me:secret@127.0.0.1/a.zarr":      "not supported",
		"http://me:secret@127.0.0.1:x/?secret":  "not a valid URL",
		"s3://key:secret@bucket/a.zarr":         "bucket name",
		"gs://bucket/a.zarr":                    "no Google credentials",
		"az://container/a.zarr?sv=1&sig=secret": "AZURE_STORAGE_ACCOUNT",
	} {
		_, err := tryOpen(t, source.Options{}, location)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: %v; want one line that says %q", location, err, cause)
		}
	}
}

func TestTargetsOfReferences(t *testing.T) {
	dir := t.TempDir()
	put := storetest.Writer(t, dir)
	files := slowstore.Handler(dir, slowstore.Options{})
	other := serve(t, files.ServeHTTP)
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved.bin" {
			http.Redirect(w, r, other+"/open.bin", http.StatusFound)
			return
		}
		if signed := r.URL.RawQuery == "sig=secret"; signed == (r.URL.Path == "/open.bin") {
			t.Errorf("asked for %s", r.URL)
		}
		files.ServeHTTP(w, r)
	})
	for _, name := range []string{"refs/a b.bin", "above.bin", "open.bin"} {
		put(name, []byte("..data.."))
	}
	targets := []struct {
		target        string
		refusedRemote string
	}{
		{"a b.bin", ""}, {"./a b.bin", ""}, {"../above.bin", ""}, {home + "/open.bin", ""},
		{other + "/open.bin", "another host"},
		{home + "/moved.bin", "another host"},
		{filepath.Join(dir, "open.bin"), "local files"},
		{"file://" + dir + "/refs/a%20b.bin", "local files"},
		{"FILE://" + dir + "/open.bin", "local files"},
		{"../../" + filepath.Base(dir) + "/open.bin", "outside"},
	}
	document := []byte(`{"lost": ["lost.bin", 2, 4]`)
	for i, c := range targets {
		document = fmt.Appendf(document, `, "%d": [%q, 2, 4]`, i, c.target)
	}
	put("refs/all.json", append(document, '}'))
	local := open(t, source.Options{}, filepath.Join(dir, "refs/all.json"))
	remote := open(t, source.Options{}, home+"/refs/all.json?sig=secret")
	for i, c := range targets {
		key := fmt.Sprint(i)
		storetest.Want(t, local, key, store.Request{}, []byte("data"))
		if c.refusedRemote == "" {
			storetest.Want(t, remote, key, store.Request{}, []byte("data"))
		} else {
			_ = storetest.WantFailure(t, remote, key, c.refusedRemote)
		}
	}
	for _, s := range []store.Store{local, remote} {
		_ = storetest.WantFailure(t, s, "lost", "lost.bin")
	}
}
