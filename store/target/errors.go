package target

import (
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// Redact is store.Redact, and also drops the query of a relative URL.
func Redact(url string) string {
	url, _, _ = strings.Cut(store.Redact(url), "?")
	return url
}
