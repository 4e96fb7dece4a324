package source

import (
	"context"
	"path"
	"strings"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/azure"
	"github.com/zarrfs/zarrfs/store/gcs"
	"github.com/zarrfs/zarrfs/store/local"
	"github.com/zarrfs/zarrfs/store/remote"
	"github.com/zarrfs/zarrfs/store/s3"
	"github.com/zarrfs/zarrfs/store/web"
)

// service is a client of buckets.
type service interface {
	Folder(bucket, folder string) remote.Backend
	Endpoint() string
}

func (o *Opener) service(ctx context.Context, a account) (s service, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if s, ok := o.services[a]; ok {
		return s, nil
	}
	// The client outlives the call that first needs it, and renews its tokens with this context.
	ctx = context.WithoutCancel(ctx)
	endpoint, anonymous, pays := o.options.EndpointURL, o.options.NoSignRequest, o.options.RequesterPays
	switch a.scheme {
	case "s3":
		options := s3.Options{Endpoint: endpoint, Profile: o.options.Profile, Region: o.options.Region, Anonymous: anonymous, RequesterPays: pays}
		s, err = s3.Connect(ctx, options, o.options.Counters)
	case "gs":
		s, err = gcs.Connect(ctx, gcs.Options{Endpoint: endpoint, Anonymous: anonymous, RequesterPays: pays}, o.client)
	default:
		s, err = azure.Connect(azure.Options{Endpoint: endpoint, Account: a.name, Signature: a.signature, Anonymous: anonymous}, o.client)
	}
	if err != nil {
		return nil, err
	}
	o.services[a] = s
	return s, nil
}

// folder returns the store of the objects under a location.
func (o *Opener) folder(ctx context.Context, at location) (store.Store, error) {
	switch {
	case at.isLocal():
		return local.OpenWithin(at.path, o.options.Counters, o.policy.Timeout)
	case at.address != nil:
		return o.remote(web.Folder(o.client, at.address), at.address.String()), nil
	}
	s, err := o.service(ctx, at.account)
	if err != nil {
		return nil, err
	}
	identity := strings.Join([]string{at.scheme, s.Endpoint(), at.bucket, store.Prefix(at.path)}, " ")
	return o.remote(s.Folder(at.bucket, at.path), identity), nil
}

// object returns a store that holds the one object at a location, and its key there.
func (o *Opener) object(ctx context.Context, at location) (holder store.Store, key string, err error) {
	switch {
	case at.address != nil:
		client := o.client
		if at.foreign {
			client = client.Confined()
		}
		return o.remote(web.Object(client, at.address), "object "+at.address.String()), path.Base(at.path), nil
	case at.isLocal():
		at.path, key = "/", at.path[1:]
	default:
		at.path, key = "", at.path
	}
	holder, err = o.folder(ctx, at)
	return holder, key, err
}

func (o *Opener) remote(backend remote.Backend, identity string) store.Store {
	opened := remote.New(backend, o.policy)
	if o.cache == nil {
		return opened
	}
	return o.cache.Wrap(opened, identity)
}
