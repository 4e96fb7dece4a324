package serve

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

// render returns a page's document once its scripts have run in Chromium.
func render(t *testing.T, address string) string {
	t.Helper()
	args := []string{
		"120", harness.Need(t, "chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--virtual-time-budget=60000", "--dump-dom", address,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root otherwise.
	}
	result := harness.Capture(t, exec.Command(harness.Need(t, "timeout"), args...))
	if result.Status != 0 {
		t.Fatalf("chromium: exit status %d\n%s", result.Status, result.Stderr)
	}
	return result.Stdout
}

func TestAPageOfAnotherOriginReads(t *testing.T) {
	t.Parallel()
	root := harness.Serve(t, newStore(t, grid)).URL
	page := string(harness.ReadFile(t, "testdata/fetch.html"))
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
	defer origin.Close()
	want := fmt.Sprintf("206 bytes 4096-4099/4096000 %s; 206 %s; 404; refused", valueAt(1, 0), valueAt(999, 1023))
	if got := render(t, origin.URL+"/?root="+url.QueryEscape(root)); !strings.Contains(got, "<output>"+want+"</output>") {
		t.Errorf("want %q in:\n%s", want, got)
	}
}

func TestNamesAndAttributesStayTextInABrowser(t *testing.T) {
	t.Parallel()
	store := t.TempDir()
	harness.WriteFile(t, filepath.Join(store, "zarr.json"),
		[]byte(`{"zarr_format": 3, "node_type": "group", "attributes": {"title": "<script>document.write('ran')</script>"}}`))
	grid.WriteMetadata(t, filepath.Join(store, "<img src=x> Zürich"))
	got := render(t, harness.Serve(t, store).URL)
	for _, text := range []string{">&lt;img src=x&gt; Zürich/</a>", "<td>&lt;script&gt;document.write('ran')&lt;/script&gt;</td>"} {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}
