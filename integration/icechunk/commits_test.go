package icechunk

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store/icechunk/icechunktest"
	"github.com/zarrfs/zarrfs/store/storetest"
)

const edge = 16

var group = []byte(`{"zarr_format": 3, "node_type": "group"}`)

// vector is the metadata of an array of bytes with so many chunks.
func vector(chunks int) []byte {
	return fmt.Appendf(nil, `{"zarr_format": 3, "node_type": "array", "shape": [%d], "data_type": "uint8", "fill_value": 0,
		"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [%d]}}, "chunk_key_encoding": {"name": "default"},
		"codecs": [{"name": "bytes"}], "dimension_names": ["x"]}`, chunks*edge, edge)
}

// marked is a chunk that can be found again within a larger file.
func marked(name string, number int) []byte { return fmt.Appendf(nil, "<%-6s%8d>", name, number) }

type repository struct {
	*icechunktest.Repository
	dir string
}

func newRepository(t *testing.T, format int) repository {
	dir := t.TempDir()
	return repository{&icechunktest.Repository{Format: format, Put: storetest.Writer(t, dir)}, dir}
}

// commit writes the arrays a and b. The first chunk of each has the commit's number, and the second never changes.
func (r repository) commit(number int) string {
	objects := map[string][]byte{"zarr.json": group}
	for _, name := range []string{"a", "b"} {
		objects[name+"/zarr.json"], objects[name+"/c/0"], objects[name+"/c/1"] = vector(2), marked(name, number), marked("kept "+name, 0)
	}
	return r.Commit("main", r.Nodes(maps.All(objects), r.Native)...)
}

func serve(t *testing.T, dir string) (string, *slowstore.Server) {
	handler := slowstore.Handler(dir, slowstore.Options{})
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL, handler
}

func wantEIO(t *testing.T, m *harness.Mounted, file string, words ...string) {
	t.Helper()
	if _, err := os.ReadFile(m.Path(file)); !errors.Is(err, syscall.EIO) {
		t.Errorf("%s: %v, want EIO", file, err)
	}
	for _, word := range words {
		if log := string(m.Read(t, ".zarrfs/errors.log")); !strings.Contains(log, word) {
			t.Errorf("%s: the errors do not say %q:\n%s", file, word, log)
		}
	}
}

func TestABranchIsFollowedAndAnOpenFileKeepsItsCommit(t *testing.T) {
	for format := 1; format <= 2; format++ {
		r := newRepository(t, format)
		r.SetRef("tag", "first", r.commit(1))
		branch, tag := harness.Mount(t, "--ttl", "0s", r.dir), harness.Mount(t, "--ttl", "0s", "--ref", "first", r.dir)
		old, unread := branch.Read(t, "a/data.raw"), harness.Open(t, branch.Path("b/data.raw"))
		r.commit(2)
		harness.WantBytes(t, "the branch", branch.Read(t, "a/data.raw")[:edge], marked("a", 2))
		harness.WantBytes(t, "the branch", branch.Read(t, "b/data.raw")[:edge], marked("b", 2))
		harness.WantBytes(t, "the tag", tag.Read(t, "a/data.raw"), old)
		got, err := io.ReadAll(unread)
		if err != nil || !bytes.HasPrefix(got, marked("b", 1)) {
			t.Errorf("format %d: the file that was open gives %q, %v", format, got, err)
		}
	}
}

func TestNoFileMixesTwoCommits(t *testing.T) {
	r := newRepository(t, 2)
	r.commit(0)
	// There is a new commit whenever the branch is asked about.
	var writing sync.Mutex
	number, files := 0, slowstore.Handler(r.dir, slowstore.Options{})
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/repo" {
			writing.Lock()
			defer writing.Unlock()
			number++
			r.commit(number)
		}
		files.ServeHTTP(reply, request)
	}))
	t.Cleanup(server.Close)
	mounts := []*harness.Mounted{harness.Mount(t, "--ttl", "0s", server.URL), harness.Mount(t, "--ttl", "0s", "--concat", "x", server.URL)}
	for range 3 {
		for _, m := range mounts {
			file := m.Read(t, "data.nc")
			_, after, _ := bytes.Cut(file, []byte("<a     "))
			if len(after) < edge || !bytes.Contains(file, append([]byte("<b     "), after[:9]...)) {
				t.Fatalf("a is of commit %.8s, and b is not", after)
			}
		}
	}
}

