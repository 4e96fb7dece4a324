package source

import (
	"cmp"
	"context"
	"path"
	"strings"
	"sync"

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

// connection is the making of one account's service. Finding credentials may take a while, which
// must not hold up the other accounts.
type connection struct {
	connect func() (service, error)
	service service // set under Opener.mutex once connect has succeeded
}

func (o *Opener) service(ctx context.Context, a account) (service, error) {
	o.mutex.Lock()
	c := o.services[a]
	if c == nil {
		c = &connection{connect: sync.OnceValues(func() (service, error) { return o.connect(ctx, a) })}
		o.services[a] = c
	}
	o.mutex.Unlock()
	s, err := c.connect()
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if err != nil {
		if o.services[a] == c {
			delete(o.services, a)
		}
		return nil, err
	}
	c.service = s
	return s, nil
}

func (o *Opener) connect(ctx context.Context, a account) (s service, err error) {
	// The client outlives the call that first needs it, and renews its tokens with this context.
	ctx = context.WithoutCancel(ctx)
	endpoint, region := cmp.Or(a.endpoint, o.options.EndpointURL), o.options.Region
	anonymous, pays := o.options.NoSignRequest || a.anonymous, o.options.RequesterPays && !a.anonymous
	// --region is that of the repository's own bucket, or of the user's server.
	if a.virtual && (a.endpoint != "" || endpoint == "") {
		region = a.region
	}
	switch a.scheme {
	case "s3":
		options := s3.Options{Endpoint: endpoint, Profile: o.options.Profile, Region: region, Anonymous: anonymous, RequesterPays: pays}
		s, err = s3.Connect(ctx, options, o.options.Counters)
	case "gs":
		s, err = gcs.Connect(ctx, gcs.Options{Endpoint: endpoint, Anonymous: anonymous, RequesterPays: pays}, o.client)
	default:
		s, err = azure.Connect(azure.Options{Endpoint: endpoint, Account: a.name, Signature: a.signature, Anonymous: anonymous}, o.client)
	}
	return s, err
}

// clientFor returns the client for a web server's location.
func (o *Opener) clientFor(at location) *remote.Client {
	client := o.webClient
	if at.anonymous {
		client = o.client
	}
	if at.foreign {
		client = client.Confined()
	}
	return client
}

// folder returns the store of the objects under a location.
func (o *Opener) folder(ctx context.Context, at location) (store.Store, error) {
	switch {
	case at.isLocal():
		return local.OpenWithin(at.path, o.options.Counters, o.policy.Timeout)
	case at.address != nil:
		return o.remote(web.Folder(o.clientFor(at), at.address), at.address.String()), nil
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
		return o.remote(web.Object(o.clientFor(at), at.address), "object "+at.address.String()), path.Base(at.path), nil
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

// host names the server or bucket of a location, and is empty for this machine.
func (l location) host() string {
	if l.address != nil {
		return l.address.Host
	}
	return l.bucket
}
