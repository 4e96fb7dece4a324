package network

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// secret is the credential of every server here.
const secret = "c2VjcmV0c2VjcmV0"

// bucket is an empty bucket on a running server.
type bucket struct {
	url        string
	env        []string
	put        func(key string, data []byte)
	cannotList bool
}

var servers = map[string]func(*testing.T) bucket{
	"rclone": startS3, "seaweedfs": startSeaweedFS, "gcs": startGCS, "azure": startAzure, "nginx": startNginx, "http": startWeb,
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return strings.TrimPrefix(listener.Addr().String(), "127.0.0.1:")
}

// start runs a server until the test ends, and returns its address. PORT in an argument stands for a free port.
func start(t *testing.T, env []string, program string, args ...string) string {
	port := freePort(t)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "PORT", port)
	}
	return startAt(t, port, env, program, args...)
}

func startAt(t *testing.T, port string, env []string, program string, args ...string) string {
	address := "127.0.0.1:" + port
	var output bytes.Buffer
	server := exec.Command(harness.Need(t, program), args...)
	server.Dir, server.Env, server.Stdout, server.Stderr = t.TempDir(), harness.Environment(env...), &output, &output
	must(t, server.Start())
	ended := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill()
		<-ended
	})
	for {
		select {
		case <-ended:
			t.Fatalf("%s ended:\n%s", program, &output)
		case <-time.After(20 * time.Millisecond):
			if connection, err := net.Dial("tcp", address); err == nil {
				must(t, connection.Close())
				return "http://" + address
			}
		}
	}
}

func startS3(t *testing.T) bucket {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "bucket"), 0o700))
	endpoint := start(t, nil, "rclone", "serve", "s3", "--config", os.DevNull, "--addr", "127.0.0.1:PORT",
		"--auth-key", "key,"+secret, "--dir-cache-time", "0s", dir)
	return bucket{url: "s3://bucket", env: s3Environment(endpoint), put: storetest.Writer(t, filepath.Join(dir, "bucket"))}
}

func startGCS(t *testing.T) bucket {
	endpoint := start(t, nil, "fake-gcs-server", "-scheme", "http", "-host", "127.0.0.1", "-port", "PORT", "-backend", "memory", "-log-level", "error")
	post := func(path, contentType string, body []byte) {
		response, err := http.Post(endpoint+path, contentType, bytes.NewReader(body))
		must(t, err)
		must(t, response.Body.Close())
		if response.StatusCode != http.StatusOK {
			t.Fatalf("POST %s: %s", path, response.Status)
		}
	}
	post("/storage/v1/b", "application/json", []byte(`{"name": "bucket"}`))
	return bucket{url: "gs://bucket", env: []string{"STORAGE_EMULATOR_HOST=" + endpoint}, put: func(key string, data []byte) {
		post("/upload/storage/v1/b/bucket/o?uploadType=media&name="+url.QueryEscape(key), "application/octet-stream", data)
	}}
}

func startAzure(t *testing.T) bucket {
	key := base64.StdEncoding.EncodeToString([]byte(secret))
	endpoint := start(t, []string{"AZURITE_ACCOUNTS=account:" + key}, "azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", "PORT",
		"--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--silent")
	connection := fmt.Sprintf("AccountName=account;AccountKey=%s;BlobEndpoint=%s/account", key, endpoint)
	client, err := azblob.NewClientFromConnectionString(connection, nil)
	must(t, err)
	_, err = client.CreateContainer(t.Context(), "bucket", nil)
	must(t, err)
	return bucket{url: "az://bucket", env: []string{"AZURE_STORAGE_CONNECTION_STRING=" + connection}, put: func(key string, data []byte) {
		_, err := client.UploadBuffer(t.Context(), "bucket", key, data, nil)
		must(t, err)
	}}
}

func startWeb(t *testing.T) bucket {
	dir := t.TempDir()
	return bucket{url: serve(t, slowstore.Handler(dir, slowstore.Options{})), put: storetest.Writer(t, dir), cannotList: true}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}
