package store

import "regexp"

var (
	// A mistyped URL may have a password with "/", "?" or "#" in it, but a port is all digits.
	userInformation = regexp.MustCompile(`://(?:[^/?#]*|[^/?#:@\[]*:\d*[^\d/?#@][^@]*)@`)
	queryOrFragment = regexp.MustCompile(`(?s)(://.*?)[?#].*`)
)

// Redact returns a URL without the parts that may be secret: user information, query and fragment.
// It needs no valid URL, since a mistyped one holds the same secrets. A plain path is left as it is.
func Redact(location string) string {
	return queryOrFragment.ReplaceAllString(userInformation.ReplaceAllString(location, "://"), "$1")
}
