package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/icechunk"
	"github.com/zarrfs/zarrfs/store/target"
)

// OpenRepository opens a source as an Icechunk repository, or returns nil if it is none. The holder is
// what Open gave. Open itself looks for a repository only where that costs no time, so this is for a
// source that has turned out to have no Zarr metadata at its root, or for which a Ref is given.
func (o *Opener) OpenRepository(ctx context.Context, location string, holder store.Store) (store.Store, error) {
	at, err := parseLocation(location)
	if err != nil {
		return nil, err
	}
	refs, err := o.findRepository(ctx, at, holder)
	missing, isMissing := errors.AsType[*icechunk.NotRepositoryError](err)
	switch {
	case !isMissing:
	case icechunk.WasRepository(ctx, holder):
		err = fmt.Errorf("an Icechunk repository whose refs cannot be read: %w", missing.Cause)
	case at.scheme == "s3" && at.path == "":
		// Before version 2.1, Icechunk began the keys of a repository at a bucket's root with a slash.
		at.path = "/"
		if holder, err = o.folder(ctx, at); err == nil {
			return o.OpenRepository(ctx, "s3://"+at.bucket+"//", holder)
		}
	case o.options.Ref != "":
		err = fmt.Errorf("--ref is for Icechunk repositories, and none was found here (%w)", missing.Cause)
	default:
		return nil, nil
	}
	var opened store.Store
	if err == nil {
		opened, err = o.openRef(ctx, refs)
	}
	if err != nil {
		return nil, named(Redact(location), err)
	}
	return opened, nil
}

func (o *Opener) findRepository(ctx context.Context, at location, holder store.Store) (icechunk.Refs, error) {
	return icechunk.Find(ctx, holder, icechunk.Options{Cache: o.repositories, Targets: virtualChunks{o, at}})
}

func (o *Opener) openRef(ctx context.Context, refs icechunk.Refs) (store.Store, error) {
	snapshot, err := refs.Open(ctx, o.options.Ref)
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}

// sniffRepository looks for a repository in a remote folder while other requests are under way. The channel
// gives its refs, or closes. It gives up early, and leaves any fault for OpenRepository to report.
func (o *Opener) sniffRepository(ctx context.Context, at location, folder store.Store) <-chan icechunk.Refs {
	found := make(chan icechunk.Refs, 1)
	if at.isLocal() {
		close(found)
		return found
	}
	go func() {
		defer close(found)
		ctx, cancel := context.WithTimeout(ctx, slowSniff)
		defer cancel()
		if refs, err := o.findRepository(ctx, at, folder); err == nil {
			found <- refs
		}
	}()
	return found
}

// virtualChunks implements icechunk.Targets. The repository's author chooses both the URLs and the
// servers, so neither the user's credentials nor the author's servers are used unless the user says so.
type virtualChunks struct {
	opener *Opener
	origin location
}

const tigrisEndpoint = "https://t3.storage.dev"

var (
	// hostLabel is all that a region or an account may be, since each becomes part of a host's name.
	hostLabel    = regexp.MustCompile(`^[A-Za-z0-9-]*$`)
	providerHost = regexp.MustCompile(`^https://([a-z0-9.-]+\.)?(amazonaws\.com|googleapis\.com|core\.windows\.net|storage\.dev|tigris\.dev)(/|$)`)
)

func (v virtualChunks) Remote(in []icechunk.Container) bool {
	return v.opener.rules.mapsAway() || slices.ContainsFunc(in, func(c icechunk.Container) bool {
		name := nameTarget(c.Prefix, true)
		m, _ := v.opener.rules.mapOf(name, true)
		return m == nil && name.root != ""
	})
}

func (v virtualChunks) Open(ctx context.Context, url string, in icechunk.Container) (target.Object, error) {
	d, err := v.route(url, in)
	if err != nil {
		return target.Object{}, err
	}
	if !d.chosen && !d.trusted && d.bucket != "" && in.Endpoint != "" && !providerHost.MatchString(in.Endpoint) {
		// The provider's bucket of the same name is someone else's, and may hold other data.
		s, err := v.opener.service(ctx, d.account)
		if err == nil && (s.Endpoint() == "" || providerHost.MatchString(s.Endpoint())) {
			return target.Object{}, fmt.Errorf("the repository places it on the server %s; to read it there, pass --trust-target %s",
				Redact(in.Endpoint), Redact(in.Prefix))
		}
	}
	object, err := v.opener.openDestination(ctx, d)
	if err == nil && d.anonymous {
		object.Store = unsigned{object.Store, cmp.Or(in.Prefix, d.name.root)}
	}
	return object, err
}

// route decides the server and the credentials of a virtual chunk. It sends no request.
func (v virtualChunks) route(text string, in icechunk.Container) (destination, error) {
	d, err := v.opener.rules.route(v.origin, text, true)
	if err != nil || d.chosen || d.isLocal() {
		return d, err
	}
	if !hostLabel.MatchString(in.Region) || !hostLabel.MatchString(in.Account) {
		return d, fmt.Errorf("the repository names the region %q and the account %q, which is not valid", in.Region, in.Account)
	}
	d.virtual, d.anonymous = true, !d.trusted
	if d.scheme == "az" {
		d.account.name = cmp.Or(d.account.name, in.Account)
	}
	if d.scheme == "s3" && (in.Kind == "tigris" || strings.HasPrefix(d.name.root, "tigris://")) && v.opener.options.EndpointURL == "" {
		d.endpoint, d.region = tigrisEndpoint, "auto"
	}
	if d.trusted && d.bucket != "" && in.Endpoint != "" {
		if address, err := url.Parse(in.Endpoint); err != nil || !isWeb(address.Scheme) || Redact(in.Endpoint) != in.Endpoint {
			return d, fmt.Errorf("the repository names the server %q, which is not valid", Redact(in.Endpoint))
		}
		d.endpoint, d.region = in.Endpoint, in.Region
	} else if d.trusted {
		d.inheritAzure(v.origin)
	}
	return d, nil
}

// unsigned is a store that is read without the user's credentials. It says so when it is refused.
type unsigned struct {
	store.Store
	prefix string
}

func (u unsigned) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	data, info, err := u.Store.Get(ctx, key, request)
	return data, info, u.explain(err)
}

func (u unsigned) Stat(ctx context.Context, key string) (store.Info, error) {
	info, err := u.Store.Stat(ctx, key)
	return info, u.explain(err)
}

func (u unsigned) explain(err error) error {
	// A refusal that cannot mean absence, such as a 401, is known only by its words.
	if err == nil || !errors.Is(err, store.ErrDenied) && !strings.Contains(err.Error(), "denied") {
		return err
	}
	return fmt.Errorf("%w (virtual chunks are fetched without credentials; to use yours, pass --trust-target %s)", store.NotAbsence(err), Redact(u.prefix))
}
