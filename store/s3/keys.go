package s3

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"golang.org/x/sync/singleflight"

	"github.com/zarrfs/zarrfs/store/remote"
)

const (
	// renewalLead is how long before they expire temporary keys are renewed, at the most.
	renewalLead = 5 * time.Minute
	// renewalTimeout frees the way for another try if a provider hangs.
	renewalTimeout = 2 * time.Minute
)

// keys are the credentials of a mount, which may outlive many sets of them. The SDK's own cache
// renews them only once they have expired, and never reads a credentials file again.
type keys struct {
	// first is the provider of the configuration as it was at the start, until it has been tried.
	first aws.CredentialsProvider
	// provider reads the configuration anew.
	provider func(context.Context) (aws.CredentialsProvider, error)
	current  atomic.Pointer[lease]
	renewing singleflight.Group
}

type lease struct {
	aws.Credentials
	renewAt time.Time
}

// newLease renews short-lived keys halfway, so that they are not fetched for every request.
func newLease(credentials aws.Credentials) *lease {
	left := time.Until(credentials.Expires)
	return &lease{credentials, time.Now().Add(max(left-renewalLead, left/2, time.Second))}
}

// get returns keys that are valid. While the old ones are, it does not wait for their renewal.
func (k *keys) get(ctx context.Context) (aws.Credentials, error) {
	held := k.current.Load()
	if held == nil || held.Expired() {
		return k.await(ctx)
	}
	if held.CanExpire && time.Now().After(held.renewAt) && k.current.CompareAndSwap(held, newLease(held.Credentials)) {
		k.renew(ctx)
	}
	return held.Credentials, nil
}

// replace reports whether there are other keys than those that were rejected.
func (k *keys) replace(ctx context.Context, rejected aws.Credentials) bool {
	differ := func(c aws.Credentials) bool {
		return c.AccessKeyID != rejected.AccessKeyID || c.SecretAccessKey != rejected.SecretAccessKey || c.SessionToken != rejected.SessionToken
	}
	if differ(k.current.Load().Credentials) {
		return true
	}
	renewed, err := k.await(ctx)
	return err == nil && differ(renewed)
}

func (k *keys) await(ctx context.Context) (aws.Credentials, error) {
	select {
	case <-ctx.Done():
		return aws.Credentials{}, ctx.Err()
	case result := <-k.renew(ctx):
		credentials, _ := result.Val.(aws.Credentials)
		return credentials, result.Err
	}
}

// renew starts a renewal unless one is under way. It goes on if the caller leaves.
func (k *keys) renew(ctx context.Context) <-chan singleflight.Result {
	return k.renewing.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewalTimeout)
		defer cancel()
		var credentials aws.Credentials
		var err error
		provider := k.first
		if k.first = nil; provider == nil {
			provider, err = k.provider(ctx)
		}
		if err == nil {
			credentials, err = provider.Retrieve(ctx)
		}
		const missing = "no AWS credentials were found; pass --no-sign-request for a public bucket, " +
			"or --profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
		switch {
		case err == nil:
			k.current.Store(newLease(credentials))
			return credentials, nil
		case k.current.Load() != nil: // There were credentials, so this is worth a retry.
			return nil, fmt.Errorf("renewing the AWS credentials: %w", err)
		case aws.IsCredentialsProvider(provider, (*ec2rolecreds.Provider)(nil)):
			return nil, remote.Final(missing) // The chain's last resort has failed, which is no news.
		}
		return nil, remote.Final(missing+" (%s)", err.Error())
	})
}
