package source_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/source"
	"github.com/zarrfs/zarrfs/store/storetest"
)

func withAWSKeys(t *testing.T) {
	isolate(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
}

// refuse answers as S3 and Azure do, with a message that must not be passed on.
func refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("X-Ms-Error-Code", code)
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>token secret</Message></Error>", code)
}

func TestS3RegionIsLearnedOnce(t *testing.T) {
	withAWSKeys(t)
	var counters store.Counters
	options := source.Options{Counters: &counters, EndpointURL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			_, _ = io.WriteString(w, "data")
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
		refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
	})}
	s := open(t, options, "s3://bucket/a.zarr")
	for range 2 {
		storetest.Want(t, s, "x", store.Request{}, []byte("data"))
	}
	if requests := counters.Requests.Load(); requests != 3 {
		t.Errorf("two reads took %d requests", requests)
	}
	options.Region = "us-west-2"
	_ = storetest.WantFailure(t, open(t, options, "s3://bucket/a.zarr"), "x", "wrong region", "--region eu-north-1")
}

func TestS3Credentials(t *testing.T) {
	isolate(t)
	storetest.Writer(t, "/")(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), []byte("[lab]\naws_access_key_id=labkey\naws_secret_access_key=secret\n"))
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		signer, _, _ := strings.Cut(r.Header.Get("Authorization"), "/")
		_, _ = io.WriteString(w, signer+";"+r.Header.Get("X-Amz-Request-Payer"))
	})
	const bucket = "s3://bucket/a.zarr"
	for want, options := range map[string]source.Options{
		";": {NoSignRequest: true},
		"AWS4-HMAC-SHA256 Credential=labkey;requester": {Profile: "lab", RequesterPays: true},
	} {
		options.EndpointURL = endpoint
		storetest.Want(t, open(t, options, bucket), "x", store.Request{}, []byte(want))
	}
	_ = storetest.WantFailure(t, open(t, source.Options{EndpointURL: endpoint}, bucket), "x", "no AWS credentials", "--no-sign-request")
	if _, err := tryOpen(t, source.Options{EndpointURL: endpoint, Profile: "typo"}, bucket); err == nil || !strings.Contains(err.Error(), "--profile") {
		t.Errorf("an unknown profile: %v", err)
	}
}

func TestRefusalsAreToldApart(t *testing.T) {
	withAWSKeys(t)
	for _, c := range []struct {
		scheme string
		status int
		code   string
		want   string
		denied bool
	}{
		{"s3", 404, "NoSuchBucket", "does not exist", false},
		{"s3", 403, "AccessDenied", "--absent-status 403", true},
		{"s3", 403, "ExpiredToken", "credentials were rejected", false},
		{"s3", 400, "AuthorizationHeaderMalformed", "--region", false},
		{"gs", 404, "", "does not exist", false},
		{"gs", 403, "", "--no-sign-request", true},
		{"az", 404, "ContainerNotFound", "does not exist", false},
		{"az", 404, "ResourceNotFound", "--no-sign-request", false},
		{"az", 403, "AuthenticationFailed", "credentials were rejected", false},
	} {
		t.Run(fmt.Sprint(c.scheme, c.status, c.code), func(t *testing.T) {
			endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) { refuse(w, c.status, c.code) })
			options := source.Options{EndpointURL: endpoint, NoSignRequest: c.scheme == "az"}
			if !c.denied {
				options.AbsentStatus = []int{http.StatusForbidden}
			}
			s := open(t, options, c.scheme+"://bucket/a.zarr")
			if err := storetest.WantFailure(t, s, "x", c.want); errors.Is(err, store.ErrDenied) != c.denied || strings.Contains(err.Error(), "secret") {
				t.Errorf("Get: %v", err)
			}
			if _, err := s.Stat(t.Context(), "x"); err == nil || errors.Is(err, store.ErrNotFound) {
				t.Errorf("Stat: %v", err)
			}
			var last error
			for _, last = range s.List(t.Context(), "") {
				break
			}
			if last == nil || errors.Is(last, store.ErrCannotList) != (c.denied || c.code == "ResourceNotFound") {
				t.Errorf("List: %v", last)
			}
		})
	}
}