// Commits share one cache and its loads, so each of these readers meets the chunks and shard indexes of the others.
func TestFilesOfSeveralCommitsAreReadAtOnce(t *testing.T) {
	const commits, shards = 6, 40
	sharded := bytes.Replace(vector(2*shards), []byte(`[16]}}`), []byte(`[32]}}`), 1)
	sharded = bytes.Replace(sharded, []byte(`[{"name": "bytes"}]`), []byte(`[{"name": "sharding_indexed", "configuration": {"chunk_shape": [16],
		"codecs": [{"name": "bytes"}], "index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}]}}]`), 1)
	r := newRepository(t, 2)
	r.commit(0)
	server := httptest.NewServer(slowstore.Handler(r.dir, slowstore.Options{Latency: time.Millisecond}))
	t.Cleanup(server.Close)
	want := map[*os.File][]byte{}
	mounts := []*harness.Mounted{harness.Mount(t, "--ttl", "0s", r.dir), harness.Mount(t, "--ttl", "0s", server.URL)}
	for number := range commits {
		objects, values := map[string][]byte{"plain/zarr.json": vector(2 * shards), "sharded/zarr.json": sharded}, []byte(nil)
		for i := range shards {
			// Some shards are absent, some outlast a commit, and the order within them varies.
			version := number / (1 + i%3)
			if (i+version)%5 == 0 {
				values = append(values, make([]byte, 2*edge)...)
				continue
			}
			halves, first := [2][]byte{marked(fmt.Sprint("a", i), version), marked(fmt.Sprint("b", i), version)}, version%2
			index, _ := binary.Append(nil, binary.LittleEndian, []int64{int64(first * edge), edge, int64((1 - first) * edge), edge})
			objects[fmt.Sprint("sharded/c/", i)] = slices.Concat(halves[first], halves[1-first], index)
			objects[fmt.Sprint("plain/c/", 2*i)], objects[fmt.Sprint("plain/c/", 2*i+1)] = halves[0], halves[1]
			values = slices.Concat(values, halves[0], halves[1])
		}
		r.Commit("main", r.Nodes(maps.All(objects), r.Native)...)
		for _, m := range mounts {
			want[harness.Open(t, m.Path("plain/data.raw"))], want[harness.Open(t, m.Path("sharded/data.raw"))] = values, values
		}
	}
	var readers sync.WaitGroup
	for file, values := range want {
		readers.Go(func() {
			if got, err := io.ReadAll(file); err != nil || !bytes.Equal(got, values) {
				t.Errorf("%s: %v, and\n%q, want\n%q", file.Name(), err, got, values)
			}
		})
	}
	readers.Wait()
}

func TestInfoShowsTheSnapshotAndRefs(t *testing.T) {
	r := newRepository(t, 2)
	first := r.commit(1)
	r.SetRef("tag", "v1", first)
	second := r.commit(2)
	text := harness.Zarrfs(t, "info", "--ref", "v1", r.dir).Stdout
	for _, want := range []string{"Icechunk", first + " (tag v1)", "main  " + second, "2023-11-14T22:13:20Z", "a test's commit", "data.raw"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	var info struct {
		Repositories []struct {
			Ref  struct{ Snapshot string }
			Refs []struct{ Kind, Name, Snapshot string }
		}
		Nodes []struct{ Path string }
	}
	err := json.Unmarshal([]byte(harness.Zarrfs(t, "info", "--json", r.dir).Stdout), &info)
	if want := fmt.Sprintf("{[{{%s} [{branch main %[1]s} {tag v1 %s}]}] [{/} {/a} {/b}]}", second, first); err != nil || fmt.Sprint(info) != want {
		t.Errorf("got %v, %v; want %s", info, err, want)
	}
}

func TestARepositoryIsRecognisedUnderAnyName(t *testing.T) {
	dir := t.TempDir()
	var archive bytes.Buffer
	r := newRepository(t, 1)
	r.commit(1)
	writer := zip.NewWriter(&archive)
	err := errors.Join(os.CopyFS(dir+"/named.zarr", os.DirFS(r.dir)), os.CopyFS(dir+"/bare", os.DirFS(r.dir)), writer.AddFS(os.DirFS(r.dir)), writer.Close())
	if err != nil {
		t.Fatal(err)
	}
	harness.WriteFile(t, dir+"/packed.zip", archive.Bytes())
	web, _ := serve(t, dir)
	for _, root := range []string{dir, web} {
		for _, name := range []string{"named.zarr", "bare", "bare/", "packed.zip"} {
			if result := harness.Zarrfs(t, "cat", root+"/"+name, "a/c/0"); result.Stdout != string(marked("a", 1)) {
				t.Errorf("%s/%s: %+v", root, name, result)
			}
		}
	}
}

func TestAnOldRepositoryAtABucketsRoot(t *testing.T) {
	r := newRepository(t, 1)
	r.commit(1)
	// Its keys begin with a slash, and the bucket forbids listing.
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		key, ok := strings.CutPrefix(request.URL.Path, "/bucket//")
		if data, err := os.ReadFile(filepath.Join(r.dir, key)); ok && err == nil {
			reply.Header().Set("Content-Type", "application/octet-stream")
			http.ServeContent(reply, request, "", modified, bytes.NewReader(data))
		} else {
			http.Error(reply, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		}
	}))
	defer server.Close()
	if result := harness.Zarrfs(t, "cat", "--endpoint-url", server.URL, "--no-sign-request", "s3://bucket", "a/c/0"); result.Stdout != string(marked("a", 1)) {
		t.Errorf("%+v", result)
	}
}

