package target

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zarrfs/zarrfs/store"
)

const unchecked = "if its bytes are still the same, --map-target PREFIX=PREFIX reads it unchecked"

// fixesContent reports whether the reference gives the same bytes whenever it can be read at all,
// so that its version is known without asking the target.
func (r Reference) fixesContent(o *object) bool {
	return r.ETag != "" && !strings.HasPrefix(r.ETag, "W/") && r.Length != Whole && !o.Copy
}

// checkUnchanged fails unless a reply shows the target as the reference recorded it. The reply is
// checked here, and not by conditions in the request, because many servers ignore those.
func (r Reference) checkUnchanged(info store.Info, remote bool) error {
	recorded := store.BareETag(r.ETag)
	switch {
	case recorded != "" && !remote:
		if !matchesFile(recorded, info) {
			return fmt.Errorf("it has changed since the reference was made: its size and time are not those of the ETag %q; %s", recorded, unchecked)
		}
	case recorded != "" && info.ETag == "":
		return fmt.Errorf("the server gives no ETag to compare with the recorded %q; %s", recorded, unchecked)
	case recorded != "":
		if recorded != info.ETag && recorded != info.MD5 && googleGeneration(recorded) != info.ETag {
			return fmt.Errorf("it has changed since the reference was made: its ETag is %q, not %q; %s", info.ETag, recorded, unchecked)
		}
	case r.NotAfter.IsZero():
	case info.Modified.IsZero():
		return fmt.Errorf("the server gives no time of modification to compare with the recorded %s; %s", stamp(r.NotAfter), unchecked)
	case info.Modified.Unix() > r.NotAfter.Unix():
		return fmt.Errorf("it has changed since the reference was made: it was modified at %s, after %s; %s", stamp(info.Modified), stamp(r.NotAfter), unchecked)
	}
	return nil
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// matchesFile knows the ETag that Rust's object_store gives a local file: its inode, microseconds and
// size. The inode is left out, since network file systems number the same file differently.
func matchesFile(etag string, info store.Info) bool {
	_, rest, _ := strings.Cut(etag, "-")
	return rest == fmt.Sprintf("%x-%x", info.Modified.UnixMicro(), info.Size)
}

// googleGeneration returns the generation in an ETag of Google's that is no MD5, or "". Such a tag is
// a protocol buffer whose first field is the generation, and that is what store/gcs gives as the ETag.
func googleGeneration(etag string) string {
	const firstField = 0x08
	message, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(etag, "-"))
	if err != nil || len(message) == 0 || message[0] != firstField {
		return ""
	}
	generation, _ := binary.Uvarint(message[1:])
	return strconv.FormatUint(generation, 10)
}
