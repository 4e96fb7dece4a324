package s3

import (
	"errors"
	"net/http"
	"regexp"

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

func (s *Service) explain(bucket string, err error) error {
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
	var code string
	if named, ok := errors.AsType[smithy.APIError](err); ok {
		code = named.ErrorCode()
	} else if status == http.StatusNotFound {
		return errors.New("HTTP 404 with an unreadable body, which may be about the bucket")
	}
	switch code {
	case "NoSuchBucket":
		return remote.Final("the bucket %q does not exist; check its name and --endpoint-url", bucket)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "TokenRefreshRequired":
		return remote.Final("access denied: the AWS credentials were rejected (%s); check them and --profile, "+
			"or pass --no-sign-request for a public bucket", code)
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
	return &remote.StatusError{Status: status, Code: code, Advice: advice}
}
