// Package s3 reaches Amazon S3, and servers like it, through the AWS SDK and its credential chain.
package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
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
	credentials aws.CredentialsProvider
	// hadCredentials makes a later failure to renew them worth a retry.
	hadCredentials atomic.Bool
	regions        sync.Map // bucket to region, where it is not the configured one
}

// Connect reads the AWS configuration. It sends no request.
func Connect(ctx context.Context, options Options, counters *store.Counters) (*Service, error) {
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(options.Profile), config.WithRegion(options.Region), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("reading the AWS configuration: %s; check --profile", err.Error())
	}
	var authorities *tls.Config // from AWS_CA_BUNDLE
	if configured, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok {
		authorities = configured.GetTransport().TLSClientConfig
	}
	s := &Service{options: options, connections: remote.NewClient(counters, authorities), credentials: settings.Credentials}
	s.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		o.HTTPClient = s.connections
		o.Retryer = aws.NopRetryer{}
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Region = cmp.Or(o.Region, "us-east-1")
		if options.Endpoint != "" {
			o.BaseEndpoint = &options.Endpoint
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		if options.Anonymous {
			o.Credentials = aws.AnonymousCredentials{}
		}
	})
	return s, nil
}

// Endpoint returns the server's address, or "" for Amazon's.
func (s *Service) Endpoint() string { return aws.ToString(s.client.Options().BaseEndpoint) }

// Close ends the idle connections.
func (s *Service) Close() { s.connections.Close() }

func (s *Service) checkCredentials(ctx context.Context) error {
	if s.options.Anonymous {
		return nil
	}
	_, err := s.credentials.Retrieve(ctx)
	switch {
	case err == nil:
		s.hadCredentials.Store(true)
		return nil
	case s.hadCredentials.Load():
		return fmt.Errorf("renewing the AWS credentials: %w", err)
	}
	const missing = "no AWS credentials were found; pass --no-sign-request for a public bucket, " +
		"or --profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	if aws.IsCredentialsProvider(s.credentials, (*ec2rolecreds.Provider)(nil)) {
		return remote.Final(missing) // the chain's last resort, whose failure is no news
	}
	return remote.Final(missing+" (%s)", err.Error())
}

// call runs one operation in a bucket's region, which it learns from the first refusal.
func (s *Service) call(ctx context.Context, bucket string, operation func(inRegion func(*s3.Options)) error) error {
	if err := s.checkCredentials(ctx); err != nil {
		return err
	}
	for moved := false; ; moved = true {
		var used string
		err := operation(func(o *s3.Options) {
			if region, ok := s.regions.Load(bucket); ok {
				o.Region = region.(string)
			}
			used = o.Region
		})
		if err == nil {
			return nil
		}
		region := regionIn(err)
		if region == "" || region == used {
			return s.explain(bucket, err)
		}
		if moved || s.options.Region != "" {
			return remote.Final("wrong region: the bucket is in %s, not %s; pass --region %[1]s", region, used)
		}
		s.regions.Store(bucket, region)
	}
}
