package remote

import (
	"net/http"
	"strings"
	"time"
)

// settling is how old a Last-Modified must be to tell versions apart, since it counts whole seconds.
const settling = 2 * time.Second

// etagOf returns the strong entity tag in a version, if there is one.
func etagOf(version string) string {
	if _, validator, _ := strings.Cut(version, ":"); strings.HasPrefix(validator, `"`) {
		return validator
	}
	return ""
}

// validatorOf distrusts even the ETag of a file that has just been written. Web servers such as nginx
// make it of the size and the whole second, so another write may yet follow under the same one.
func validatorOf(header http.Header) (validator string, weak bool) {
	age, known := objectAge(header)
	recent := known && age < settling
	if etag := header.Get("ETag"); strings.Trim(etag, `"`) != "" {
		return etag, strings.HasPrefix(etag, "W/") || recent && !fromBucket(header)
	}
	return header.Get("Last-Modified"), !known || recent
}

// fromBucket reports a reply whose ETag changes with every write.
func fromBucket(header http.Header) bool {
	return header.Get("X-Amz-Request-Id")+header.Get("X-Goog-Generation")+header.Get("X-Ms-Request-Id") != ""
}

// objectAge returns how long before a reply its object was written. Both times are the server's, so
// it does not matter whose clock is wrong. The Age header is not added: some caches that send it
// also renew Date, and an object must never seem older than it is.
func objectAge(header http.Header) (age time.Duration, known bool) {
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	sent, dateErr := http.ParseTime(header.Get("Date"))
	// Stores that keep no times report the start of the epoch.
	return sent.Sub(modified), err == nil && dateErr == nil && modified.Unix() > 1
}

// writtenBefore returns store.Info.Written for a reply that has come at the given time.
func writtenBefore(header http.Header, received time.Time) time.Time {
	age, known := objectAge(header)
	if !known {
		return time.Time{}
	}
	// The write may have come at the very end of the second that Last-Modified names.
	return received.Add(-max(age, time.Second) + time.Second)
}
