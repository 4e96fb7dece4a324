package s3

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

func TestTemporaryKeysAreRenewedBeforeTheyExpire(t *testing.T) {
	for _, lifetime := range []time.Duration{2 * time.Minute, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int64
			issue := aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
				n := calls.Add(1)
				if n == 2 {
					return aws.Credentials{}, errors.New("the provider is down for a moment")
				}
				return aws.Credentials{AccessKeyID: fmt.Sprint(n), CanExpire: true, Expires: time.Now().Add(lifetime)}, nil
			})
			k := &keys{provider: func(context.Context) (aws.CredentialsProvider, error) { return issue, nil }}
			for range 3 * lifetime / time.Second {
				if got, err := k.get(t.Context()); err != nil || time.Until(got.Expires) < 20*time.Second {
					t.Fatalf("got keys for %v, and %v", time.Until(got.Expires), err)
				}
				time.Sleep(time.Second)
			}
			if calls.Load() > 8 {
				t.Errorf("three lifetimes of %v took %d renewals", lifetime, calls.Load())
			}
		})
	}
}

func TestARedirectIsSignedOnlyForTheSameService(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     bool
	}{
		{"s3.lab.test", "s3.lab.test", true},
		{"s3.lab.test", "node1.s3.lab.test", true},
		{"s3.lab.test", "others3.lab.test", false},
		{"s3.lab.test:9000", "s3.lab.test:9001", false},
		{"s3.lab.test", "b.s3.amazonaws.com", false},
		{"b.s3.us-east-1.amazonaws.com", "b.s3-us-west-2.amazonaws.com", true},
		{"b.s3.us-east-1.amazonaws.com", "ec2-1-2-3-4.compute-1.amazonaws.com", false},
	} {
		if got := sameService(&url.URL{Host: c.from}, &url.URL{Host: c.to}); got != c.want {
			t.Errorf("from %s to %s: %v", c.from, c.to, got)
		}
	}
}
