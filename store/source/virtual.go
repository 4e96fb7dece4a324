package source

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/store/icechunk"
	"github.com/zarrfs/zarrfs/store/target"
)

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
	return v.opener.openDestination(ctx, d, in.Prefix)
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
