package source

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/zarrfs/zarrfs/store/target"
)

// targets finds the objects that the references at a location point into.
func (o *Opener) targets(origin location) target.Resolver {
	return func(ctx context.Context, url string) (target.Object, error) {
		at, err := resolve(origin, url)
		if err != nil {
			return target.Object{}, err
		}
		at.foreign = !origin.isLocal()
		holder, key, err := o.object(ctx, at)
		return target.Object{Store: holder, Key: key}, err
	}
}

// resolve passes the origin's secrets on only to a relative target, or to one in the same Azure
// container. Someone else's file must not make us read this machine's files, or the services of its
// network, which mostly speak plain HTTP.
func resolve(origin location, target string) (location, error) {
	if !schemePrefix.MatchString(target) && !path.IsAbs(target) {
		return origin.beside(target)
	}
	at, err := parseLocation(target)
	switch {
	case err != nil || origin.isLocal():
		return at, err
	case at.isLocal():
		return location{}, errors.New("a remote reference file may not point at local files; if you trust it, download it and mount the copy")
	case at.scheme == "http" && (origin.scheme != "http" || !strings.EqualFold(hostAndPort(origin), hostAndPort(at))):
		return location{}, errors.New("a remote reference file may not point over plain HTTP at another host; if you trust it, download it and mount the copy")
	case at.scheme == "az" && at.signature == "" && at.bucket == origin.bucket && origin.scheme == "az" && (at.name == "" || at.name == origin.name):
		at.account = origin.account
	}
	return at, nil
}

func hostAndPort(at location) string { return strings.TrimSuffix(at.address.Host, ":80") }
