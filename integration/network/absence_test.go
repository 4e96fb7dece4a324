package network

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
	"github.com/zarrfs/zarrfs/store/storetest"
)

const packing = `{"_ARRAY_DIMENSIONS": ["time"], "scale_factor": 0.5}`

// putGroup writes a version 2 group with the variable t, and returns its values.
func putGroup(s *site, name string, consolidated bool) []byte {
	s.put(name+"/.zgroup", []byte(`{"zarr_format": 2}`))
	s.put(name+"/t/.zattrs", []byte(packing))
	if consolidated {
		s.put(name+"/.zmetadata", fmt.Appendf(nil,
			`{"zarr_consolidated_format": 1, "metadata": {".zgroup": {"zarr_format": 2}, "t/.zarray": %s, "t/.zattrs": %s}}`, lineMetadata, packing))
	}
	return putLine(s.put, name+"/t/")
}

var forbidden = bucketError(http.StatusForbidden, "AccessDenied")

func refusals() map[string]hook {
	return map[string]hook{
		"401": bucketError(http.StatusUnauthorized, "Unauthorized"), "403": forbidden,
		"web page": page(http.StatusOK), "redirect": redirectTo("/gone.html"),
	}
}

func TestDeniedAttributesAreNotDropped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	putGroup(s, "plain.zarr", false)
	putGroup(s, "consolidated.zarr", true)
	for cause, refuse := range refusals() {
		s.set(at("/.zattrs", refuse))
		wantFailure(t, cat(t, nil, s.web("plain.zarr/t", "data.nc")...), cause)
		wantFailure(t, cat(t, nil, s.s3("plain.zarr/t", "data.nc")...), cause)
	}
	// Where absent keys are denied too, only consolidated metadata, a listing or another kind of answer tells.
	s.set(either(at("t/.zattrs", forbidden), s.whereAbsent(forbidden)))
	wantFailure(t, cat(t, nil, s.web("consolidated.zarr", "t/data.nc")...), "t/.zattrs")
	wantFailure(t, cat(t, nil, s.web("consolidated.zarr", "--absent-status", "403", "t/data.nc")...), "t/.zattrs")
	s.set(either(at("t/.zattrs", forbidden), at(".zarr/", s.whereAbsent(forbidden))))
	wantFailure(t, cat(t, nil, s.s3("plain.zarr", "t/data.nc")...), "t/.zattrs")
	s.set(either(at("t/.zattrs", forbidden), s.whereAbsent(page(http.StatusOK))))
	wantFailure(t, cat(t, nil, s.web("plain.zarr", "t/data.nc")...), "t/.zattrs")
}

func TestHostsThatHaveNoWordForAbsenceAreRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	values := putLine(s.put, "bare.zarr/")
	putSharded(s.put, "v3.zarr/", 1)
	for _, answer := range []hook{forbidden, page(http.StatusOK), either(at("/404.html", page(http.StatusNotFound)), redirectTo("/404.html"))} {
		s.set(s.whereAbsent(answer))
		wantOutput(t, cat(t, nil, s.web("bare.zarr", "data.raw")...), values)
		wantOutput(t, cat(t, nil, s.s3("bare.zarr", "data.raw")...), values)
	}
	// Many web servers deny every name that begins with a dot.
	s.put("zarr.json", []byte(`{"zarr_format": 3, "node_type": "group"}`))
	s.set(at("/.", forbidden))
	wantFailure(t, cat(t, nil, s.web("", "absent/data.raw")...), "does not exist")
	wantOutput(t, cat(t, nil, s.web("", "v3.zarr/c/0")...), shardedValues(1)[:subChunkSize])
}

func TestADeniedPartOfAJoinIsNotPadding(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	values := putGroup(s, "p0.zarr", false)
	putGroup(s, "p1.zarr", false)
	join := slices.Concat([]string{"--stack", "run"}, s.web("p0.zarr"), s.web("p1.zarr", "--pad-value", "0", "t/data.raw"))
	s.set(at("p1.zarr/t/", page(http.StatusNotFound)))
	wantOutput(t, cat(t, nil, join...), slices.Concat(values, make([]byte, len(values))))
	for cause, refuse := range refusals() {
		s.set(at("p1.zarr/t/", refuse))
		wantFailure(t, cat(t, nil, join...), cause)
	}
}

