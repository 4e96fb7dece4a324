package s3

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/zarrfs/zarrfs/store/remote"
)

var (
	regionName     = regexp.MustCompile(`^[\w-]+$`)
	expectedRegion = regexp.MustCompile(`expecting '([\w-]+)'`)
)

// regionIn returns the region that a refusal points to, if it may be the cause.
func regionIn(err error) string {
	failed, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || failed.HTTPStatusCode() < http.StatusMultipleChoices || failed.HTTPStatusCode() > http.StatusBadRequest {
		return ""
	}
	if region := failed.Response.Header.Get("X-Amz-Bucket-Region"); regionName.MatchString(region) {
		return region
	}
	if match := expectedRegion.FindStringSubmatch(err.Error()); match != nil {
		return match[1]
	}
	return ""
}

func codeOf(err error) string {
	if named, ok := errors.AsType[smithy.APIError](err); ok {
		return named.ErrorCode()
	}
	return ""
}

func rejectsCredentials(code string) bool {
	return slices.Contains([]string{"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "TokenRefreshRequired"}, code)
}

// saysAbsent tells a 404 about the key from one of a proxy, or about something else. Amazon, MinIO,
// Ceph, R2, SeaweedFS and rclone all answer a GET with NoSuchKey.
func saysAbsent(response *http.Response, code string) bool {
	bare := response.ContentLength == 0 && response.Header.Get("X-Amz-Request-Id") != "" && response.Request.Method == http.MethodGet
	return code == "NoSuchKey" || bare
}

func (s *Service) explain(bucket, key string, err error) error {
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return unsent.Err
	}
	failed, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok {
		return remote.Final("%w", err)
	}
	status := failed.HTTPStatusCode()
	if status < http.StatusMultipleChoices {
		return failed.Err // the body broke off
	}
	code := codeOf(err)
	if rejectsCredentials(code) {
		return remote.Final("access denied: the AWS credentials were rejected (%s); check them and --profile, "+
			"or pass --no-sign-request for a public bucket", code)
	}
	switch code {
	case "NoSuchBucket":
		return remote.Final("the bucket %q does not exist; check its name and --endpoint-url", bucket)
	case "AccessDenied":
		if strings.Contains(failed.Err.Error(), "kms:") {
			return remote.Final("access denied: the object is encrypted with a KMS key that these credentials may not use")
		}
	case "RequestTimeTooSkewed":
		return remote.Final("the request was refused because this machine's clock is wrong (%s)", code)
	case "PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion":
		return remote.Final("wrong region for the bucket %q (%s); pass --region", bucket, code)
	}
	if s.options.Anonymous && (code == "UnsupportedAlgorithm" || code == "MissingSecurityHeader") {
		return remote.Final("access denied: the server takes only signed requests (%s); give credentials in place of --no-sign-request", code)
	}
	advice := "check --profile, or pass --no-sign-request for a public bucket or --requester-pays for one that charges"
	if s.options.Anonymous {
		advice = "a private bucket needs credentials in place of --no-sign-request"
	}
	refusal := remote.Refusal(failed.Response.Response, key, code, advice)
	refusal.Vague = !saysAbsent(failed.Response.Response, code)
	return refusal
}