func TestListingsFollowPages(t *testing.T) {
	isolate(t)
	for scheme, api := range map[string]struct{ token, first, second string }{
		"s3": {
			"continuation-token",
			"<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>more</NextContinuationToken><Contents><Key>a.zarr/x</Key></Contents></ListBucketResult>",
			"<ListBucketResult><CommonPrefixes><Prefix>a.zarr/y/</Prefix></CommonPrefixes></ListBucketResult>",
		},
		"gs": {"pageToken", `{"nextPageToken": "more", "items": [{"name": "a.zarr/x"}]}`, `{"prefixes": ["a.zarr/y/"]}`},
		"az": {
			"marker",
			"<EnumerationResults><Blobs><Blob><Name>a.zarr/x</Name></Blob></Blobs><NextMarker>more</NextMarker></EnumerationResults>",
			"<EnumerationResults><Blobs><BlobPrefix><Name>a.zarr/y/</Name></BlobPrefix></Blobs></EnumerationResults>",
		},
	} {
		cut := make(chan bool, 1)
		cut <- true
		endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Query().Get(api.token) != "more":
				_, _ = io.WriteString(w, api.first)
			case len(cut) > 0 && <-cut:
				w.Header().Set("Content-Length", fmt.Sprint(len(api.second)))
				_, _ = io.WriteString(w, api.second[:len(api.second)/2])
			default:
				_, _ = io.WriteString(w, api.second)
			}
		})
		s := open(t, source.Options{EndpointURL: endpoint, NoSignRequest: true}, scheme+"://bucket/a.zarr")
		if got, want := storetest.Names(t, s, ""), []string{"x", "y/"}; !slices.Equal(got, want) {
			t.Errorf("%s listed %q, want %q", scheme, got, want)
		}
	}
}

func TestAzureTokenIsNotSentToAnotherEndpoint(t *testing.T) {
	isolate(t)
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Query().Get("sig")) })
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "BlobEndpoint="+echo+"/account;SharedAccessSignature=sv=1&sig=secret")
	storetest.Want(t, open(t, source.Options{}, "az://container/a.zarr"), "x", store.Request{}, []byte("secret"))
	storetest.Want(t, open(t, source.Options{}, "az://container/a.zarr?sig=own"), "x", store.Request{}, []byte("own"))
	if _, err := tryOpen(t, source.Options{EndpointURL: serve(t, http.NotFound)}, "az://container/a.zarr"); err == nil || !strings.Contains(err.Error(), "no Azure credentials") {
		t.Errorf("with another endpoint: %v", err)
	}
}

func TestListingsKeepEveryCharacterAndAreNoWebPages(t *testing.T) {
	isolate(t)
	for _, c := range []struct{ scheme, body, want string }{
		{"s3", "<R><EncodingType>url</EncodingType><Contents><Key>a.zarr/x+y%2B%01</Key></Contents></R>", "x y+\x01"},
		{"s3", "<R><Contents><Key>a.zarr/x+y%2B</Key></Contents></R>", "x+y%2B"},
		{"az", `<R><Blobs><Blob><Name Encoded="true">a.zarr%2Fx%01</Name></Blob></Blobs></R>`, "x\x01"},
		{"s3", "<html><body>Please sign in</body></html>", ""},
		{"az", "<html><body>Please sign in</body></html>", ""},
	} {
		endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, c.body) })
		var entry store.Entry
		var err error
		for entry, err = range open(t, source.Options{EndpointURL: endpoint, NoSignRequest: true}, c.scheme+"://bucket/a.zarr").List(t.Context(), "") {
			break
		}
		if entry.Name != c.want || errors.Is(err, store.ErrCannotList) != (c.want == "") {
			t.Errorf("%s on %s gave %q and %v", c.body, c.scheme, entry.Name, err)
		}
	}
}

func TestAProxys404IsNotAbsence(t *testing.T) {
	isolate(t)
	for body, absent := range map[string]bool{"No such object: bucket/a.zarr/x": true, `{"error": {"code": 404}}`: true, "<html>Not here</html>": false} {
		endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/o") {
				_, _ = io.WriteString(w, "{}")
			} else {
				http.Error(w, body, http.StatusNotFound)
			}
		})
		if _, err := open(t, source.Options{EndpointURL: endpoint}, "gs://bucket/a.zarr").Stat(t.Context(), "x"); errors.Is(err, store.ErrNotFound) != absent {
			t.Errorf("%s gave %v", body, err)
		}
	}
}
