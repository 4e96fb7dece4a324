package source

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// location is a parsed path or URL.
type location struct {
	// account has the scheme "" for this machine, and else one of http, https, s3, gs and az.
	account
	bucket string
	// path is absolute on this machine, and else has no leading slash.
	path string
	// address is the whole URL, for HTTP only.
	address *url.URL
	// foreign marks a location that a remote source chose, and not the user.
	foreign bool
}

// account says which client reaches a location.
type account struct {
	scheme string
	// name and signature are what an Azure URL may carry.
	name, signature string
	// virtual marks an Icechunk repository's virtual chunk, and anonymous one that gets no credentials.
	virtual, anonymous bool
	// endpoint and region, if set, are the server that such a chunk is on.
	endpoint, region string
}

var (
	schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.:-]*)://`)
	bucketName   = regexp.MustCompile(`^[\w$][\w.:-]*$`)
	azureAccount = regexp.MustCompile(`^([^@]+)@([a-z0-9]+)(\.(blob|dfs)\.core\.windows\.net)?$`)
)

func isWeb(scheme string) bool { return scheme == "http" || scheme == "https" }

func (l location) isLocal() bool { return l.scheme == "" }

// Redact returns a location without its secrets.
func Redact(location string) string { return store.Redact(location) }

// LocalPath returns the absolute path of a location on this machine.
func LocalPath(location string) (absolute string, ok bool) {
	at, err := parseLocation(location)
	if err != nil || !at.isLocal() {
		return "", false
	}
	return at.path, true
}

func parseLocation(text string) (at location, err error) {
	match := schemePrefix.FindStringSubmatch(text)
	if match == nil {
		return parsePath(text)
	}
	rest := text[len(match[0]):]
	switch scheme := strings.ToLower(match[1]); scheme {
	case "file":
		at, err = parseFileURL(rest)
	case "http", "https":
		at, err = parseWebURL(text)
	case "s3", "s3a":
		at, err = parseBucketURL("s3", rest)
	case "gs", "gcs":
		at, err = parseBucketURL("gs", rest)
	case "az", "abfs", "abfss":
		at, err = parseAzureURL(rest)
	default:
		err = fmt.Errorf("the scheme %s:// is not supported; use a path, or s3://, gs://, az://, http:// or https://", scheme)
	}
	if err != nil {
		return location{}, fmt.Errorf("%s: %w", Redact(text), err)
	}
	return at, nil
}

func parsePath(text string) (location, error) {
	if text == "" {
		return location{}, errors.New("the source's name is empty")
	}
	absolute, err := filepath.Abs(text)
	return location{path: absolute}, err
}

// parseFileURL takes both spellings: fsspec writes a path as it is, and pathlib escapes it.
func parseFileURL(rest string) (location, error) {
	if local, ok := strings.CutPrefix(rest, "localhost/"); ok {
		rest = "/" + local
	}
	if unescaped, err := url.PathUnescape(rest); err == nil && unescaped != rest && !exists(rest) {
		rest = unescaped
	}
	return parsePath(rest)
}

func parseWebURL(text string) (location, error) {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" {
		return location{}, errors.New("not a valid URL") // the parser's error quotes the secrets
	}
	return location{account: account{scheme: address.Scheme}, path: strings.TrimPrefix(address.Path, "/"), address: address}, nil
}

// parseBucketURL takes the key literally, as the vendors' own tools do.
func parseBucketURL(scheme, rest string) (location, error) {
	bucket, key, _ := strings.Cut(rest, "/")
	if !bucketName.MatchString(bucket) {
		return location{}, fmt.Errorf("not a valid bucket name; write %s://BUCKET/PATH, and keep credentials in the environment", scheme)
	}
	return location{account: account{scheme: scheme}, bucket: bucket, path: key}, store.CheckKey(key)
}

func parseAzureURL(rest string) (location, error) {
	rest, signature, _ := strings.Cut(rest, "?")
	container, key, _ := strings.Cut(rest, "/")
	var name string
	if match := azureAccount.FindStringSubmatch(container); match != nil {
		container, name = match[1], match[2]
	}
	at, err := parseBucketURL("az", container+"/"+key)
	at.name, at.signature = name, signature
	return at, err
}

// beside returns the location of a relative path, from the folder that holds this one.
func (l location) beside(relative string) (location, error) {
	folder := path.Dir(strings.TrimSuffix(l.path, "/"))
	if l.isLocal() {
		// Only the kernel knows where ".." leads after a symbolic link.
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			folder = resolved
		}
	}
	l.path = path.Join(folder, relative)
	if err := store.CheckKey(l.path); err != nil {
		return location{}, errors.New("the relative path leads outside the server or bucket")
	}
	if l.address != nil {
		moved := *l.address
		moved.Path, moved.RawPath = "/"+l.path, ""
		l.address = &moved
	}
	return l, nil
}
