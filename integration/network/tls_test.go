package network

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/integration/slowstore"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// The files of a private authority, and of the certificate that it has given every server here.
var authorityFile, certificateFile, keyFile string

// TestMain makes the authority first, since a process reads SSL_CERT_FILE only once.
func TestMain(m *testing.M) {
	dir := orExit(os.MkdirTemp("", "authority"))
	defer os.RemoveAll(dir)
	write := func(name, kind string, content []byte) string {
		path := filepath.Join(dir, name)
		return orExit(path, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
	}
	authorityKey, key := orExit(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), orExit(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	expires := time.Now().Add(24 * time.Hour)
	authority := &x509.Certificate{Subject: pkix.Name{CommonName: "Test authority"}, NotAfter: expires, IsCA: true, BasicConstraintsValid: true}
	server := &x509.Certificate{Subject: pkix.Name{CommonName: "Test server"}, NotAfter: expires, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	authorityFile = write("authority.pem", "CERTIFICATE", orExit(x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)))
	certificateFile = write("server.pem", "CERTIFICATE", orExit(x509.CreateCertificate(rand.Reader, server, authority, key.Public(), authorityKey)))
	keyFile = write("key.pem", "PRIVATE KEY", orExit(x509.MarshalPKCS8PrivateKey(key)))
	orExit("", os.Setenv("SSL_CERT_FILE", authorityFile))
	m.Run()
}

func orExit[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func serveTLS(t *testing.T, handler http.Handler) string {
	certificate, err := tls.LoadX509KeyPair(certificateFile, keyFile)
	must(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.EnableHTTP2 = &tls.Config{Certificates: []tls.Certificate{certificate}}, true
	server.Config.ErrorLog = log.New(t.Output(), "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func TestOnlyATrustedServerIsRead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	values := putLine(storetest.Writer(t, dir), "bucket/a.zarr/")
	files := slowstore.Handler(dir, slowstore.Options{})
	address, plain := serveTLS(t, files), serve(t, files)
	bucket := []string{"--endpoint-url", address, "--no-sign-request", "s3://bucket/a.zarr", "data.raw"}
	const untrusting = "SSL_CERT_FILE=" + os.DevNull
	wantOutput(t, cat(t, nil, address+"/bucket/a.zarr", "data.raw"), values)
	wantOutput(t, cat(t, []string{untrusting, "AWS_CA_BUNDLE=" + authorityFile}, bucket...), values)

	downgrading := serveTLS(t, http.RedirectHandler(plain+"/bucket/a.zarr/zarr.json", http.StatusFound))
	for cause, result := range map[string]harness.Result{
		"unknown authority":   cat(t, []string{untrusting}, address+"/bucket/a.zarr", "data.raw"),
		"SSL_CERT_FILE":       cat(t, []string{untrusting, "AWS_CA_BUNDLE="}, bucket...),
		"localhost":           cat(t, nil, strings.Replace(address, "127.0.0.1", "localhost", 1)+"/bucket/a.zarr", "data.raw"),
		"begin with http://":  cat(t, nil, strings.Replace(plain, "http:", "https:", 1)+"/bucket/a.zarr", "data.raw"),
		"HTTPS to plain HTTP": cat(t, nil, downgrading+"/a.zarr", "data.raw"),
	} {
		if wantFailure(t, result, cause); strings.Contains(result.Stderr, "--timeout") {
			t.Errorf("it was retried: %s", result.Stderr)
		}
	}
}
