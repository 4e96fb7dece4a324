package source

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/store/icechunk"
	"github.com/zarrfs/zarrfs/store/storetest"
)

// These tests only ask where a target would be read. They send no request.

func routingOpener(t *testing.T, flags string) *Opener {
	t.Helper()
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": "/dev/null", "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
		"AWS_PROFILE": "", "AWS_ENDPOINT_URL": "", "AWS_ENDPOINT_URL_S3": "",
	} {
		t.Setenv(name, value)
	}
	var options Options
	for flag := range strings.FieldsSeq(flags) {
		switch name, value, _ := strings.Cut(flag, ":"); name {
		case "map":
			options.MapTargets = append(options.MapTargets, value)
		case "trust":
			options.TrustTargets = append(options.TrustTargets, value)
		case "endpoint":
			options.EndpointURL = value
		}
	}
	opener, err := NewOpener(options)
	if err != nil {
		t.Fatal(err)
	}
	return opener
}

func originAt(t *testing.T, text string) location {
	t.Helper()
	at, err := parseLocation(text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func describeRoute(d destination, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	words := []string{d.path}
	if d.address != nil {
		words[0] = d.address.String()
	} else if d.bucket != "" {
		words[0] = fmt.Sprintf("%s://%s/%s", d.scheme, d.bucket, d.path)
	}
	for _, detail := range []struct {
		word string
		set  bool
	}{
		{"anonymous", d.anonymous}, {"unchecked", d.copied}, {"at " + d.endpoint, d.endpoint != ""},
		{"of " + d.account.name, d.account.name != ""}, {"with " + d.signature, d.signature != ""},
	} {
		if detail.set {
			words = append(words, detail.word)
		}
	}
	return strings.Join(words, " ")
}

func wantRoute(t *testing.T, what, got, want string) {
	t.Helper()
	if refusal, ok := strings.CutPrefix(want, "error: "); got != want && (!ok || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, refusal)) {
		t.Errorf("%s leads to %q, want %q", what, got, want)
	}
}

func TestWhereVirtualChunksAreRead(t *testing.T) {
	const remote = "https://repo.test/r"
	own := icechunk.Container{Prefix: "s3://b/", Kind: "s3_compatible", Endpoint: "http://server.test"}
	for _, c := range []struct {
		flags, origin, url string
		in                 icechunk.Container
		want               string
	}{
		{url: "s3://b/a%20b%3F+?versionId=1#f", want: "s3://b/a b?+ anonymous"},
		{url: "gcs://b/k", want: "gs://b/k anonymous"},
		{url: "azure://c/k", in: icechunk.Container{Account: "acct"}, want: "az://c/k anonymous of acct"},
		{url: "az://c/k", in: icechunk.Container{Account: "other.test/"}, want: "error: not valid"},
		{url: "az://c/k", origin: "az://c/r?sig=s", want: "az://c/k anonymous"},
		{url: "az://c/k", origin: "az://c/r?sig=s", flags: "trust:az://c", want: "az://c/k with sig=s"},
		{url: "tigris://b/k", want: "s3://b/k anonymous at https://t3.storage.dev"},
		{url: "https://h.test/a%20b+c?q", want: "https://h.test/a%20b%2Bc anonymous"},
		{url: "s3://b/k", origin: "s3://b/r", want: "s3://b/k anonymous"},
		{url: "../k", origin: remote, want: "error: not a URL"},

		{url: "s3://b/k", in: own, want: "s3://b/k anonymous"},
		{url: "s3://b/k", in: own, flags: "trust:s3://b", want: "s3://b/k at http://server.test"},
		{url: "s3://b2/k", flags: "trust:s3://b", want: "s3://b2/k anonymous"},
		{url: "s3://b/other/k", flags: "trust:s3://b/mine/", want: "s3://b/other/k anonymous"},
		{url: "gcs://b/k", flags: "trust:gs://b/", want: "gs://b/k"},
		{url: "https://h.test.other.test/k", flags: "trust:https://h.test", want: "https://h.test.other.test/k anonymous"},
		{url: "https://h.test@other.test/k", flags: "trust:https://h.test", want: "https://h.test@other.test/k anonymous"},
		{url: "https://h.test/mine/%2E%2E/k", flags: "trust:https://h.test/mine/", want: "error: outside"},

		{url: "file:///data/a%20b", want: "/data/a b"},
		{url: "file://host/data/k", want: "error: another host"},
		{url: "file:///data/k", origin: remote, want: "error: local files"},
		{url: "file:///data/k", origin: remote, flags: "trust:/data/", want: "/data/k"},
		{url: "file:///data/../etc/k", origin: remote, flags: "trust:file:///data/", want: "error: local files"},
		{url: "http://h.test/k", origin: remote, want: "error: plain HTTP"},
		{url: "http://h.test/k", origin: "http://h.test/r", want: "http://h.test/k anonymous"},

		{url: "s3://b/x/a%20b", origin: remote, flags: "map:s3://b/=/copy", want: "/copy/x/a b unchecked"},
		{url: "s3://b/x/k", flags: "map:s3://b=/all/ map:s3://b/x=/some", want: "/some/k unchecked"},
		{url: "s3://b2/k", flags: "map:s3://b=/copy", want: "s3://b2/k anonymous"},
		{url: "s3://b/y=1/k", flags: "map:s3://b/y=1/=gs://c/y=2/", want: "gs://c/y=2/k unchecked"},
		{url: "s3://b/a%20b/k", flags: "map:s3://b/a%20b/=/copy", want: "/copy/k unchecked"},
		{url: "s3://b/day-1", flags: "map:s3://b/day-=/copy/d", want: "/copy/d1 unchecked"},
		{url: "s3://b/a%23b", flags: "map:s3://b/=https://m.test/x%2Fy?sig=s", want: "https://m.test/x%2Fy/a%23b?sig=s unchecked"},
		{url: "s3://b/x.other.test/k", flags: "map:s3://b/x=https://m.test", want: "https://m.test/.other.test/k unchecked"},
		{url: "s3://b/%2E%2E/secret", flags: "map:s3://b/=/copy/", want: "error: outside"},
		{url: "s3://b/k", flags: "map:s3://b/=s3://b/", want: "s3://b/k anonymous unchecked"},
		{url: "http://h.test/k", origin: remote, flags: "map:http://=https://", want: "https://h.test/k anonymous unchecked"},
		{url: "s3://b/k", flags: "map:=/copy", want: "s3://b/k anonymous"},
	} {
		if c.origin == "" {
			c.origin = "/repo"
		}
		chunks := virtualChunks{routingOpener(t, c.flags), originAt(t, c.origin)}
		wantRoute(t, fmt.Sprintf("%s in %s with %q", c.url, c.origin, c.flags), describeRoute(chunks.route(c.url, c.in)), c.want)
	}
}

func TestWhereKerchunkTargetsAreRead(t *testing.T) {
	for _, c := range []struct{ flags, url, want string }{
		{"", "s3://b/a%20b", "s3://b/a%20b"},
		{"", "k", "https://refs.test/k"},
		{"", "https://refs.test/k", "https://refs.test/k"},
		{"", "https://h.test/k", "https://h.test/k anonymous"},
		{"trust:https://h.test/", "https://h.test/k", "https://h.test/k"},
		{"", "/data/k", "error: local files"},
		{"trust:/data/", "/data/k", "/data/k"},
		{"trust:/data/", "/data/../etc/k", "error: local files"},
		{"trust:http://h.test", "http://h.test/a%2Fb?sig=s", "http://h.test/a%2Fb?sig=s"},
		{"map:s3://b/=/copy", "s3://b/a%20b", "/copy/a%20b unchecked"},
		{"map:https://h.test/=/copy", "https://h.test/a%20b?sig=s", "/copy/a b unchecked"},
		{"map:https://h.test/=https://m.test/", "https://h.test/get?id=1", "https://m.test/get?id=1 unchecked"},
		{"map:/old/=s3://b/new", "file:///old/k", "s3://b/new/k unchecked"},
		{"map:=s3://", "b/k", "s3://b/k unchecked"},
		{"map:=s3://b", "/k", "s3://b/k unchecked"},
		{"map:=/copy", "../k", "error: outside"},
		{"map:=/copy", "file:///k", "error: local files"},
	} {
		d, err := routingOpener(t, c.flags).rules.routeReference(originAt(t, "https://refs.test/refs.json"), c.url)
		wantRoute(t, fmt.Sprintf("%s with %q", c.url, c.flags), describeRoute(d, err), c.want)
	}
}

func TestAnotherServersBucketIsNotSoughtAtTheProvider(t *testing.T) {
	for _, c := range []struct {
		flags, endpoint string
		refused         bool
	}{
		{"", "https://server.test", true},
		{"", "https://s3.amazonaws.com.server.test", true},
		{"", "https://s3.eu-west-2.amazonaws.com", false},
		{"endpoint:http://127.0.0.1:9", "https://server.test", false},
		{"trust:s3://b/", "https://server.test", false},
	} {
		chunks := virtualChunks{routingOpener(t, c.flags), originAt(t, "/repo")}
		_, err := chunks.Open(t.Context(), "s3://b/k", icechunk.Container{Prefix: "s3://b/", Endpoint: c.endpoint})
		if c.refused != (err != nil) || err != nil && !strings.Contains(err.Error(), "--trust-target s3://b/") {
			t.Errorf("%s with %q: %v", c.endpoint, c.flags, err)
		}
	}
}

func TestBadTargetFlagsAreRefused(t *testing.T) {
	for _, options := range []Options{
		{MapTargets: []string{"s3://b/"}}, {MapTargets: []string{"s3://b/="}}, {MapTargets: []string{"s3://b/=ftp://u:secret@h/"}},
		{TrustTargets: []string{""}}, {TrustTargets: []string{"bucket"}},
	} {
		if _, err := NewOpener(options); err == nil || !strings.Contains(err.Error(), "-target") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: %v", options, err)
		}
	}
}

func TestMapsDecideWhetherLatencyIsExpected(t *testing.T) {
	bucket, folder := []icechunk.Container{{Prefix: "s3://b/"}}, []icechunk.Container{{Prefix: "file:///data/"}}
	for _, c := range []struct {
		flags string
		in    []icechunk.Container
		want  bool
	}{
		{"", nil, false}, {"", folder, false}, {"", bucket, true}, {"map:s3://b/=/copy", bucket, false}, {"map:/data/=s3://b/", folder, true},
	} {
		opener := routingOpener(t, c.flags)
		if got := (virtualChunks{opener: opener}).Remote(c.in); got != c.want {
			t.Errorf("%v with %q: %v", c.in, c.flags, got)
		}
		if references, _ := opener.withMaps(storetest.NewMemory(), nil); references.Remote() != strings.Contains(c.flags, "=s3:") {
			t.Errorf("references with %q: %v", c.flags, references.Remote())
		}
	}
}
