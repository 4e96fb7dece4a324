// Package s3 reaches Amazon S3, and servers like it, through the AWS SDK and its credential chain.
package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/remote"
)

// Options override the AWS environment variables and configuration files.
type Options struct {
	Endpoint, Profile, Region string
	Anonymous, RequesterPays  bool
}

// Service is the client that all buckets share.
type Service struct {
	options     Options
	connections *remote.Client
	client      *s3.Client
	keys        *keys    // nil if anonymous
	regions     sync.Map // bucket to region, where it is not the configured one
}

// Connect reads the AWS configuration. It sends no request.
func Connect(ctx context.Context, options Options, counters *store.Counters) (*Service, error) {
	settings, err := readSettings(ctx, options)
	if err != nil {
		return nil, err
	}
	var authorities *tls.Config // from AWS_CA_BUNDLE
	if configured, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok {
		authorities = configured.GetTransport().TLSClientConfig
	}
	s := &Service{options: options, connections: remote.NewClient(counters, authorities)}
	if !options.Anonymous {
		s.keys = &keys{first: settings.Credentials, provider: func(ctx context.Context) (aws.CredentialsProvider, error) {
			settings, err := readSettings(ctx, options)
			return settings.Credentials, err
		}}
	}
	s.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Retryer = aws.NopRetryer{}
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Region = cmp.Or(o.Region, "us-east-1")
		if options.Endpoint != "" {
			o.BaseEndpoint = &options.Endpoint
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		o.Credentials = aws.AnonymousCredentials{} // Each call brings its own.
	})
	return s, nil
}

func readSettings(ctx context.Context, options Options) (aws.Config, error) {
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(options.Profile), config.WithRegion(options.Region), config.WithLogger(logging.Nop{}))
	if err != nil {
		return settings, fmt.Errorf("reading the AWS configuration: %s; check --profile", err.Error())
	}
	return settings, nil
}

// Endpoint returns the server's address, or "" for Amazon's.
func (s *Service) Endpoint() string { return aws.ToString(s.client.Options().BaseEndpoint) }

// Close ends the idle connections.
func (s *Service) Close() { s.connections.Close() }

// call runs one operation on a key of a bucket, or on its listing if the key is "". From a refusal it
// learns the bucket's region, or that the credentials must be read again.
func (s *Service) call(ctx context.Context, bucket, key string, operation func(configure func(*s3.Options)) error) error {
	for moved, renewed := false, false; ; {
		sender := &sender{connections: s.connections}
		if s.keys != nil {
			var err error
			if sender.credentials, err = s.keys.get(ctx); err != nil {
				return err
			}
		}
		err := operation(func(o *s3.Options) {
			if region, ok := s.regions.Load(bucket); ok {
				o.Region = region.(string)
			}
			if s.keys != nil {
				o.Credentials = credentials.StaticCredentialsProvider{Value: sender.credentials}
			}
			o.HTTPClient, sender.region = sender, o.Region
		})
		if err == nil {
			return nil
		}
		if s.keys != nil && !renewed && rejectsCredentials(codeOf(err)) && s.keys.replace(ctx, sender.credentials) {
			renewed = true
			continue
		}
		region := regionIn(err)
		if region == "" || region == sender.region {
			return s.explain(bucket, key, err)
		}
		if moved || s.options.Region != "" {
			return remote.Final("wrong region: the bucket is in %s, not %s; pass --region %[1]s", region, sender.region)
		}
		s.regions.Store(bucket, region)
		moved = true
	}
}