func TestWhatCannotBeMountedIsExplained(t *testing.T) {
	written := filepath.Join(harness.Root(), "store/icechunk/testdata/format2")
	plain, lost := t.TempDir(), t.TempDir()
	harness.WriteGroup(t, plain)
	if err := errors.Join(os.CopyFS(lost, os.DirFS(written)), os.Remove(lost+"/repo")); err != nil {
		t.Fatal(err)
	}
	for words, arguments := range map[string][]string{
		"--ref is for Icechunk":      {"--ref", "main", plain},
		"refs cannot be read":        {lost},
		"no branch, tag or snapshot": {"--ref", "gone", written},
		"OLD=NEW":                    {"--map-target", "s3://bucket/", written},
	} {
		if result := harness.Zarrfs(t, append([]string{"info"}, arguments...)...); result.Status == 0 || !strings.Contains(result.Stderr, words) {
			t.Errorf("%q: %+v, want %q", arguments, result, words)
		}
	}
}

func TestALostManifestIsNotTheFillValue(t *testing.T) {
	r := newRepository(t, 2)
	nodes := r.Nodes(maps.All(map[string][]byte{"zarr.json": vector(1), "c/0": marked("root", 1)}), r.Native)
	r.Commit("main", nodes...)
	if err := os.Remove(filepath.Join(r.dir, nodes[0].Manifests[0].Key)); err != nil {
		t.Fatal(err)
	}
	web, _ := serve(t, r.dir)
	for _, source := range []string{r.dir, web} {
		wantEIO(t, harness.Mount(t, "--absent-status", "403", source), "data.raw", nodes[0].Manifests[0].Key)
		if result := harness.Zarrfs(t, "verify", source); result.Status != 1 {
			t.Errorf("verify: %+v", result)
		}
	}
}

// requestLog notes which of a repository's folders a web server is asked for.
type requestLog struct {
	http.Handler
	mu     sync.Mutex
	counts map[string]int
}

func (l *requestLog) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	folder, _, _ := strings.Cut(request.URL.Path[1:], "/")
	l.mu.Lock()
	l.counts[folder]++
	l.mu.Unlock()
	l.Handler.ServeHTTP(reply, request)
}

// take returns the counts since the last call.
func (l *requestLog) take() map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	counts := l.counts
	l.counts = map[string]int{}
	return counts
}

func TestWhatIsKnownIsNotAskedAgain(t *testing.T) {
	r := newRepository(t, 2)
	r.SetRef("tag", "first", r.commit(1))
	log := &requestLog{Handler: slowstore.Handler(r.dir, slowstore.Options{}), counts: map[string]int{}}
	server := httptest.NewServer(log)
	t.Cleanup(server.Close)
	tag, branch := harness.Mount(t, "--ttl", "0s", "--ref", "first", server.URL), harness.Mount(t, "--ttl", "0s", server.URL)
	tag.Read(t, "a/data.raw")
	branch.Read(t, "a/data.raw")

	log.take()
	tag.Read(t, "a/data.raw")
	if counts := log.take(); len(counts) > 0 {
		t.Errorf("a tag's file was opened again for the requests %v", counts)
	}
	branch.Read(t, "a/data.raw")
	if counts := log.take(); len(counts) != 1 || counts["repo"] == 0 {
		t.Errorf("a branch's file was opened again for the requests %v", counts)
	}
	r.commit(2)
	harness.WantBytes(t, "the new commit", branch.Read(t, "a/data.raw"), append(marked("a", 2), marked("kept a", 0)...))
	if counts := log.take(); counts["chunks"] != 1 {
		t.Errorf("a commit of one chunk cost the requests %v", counts)
	}
}