func TestADeniedCoordinateDoesNotVanish(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	putGroup(s, "s.zarr", false)
	putLine(s.put, "s.zarr/time/")
	s.put("s.zarr/time/.zattrs", []byte(`{"_ARRAY_DIMENSIONS": ["time"]}`))
	s.set(at("/time/", forbidden))
	wantFailure(t, cat(t, nil, s.web("s.zarr", "t/data.nc")...), "access denied")
	wantFailure(t, cat(t, nil, s.s3("s.zarr", "data.nc")...), "access denied")
}

func TestAGroupThatCannotBeListedHasNoEmptyNetCDF(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	putGroup(s, "s.zarr", false)
	wantFailure(t, cat(t, nil, s.web("s.zarr", "data.nc")...), "cannot be listed")
}

func TestADeniedFileIsNotAbsent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	putGroup(s, "s.zarr", true)
	s.put("s.zarr/METADATA.ome.xml", []byte("<OME/>"))
	s.set(either(at(".xml/", page(http.StatusNotFound)), at(".xml", forbidden)))
	wantFailure(t, cat(t, nil, s.web("s.zarr", "METADATA.ome.xml")...), "access denied")
}

func TestOnlyTheBucketsOwnWordMakesAChunkAbsent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	values := putLine(s.put, "a.zarr/")
	clear(values[lineChunk:][:lineChunk])
	read := s.s3("a.zarr", "--absent-status", "403", "data.raw")
	for _, answer := range []hook{bucketError(http.StatusNotFound, "NoSuchKey"), forbidden} {
		s.set(at("/1", answer))
		wantOutput(t, cat(t, nil, read...), values)
	}
	for _, c := range []struct {
		answer hook
		cause  string
	}{
		{page(http.StatusNotFound), "404"},
		{reply(http.StatusNotFound, "text/plain", "404 page not found"), "404"},
		{reply(http.StatusNotFound, "text/plain", ""), "404"},
		{bucketError(http.StatusNotFound, "NoSuchVersion"), "NoSuchVersion"},
		{bucketError(http.StatusForbidden, "InvalidObjectState"), "archived"},
		{reply(http.StatusForbidden, "text/xml", "<Error><Code>AccessDenied</Code><Message>may not perform kms:Decrypt</Message></Error>"), "KMS"},
		{redirectTo("/bucket/login"), "redirect"},
		{page(http.StatusOK), "web page"},
	} {
		s.set(at("/1", c.answer))
		wantFailure(t, cat(t, nil, read...), c.cause)
	}
	wantFailure(t, cat(t, nil, s.web("a.zarr", "--absent-status", "401", "data.raw")...), "login")
}

func TestALoginPageIsNotAReferencesValues(t *testing.T) {
	t.Parallel()
	s, login := newSite(t), newSite(t)
	granule := storetest.Noise(1, 2000)
	s.put("copy.nc", granule)
	s.put("refs.json", fmt.Appendf(nil, `{".zarray": %q, "0": ["%s/granule.nc", 1000, 16]}`, lineMetadata, s.url))
	s.set(at("granule.nc", redirectTo("/copy.nc")))
	wantOutput(t, cat(t, nil, s.dir+"/refs.json", "c/0"), granule[1000:1016])
	login.set(page(http.StatusOK))
	s.set(at("granule.nc", redirectTo(login.url+"/login?next=granule")))
	wantFailure(t, cat(t, nil, s.dir+"/refs.json", "c/0"), "web page")
	if report := harness.Zarrfs(t, "verify", s.dir+"/refs.json"); report.Status != 1 || !strings.Contains(report.Stdout, "web page") {
		t.Errorf("verify gave %+v", report)
	}
}
