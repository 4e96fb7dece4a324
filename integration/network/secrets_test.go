package network

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// failingServer demands the secret, fails on most shards, and quotes each request in its errors.
func failingServer(t *testing.T) string {
	dir := t.TempDir()
	putSharded(storetest.Writer(t, dir), "bucket/a.zarr/", 1)
	files := slowstore.Handler(dir, slowstore.Options{})
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		request := fmt.Sprint(r.URL, r.Header, password)
		switch {
		case !strings.Contains(request, secret), strings.HasSuffix(r.URL.Path, "c/1"):
			w.WriteHeader(http.StatusForbidden)
			_, _ = fmt.Fprintf(w, "<Error><Code>AccessDenied</Code><Message>%s</Message></Error>", secret)
		case strings.HasSuffix(r.URL.Path, "c/2"):
			panic(http.ErrAbortHandler)
		default:
			files.ServeHTTP(w, r)
		}
	}))
}

func TestNoSecretGetsOut(t *testing.T) {
	t.Parallel()
	address := failingServer(t)
	env := []string{"AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_SESSION_TOKEN=" + secret}
	for name, source := range map[string]string{
		"signed query":    address + "/bucket/a.zarr?sig=" + secret,
		"password":        strings.Replace(address, "//", "//me:"+secret+"@", 1) + "/bucket/a.zarr",
		"AWS token":       "s3://bucket/a.zarr",
		"Azure signature": "az://bucket/a.zarr?sv=1&sig=" + secret,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cache := t.TempDir()
			m := harness.MountEnv(t, env, "--endpoint-url", address, "--timeout", "1s", "--cache-dir", cache, "--log-level", "debug", source)
			m.Read(t, "shards/0")
			wantEIO(t, m.Path("shards/1"))
			wantEIO(t, m.Path("shards/2"))
			mounts, _ := os.ReadFile("/proc/mounts")
			places := map[string]string{"the log": m.Log(t), "/proc/mounts": string(mounts)}
			for _, name := range []string{"zarr.json", ".zarrfs/stats.json", ".zarrfs/errors.log"} {
				places[name] = string(m.Read(t, name))
			}
			must(t, filepath.WalkDir(cache, func(path string, _ fs.DirEntry, err error) error {
				content, _ := os.ReadFile(path)
				places[path] = path + string(content)
				return err
			}))
			if !strings.Contains(places[".zarrfs/errors.log"], "c/2") {
				t.Errorf("the failure was not recorded: %q", places[".zarrfs/errors.log"])
			}
			for place, text := range places {
				if strings.Contains(text, secret) {
					t.Errorf("%s holds the secret", place)
				}
			}
		})
	}
}
