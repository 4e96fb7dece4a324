package s3

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/remote"
)

type backend struct {
	service        *Service
	bucket, prefix string
	payer          types.RequestPayer
}

// Folder returns the backend of the objects under a folder of a bucket.
func (s *Service) Folder(bucket, folder string) remote.Backend {
	b := &backend{service: s, bucket: bucket, prefix: store.Prefix(folder)}
	if s.options.RequesterPays {
		b.payer = types.RequestPayerRequester
	}
	return b
}

func (b *backend) Locate(key string) string {
	return store.Redact("s3://" + b.bucket + "/" + b.prefix + key)
}

func (b *backend) Fetch(ctx context.Context, query remote.Query) (*http.Response, error) {
	key := b.prefix + query.Key
	var metadata middleware.Metadata
	err := b.service.call(ctx, b.bucket, query.Key, func(configure func(*s3.Options)) error {
		if query.Head {
			output, err := b.service.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.bucket, Key: &key, RequestPayer: b.payer}, configure)
			if err == nil {
				metadata = output.ResultMetadata
			}
			return err
		}
		output, err := b.service.client.GetObject(ctx, &s3.GetObjectInput{
			Bucket: &b.bucket, Key: &key, RequestPayer: b.payer, Range: optional(query.Range()), IfMatch: optional(query.ETag),
		}, configure, func(o *s3.Options) {
			if query.AcceptGzip {
				o.APIOptions = append(o.APIOptions, acceptGzip)
			}
		})
		if err == nil {
			metadata = output.ResultMetadata
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return rawResponse(metadata), nil
}

// acceptGzip replaces the SDK's own Accept-Encoding before the request is signed.
func acceptGzip(stack *middleware.Stack) error {
	if _, err := stack.Finalize.Remove("DisableAcceptEncodingGzip"); err != nil {
		return err
	}
	return smithyhttp.SetHeaderValue("Accept-Encoding", "gzip")(stack)
}

func (b *backend) Page(ctx context.Context, folder, token string) (remote.Page, error) {
	prefix := b.prefix + store.Prefix(folder)
	var output *s3.ListObjectsV2Output
	err := b.service.call(ctx, b.bucket, "", func(configure func(*s3.Options)) (err error) {
		output, err = b.service.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
			Bucket: &b.bucket, Prefix: &prefix, Delimiter: aws.String("/"), ContinuationToken: optional(token), RequestPayer: b.payer,
			EncodingType: types.EncodingTypeUrl, // XML cannot hold every character of a key.
		}, configure)
		return err
	})
	var page remote.Page
	if refusal, ok := errors.AsType[*remote.StatusError](err); ok && refusal.Code == "NoSuchKey" && token == "" {
		return page, nil // from servers that keep their objects in directories
	} else if err != nil {
		return page, err
	}
	add := func(listed *string) {
		key := aws.ToString(listed)
		// Some servers ignore the request for an encoding, and old Ceph leaves the folders as they are.
		if plain, err := url.QueryUnescape(key); err == nil && output.EncodingType == types.EncodingTypeUrl && strings.HasPrefix(plain, prefix) {
			key = plain
		}
		page.Add(prefix, key)
	}
	for _, object := range output.Contents {
		add(object.Key)
	}
	for _, common := range output.CommonPrefixes {
		add(common.Prefix)
	}
	if aws.ToBool(output.IsTruncated) {
		if page.Next = aws.ToString(output.NextContinuationToken); page.Next == "" {
			return page, remote.Final("the server cut the listing short, and gave no token to continue it")
		}
	}
	return page, remote.CheckListing(page, rawResponse(output.ResultMetadata)) //nolint:bodyclose // The SDK has closed it.
}

func rawResponse(metadata middleware.Metadata) *http.Response {
	return awsmiddleware.GetRawResponse(metadata).(*smithyhttp.Response).Response
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
