package s3

import (
	"context"
	"errors"
	"net/http"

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
	err := b.service.call(ctx, b.bucket, func(inRegion func(*s3.Options)) error {
		if query.Head {
			output, err := b.service.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.bucket, Key: &key, RequestPayer: b.payer}, inRegion)
			if err == nil {
				metadata = output.ResultMetadata
			}
			return err
		}
		output, err := b.service.client.GetObject(ctx, &s3.GetObjectInput{
			Bucket: &b.bucket, Key: &key, RequestPayer: b.payer, Range: optional(query.Range()), IfMatch: optional(query.ETag),
		}, inRegion)
		if err == nil {
			metadata = output.ResultMetadata
		}
		return err
	})
	if refusal, ok := errors.AsType[*remote.StatusError](err); ok {
		refusal.Vague = query.Head
	}
	if err != nil {
		return nil, err
	}
	return awsmiddleware.GetRawResponse(metadata).(*smithyhttp.Response).Response, nil
}

func (b *backend) Page(ctx context.Context, folder, token string) (remote.Page, error) {
	prefix := b.prefix + store.Prefix(folder)
	var output *s3.ListObjectsV2Output
	err := b.service.call(ctx, b.bucket, func(inRegion func(*s3.Options)) (err error) {
		output, err = b.service.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
			Bucket: &b.bucket, Prefix: &prefix, Delimiter: aws.String("/"), ContinuationToken: optional(token), RequestPayer: b.payer,
		}, inRegion)
		return err
	})
	var page remote.Page
	if refusal, ok := errors.AsType[*remote.StatusError](err); ok && refusal.Code == "NoSuchKey" && token == "" {
		return page, nil // from servers that keep their objects in directories
	} else if err != nil {
		return page, err
	}
	for _, object := range output.Contents {
		page.Add(prefix, aws.ToString(object.Key))
	}
	for _, common := range output.CommonPrefixes {
		page.Add(prefix, aws.ToString(common.Prefix))
	}
	if aws.ToBool(output.IsTruncated) {
		if page.Next = aws.ToString(output.NextContinuationToken); page.Next == "" {
			return page, remote.Final("the server cut the listing short, and gave no token to continue it")
		}
	}
	return page, nil
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
