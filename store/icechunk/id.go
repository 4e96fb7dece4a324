package icechunk

import (
	"encoding/base32"
	"strings"

	"github.com/zarrfs/zarrfs/store/icechunk/internal/flat"
)

// objectID names a snapshot, a manifest or a chunk file.
type objectID [12]byte

// nodeID names an array or a group for as long as it lives, even if it is moved.
type nodeID [8]byte

var crockford = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").WithPadding(base32.NoPadding)

func (id objectID) String() string { return crockford.EncodeToString(id[:]) }

func parseID(text string) (id objectID, ok bool) {
	text = strings.ToUpper(text)
	decoded, _ := crockford.DecodeString(text) // the comparison below catches every fault
	copy(id[:], decoded)
	return id, id.String() == text
}

func objectIDAt(t flat.Table, slot int64) objectID { return objectID(t.Struct(slot, 12)) }

func nodeIDAt(t flat.Table, slot int64) nodeID { return nodeID(t.Struct(slot, 8)) }
