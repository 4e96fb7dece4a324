package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/target"
)

// destination is where a target is read, once the user's rules have been applied.
type destination struct {
	location
	name targetName
	// chosen says that the user named the place, and trusted that the user vouches for it.
	chosen, trusted bool
	// copied says that the user has mapped the target, so that what was recorded of it does not count.
	copied bool
}

// route applies the user's rules to a target of the references at an origin. Icechunk's are escaped.
func (r targetRules) route(origin location, text string, escaped bool) (d destination, err error) {
	d.name = nameTarget(text, escaped)
	hasScheme := schemePrefix.MatchString(text)
	m, rest := r.mapOf(d.name, hasScheme)
	switch d.copied = m != nil; {
	case d.copied && m.to != nil:
		d.location, err = m.to.below(rest, m.folder)
		d.location, d.chosen = d.withQuery(d.name.query), true
		return d, err
	case d.copied && m.respelled != m.from:
		host, key, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
		d.name.root, d.name.path = string(m.respelled)+host+"/", key
		d.location, err = d.name.location()
	case escaped && !hasScheme:
		return d, errors.New("it is not a URL; --map-target =FOLDER says where such targets are")
	case escaped:
		d.location, err = d.name.location()
	case !hasScheme && !path.IsAbs(text):
		d.location, err = origin.beside(text)
		d.foreign = !origin.isLocal()
		return d, err
	default:
		d.location, err = parseLocation(text) // a signed URL must stay exactly as it is spelled
	}
	if err != nil {
		return d, err
	}
	d.trusted = r.trusts(d.name)
	if d.foreign = !origin.isLocal() && !d.trusted; d.foreign {
		err = confine(origin, d.location)
	}
	return d, err
}

// confine keeps someone else's references from making us read this machine's files, or the services of its
// network, which mostly speak plain HTTP.
func confine(origin, at location) error {
	const remedy = "; if you trust it, pass --trust-target or --map-target for the target"
	switch {
	case at.isLocal():
		return errors.New("a remote source may not point at local files" + remedy)
	case at.scheme == "http" && (origin.scheme != "http" || !strings.EqualFold(hostAndPort(origin), hostAndPort(at))):
		return errors.New("a remote source may not point over plain HTTP at another host" + remedy)
	}
	return nil
}

func hostAndPort(at location) string { return strings.TrimSuffix(at.address.Host, ":80") }

// inheritAzure passes the origin's account and signature on to a target in the same Azure container.
func (d *destination) inheritAzure(origin location) {
	if !d.chosen && d.scheme == "az" && origin.scheme == "az" && d.signature == "" && d.bucket == origin.bucket &&
		(d.account.name == "" || d.account.name == origin.name) {
		d.account = origin.account
	}
}

// openDestination takes the prefix to suggest for --trust-target, if a better one than the host is known.
func (o *Opener) openDestination(ctx context.Context, d destination, prefix string) (target.Object, error) {
	holder, key, err := o.object(ctx, d.location)
	if err == nil && d.anonymous {
		holder = unsigned{holder, cmp.Or(prefix, d.name.root)}
	}
	return target.Object{Store: holder, Key: key, Copy: d.copied}, err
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
	return fmt.Errorf("%w (it was asked for without credentials; to use yours, pass --trust-target %s)", store.NotAbsence(err), Redact(u.prefix))
}

// targets finds the objects that the kerchunk references at a location point into.
func (o *Opener) targets(origin location) target.Resolver {
	return func(ctx context.Context, url string) (target.Object, error) {
		d, err := o.rules.routeReference(origin, url)
		if err != nil {
			return target.Object{}, err
		}
		return o.openDestination(ctx, d, "")
	}
}

// routeReference passes the origin's own secrets on only to a relative target, or to one in the same Azure
// container. Someone else's references get the user's logins only for the web server that they came from.
func (r targetRules) routeReference(origin location, url string) (destination, error) {
	d, err := r.route(origin, url, false)
	d.inheritAzure(origin)
	if d.foreign && d.address != nil {
		d.anonymous = origin.address == nil || !strings.EqualFold(hostAndPort(origin), hostAndPort(d.location))
	}
	return d, err
}

// mappedAway is references whose targets look local, but may have been mapped to another machine.
type mappedAway struct{ store.Store }

func (mappedAway) Remote() bool { return true }

// withMaps tells the readers of kerchunk references to expect latency if a map leads across a network.
func (o *Opener) withMaps(references store.Store, err error) (store.Store, error) {
	if err == nil && o.rules.mapsAway() {
		return mappedAway{references}, nil
	}
	return references, err
}
