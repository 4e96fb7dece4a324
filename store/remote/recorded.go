package remote

import (
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

// recordedIn returns the fields of store.Info that another program may have recorded of an object.
// Google's two APIs give different ETags, so the MD5, which its XML API uses as the ETag, is kept too.
func recordedIn(header http.Header) (modified time.Time, etag, md5 string) {
	modified, _ = http.ParseTime(header.Get("Last-Modified"))
	for hash := range strings.SplitSeq(strings.Join(header.Values("X-Goog-Hash"), ","), ",") {
		if encoded, ok := strings.CutPrefix(strings.TrimSpace(hash), "md5="); ok {
			sum, _ := base64.StdEncoding.DecodeString(encoded)
			md5 = hex.EncodeToString(sum)
		}
	}
	return modified, store.BareETag(header.Get("ETag")), md5
}
