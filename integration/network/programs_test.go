package network

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// startSeaweedFS serves S3 over HTTPS. Each of its parts listens on two ports.
func startSeaweedFS(t *testing.T) bucket {
	dir := t.TempDir()
	identities := filepath.Join(dir, "s3.json")
	harness.WriteFile(t, identities, fmt.Appendf(nil,
		`{"identities": [{"name": "test", "credentials": [{"accessKey": "key", "secretKey": %q}], "actions": ["Admin", "Read", "List", "Write"]}]}`, secret))
	arguments := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64",
		"-master.peers=none", "-volume.max=20", "-volume.minFreeSpace=0", "-s3", "-s3.port.iceberg=0",
		"-s3.config=" + identities, "-s3.cert.file=" + certificateFile, "-s3.key.file=" + keyFile,
	}
	var port string
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"} {
		port = freePort(t)
		arguments = append(arguments, "-"+flag+"="+port)
		// It also makes sockets, which are named for its ports and which it leaves behind when it is killed.
		sockets := "/tmp/seaweedfs-*-" + port + ".sock"
		t.Cleanup(func() {
			left, _ := filepath.Glob(sockets)
			for _, socket := range left {
				_ = os.Remove(socket)
			}
		})
	}
	endpoint := secure(startAt(t, port, nil, harness.Tool("seaweedfs", "bin", "weed"), arguments...))
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("key", secret, ""),
	})
	harness.Eventually(t, "a bucket", func() bool {
		_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String("bucket")})
		return err == nil
	})
	return bucket{url: "s3://bucket", env: s3Environment(endpoint), put: func(key string, data []byte) {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: aws.String("bucket"), Key: &key, Body: bytes.NewReader(data)})
		must(t, err)
	}}
}

func secure(address string) string { return strings.Replace(address, "http:", "https:", 1) }

func s3Environment(endpoint string) []string {
	return []string{"AWS_ENDPOINT_URL=" + endpoint, "AWS_CA_BUNDLE=" + authorityFile, "AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=" + secret}
}

// nginx serves a folder over HTTPS, with further directives for the http and the server block.
func nginx(t *testing.T, dir, general, server string) string {
	work, port := t.TempDir(), freePort(t)
	var temporary strings.Builder
	for _, use := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		fmt.Fprintf(&temporary, "%s_temp_path %s; ", use, use)
	}
	harness.WriteFile(t, filepath.Join(work, "nginx.conf"), fmt.Appendf(nil, `daemon off; master_process off; pid pid; error_log stderr; events {}
		http { access_log off; %s %s server { listen 127.0.0.1:%s ssl http2; ssl_certificate %s; ssl_certificate_key %s; root %s; %s } }`,
		&temporary, general, port, certificateFile, keyFile, dir, server))
	return secure(startAt(t, port, nil, harness.Tool("nginx", "usr", "sbin", "nginx"), "-p", work, "-c", "nginx.conf", "-e", "stderr"))
}

func startNginx(t *testing.T) bucket {
	dir := t.TempDir()
	return bucket{url: nginx(t, dir, "gzip on; gzip_types *;", ""), put: storetest.Writer(t, dir), cannotList: true}
}

func TestNginxShowsARewriteWithinTheSameSecond(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	putLine(storetest.Writer(t, dir), "")
	arguments := []string{"--ttl", "0s", "--cache-dir", t.TempDir(), nginx(t, dir, "", "")}
	m := harness.Mount(t, arguments...)
	// Both writes get one time, which lies ahead so that it stays recent however slowly the test runs.
	second := time.Now().Add(time.Hour)
	for value := range byte(2) {
		chunk := bytes.Repeat([]byte{value + 1}, lineChunk)
		harness.WriteFile(t, filepath.Join(dir, "0"), chunk)
		must(t, os.Chtimes(filepath.Join(dir, "0"), second, second))
		harness.WantBytes(t, "the chunk", m.Read(t, "c/0"), chunk)
		wantOutput(t, cat(t, nil, append(arguments, "c/0")...), chunk)
	}
}

func TestNginxWithAFallbackPageAPasswordAndARateLimit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	put := storetest.Writer(t, dir)
	values := putLine(put, "a.zarr/")
	put("index.html", []byte("<html><body>Hello"))
	put("users", []byte("me:{PLAIN}"+secret+"\n"))
	put("netrc", []byte("machine 127.0.0.1 login me password "+secret))
	address := nginx(t, dir, "limit_req_zone all zone=all:1m rate=10r/s;", fmt.Sprintf(
		"auth_basic data; auth_basic_user_file %s/users; limit_req zone=all; limit_req_status %d; location / { try_files $uri /index.html; }",
		dir, http.StatusTooManyRequests))
	env := []string{"NETRC=" + dir + "/netrc"}
	wantOutput(t, cat(t, env, address+"/a.zarr", "data.raw"), values)
	must(t, os.Remove(filepath.Join(dir, "a.zarr/1")))
	wantFailure(t, cat(t, env, address+"/a.zarr", "data.raw"), "web page")
}
