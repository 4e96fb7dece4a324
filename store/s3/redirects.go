package s3

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/zarrfs/zarrfs/store/remote"
)

// sender sends the request of one call, and follows its redirects.
type sender struct {
	connections *remote.Client
	credentials aws.Credentials // without keys if anonymous
	region      string
}

// Do is what the SDK calls with a signed request.
func (s *sender) Do(request *http.Request) (*http.Response, error) {
	return s.connections.Follow(request, func(next *http.Request) error {
		// Learning the bucket's region saves every later request the detour.
		if redirect := next.Response; redirect != nil {
			if region := redirect.Header.Get("X-Amz-Bucket-Region"); regionName.MatchString(region) && region != s.region {
				return http.ErrUseLastResponse
			}
		}
		next.Header.Del("X-Amz-Date")
		query := next.URL.Query()
		if !s.credentials.HasKeys() || !sameService(request.URL, next.URL) || query.Has("X-Amz-Signature") || query.Has("Signature") {
			next.Header.Del("X-Amz-Content-Sha256")
			next.Header.Del("X-Amz-Request-Payer") // A presigned URL allows no such header that it has not signed.
			return nil
		}
		return v4.NewSigner().SignHTTP(next.Context(), s.credentials, next, next.Header.Get("X-Amz-Content-Sha256"), "s3", s.region, time.Now(),
			func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	})
}

// sameService reports whether credentials for one address are also for another: the same server,
// a name below it, or another of Amazon's own S3 endpoints.
func sameService(from, to *url.URL) bool {
	return strings.HasSuffix("."+to.Host, "."+from.Host) || amazonEndpoint.MatchString(from.Host) && amazonEndpoint.MatchString(to.Host)
}

// amazonEndpoint leaves out the names under amazonaws.com that lead to customers' own machines.
var amazonEndpoint = regexp.MustCompile(`(^|\.)s3([.-](dualstack\.)?[a-z]{2}(-[a-z]+)+-\d+|-external-1)?\.amazonaws\.com$`)
