package gcs

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/remote"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// signedIn returns a bucket, reached with a user's credentials, whose objects say who asked for them.
func signedIn(t *testing.T, refreshToken string) store.Store {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path != "/token":
			_, _ = io.WriteString(w, r.Header.Get("Authorization")+" for "+r.FormValue("userProject"))
		case r.FormValue("refresh_token") == "valid":
			_, _ = io.WriteString(w, `{"access_token": "granted", "token_type": "Bearer", "expires_in": 3600}`)
		default:
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"error": "invalid_grant"}`)
		}
	}))
	t.Cleanup(server.Close)
	dir := t.TempDir()
	storetest.Writer(t, dir)("user.json", fmt.Appendf(nil,
		`{"type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": %q, "token_uri": "%s/token"}`, refreshToken, server.URL))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(dir, "user.json"))
	t.Setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "lab")
	t.Setenv("STORAGE_EMULATOR_HOST", "")
	service, err := Connect(t.Context(), Options{RequesterPays: true}, remote.NewClient(new(store.Counters), nil))
	if err != nil {
		t.Fatal(err)
	}
	service.endpoint = server.URL
	return remote.New(service.Folder("bucket", ""), &remote.Policy{Timeout: time.Minute, Log: zap.NewNop()})
}

func TestDefaultCredentialsSignRequests(t *testing.T) {
	storetest.Want(t, signedIn(t, "valid"), "x", store.Request{}, []byte("Bearer granted for lab"))
	_ = storetest.WantFailure(t, signedIn(t, "revoked"), "x", "credentials were rejected", "invalid_grant")
}

func TestANewLoginMendsARunningMount(t *testing.T) {
	s := signedIn(t, "revoked")
	_ = storetest.WantFailure(t, s, "x", "credentials were rejected")
	file := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS")
	old, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	storetest.Writer(t, "/")(file, bytes.Replace(old, []byte("revoked"), []byte("valid"), 1))
	storetest.Want(t, s, "x", store.Request{}, []byte("Bearer granted for lab"))
}
