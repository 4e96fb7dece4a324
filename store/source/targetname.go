package source

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// schemeAliases lets a prefix match a target that spells the same scheme in another way.
var schemeAliases = map[string]string{"s3a": "s3", "gcs": "gs", "azure": "az", "abfs": "az", "abfss": "az"}

// targetName is a target's URL in the form that prefixes are compared with.
type targetName struct {
	// root is "scheme://host/", or "" for a path. It is never decoded, so no escape can forge a host.
	root string
	// path is decoded.
	path string
	// query is kept only of a web address.
	query string
}

func (n targetName) String() string { return n.root + n.path }

// nameTarget splits a URL. Icechunk escapes every URL's path, and ignores its query. Kerchunk's writers
// do so only on the web, and take a bucket's keys literally.
func nameTarget(text string, escaped bool) targetName {
	match := schemePrefix.FindStringSubmatch(text)
	if match == nil {
		return targetName{path: cleanAbsolute(text)}
	}
	scheme, rest := strings.ToLower(match[1]), text[len(match[0]):]
	scheme = cmp.Or(schemeAliases[scheme], scheme)
	if scheme == "file" && !escaped {
		at, _ := parseFileURL(rest) // fails only if the path is empty
		return targetName{path: at.path}
	}
	var n targetName
	if escaped || isWeb(scheme) {
		rest, _, _ = strings.Cut(rest, "#")
		rest, n.query, _ = strings.Cut(rest, "?")
	}
	host, key, _ := strings.Cut(rest, "/")
	if n.path = key; escaped || isWeb(scheme) {
		n.path = unescape(key)
	}
	if escaped {
		n.query = ""
	}
	if scheme == "file" && (host == "" || host == "localhost") {
		return targetName{path: path.Clean("/" + n.path)}
	}
	n.root = scheme + "://" + host + "/"
	return n
}

func cleanAbsolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return name
}

// unescape leaves a path as it is if it is not validly escaped, as when a writer forgot to escape "100%".
func unescape(escaped string) string {
	if decoded, err := url.PathUnescape(escaped); err == nil {
		return decoded
	}
	return escaped
}

// below returns the location of a path that goes on from this one. It cannot lead anywhere else.
func (l location) below(rest string, folder bool) (location, error) {
	if folder {
		if rest = strings.TrimPrefix(rest, "/"); l.path != "" && !strings.HasSuffix(l.path, "/") {
			rest = "/" + rest
		}
	}
	l.path += rest
	if l.address != nil {
		moved := *l.address
		// S3 reads a bare plus sign as a space.
		escaped := strings.ReplaceAll((&url.URL{Path: rest}).EscapedPath(), "+", "%2B")
		moved.Path, moved.RawPath = "/"+l.path, cmp.Or(l.address.EscapedPath(), "/")+escaped
		l.address = &moved
	}
	return l, store.CheckKey(l.path)
}

// withQuery adds a target's query to a web address that has none of its own.
func (l location) withQuery(query string) location {
	if l.address != nil && l.address.RawQuery == "" {
		moved := *l.address
		moved.RawQuery = query
		l.address = &moved
	}
	return l
}

// location returns where a name with a root, or with an absolute path, leads.
func (n targetName) location() (location, error) {
	if n.root == "" {
		return parsePath(n.path)
	}
	if strings.HasPrefix(n.root, "file://") {
		return location{}, errors.New("a file:// URL cannot name another host")
	}
	root, err := parseLocation(strings.Replace(n.root, "tigris://", "s3://", 1))
	if err != nil {
		return root, err
	}
	at, err := root.below(n.path, false)
	return at.withQuery(n.query), err
}
