package meta

import (
	"errors"
	"fmt"
	"math"
)

const (
	// MaxDocumentBytes is the size of the largest metadata document that is read.
	MaxDocumentBytes = 256 << 20
	// maxEncodedChunkBytes bounds a chunk that must be decoded as a whole.
	maxEncodedChunkBytes = 4<<30 - 1
)

var errDocumentTooLarge = errors.New("the document passes the limit of 256 MiB for metadata")

// checkLimits makes sure that no size or stride of the array overflows, and that its chunks can be held.
func (a *Array) checkLimits(edges []int64) error {
	for _, shape := range [][]int64{a.Shape, edges, a.ChunkShape} {
		if !a.within(shape, math.MaxInt64) {
			return fmt.Errorf("%v elements of %s pass the limit of 2^63-1 bytes for a file", shape, a.Type)
		}
	}
	chain, shape := a.Codecs, edges
	for sharding := chain.Sharding(); sharding != nil && sharding.Ranged; sharding = chain.Sharding() {
		geometry := sharding.Geometry(shape)
		if _, err := geometry.Entries(); err != nil {
			return err
		}
		chain, shape = sharding.Inner, make([]int64, len(shape))
		for axis := range shape {
			shape[axis] = geometry.Edge(axis, 0)
		}
	}
	if _, plain := chain.Plain(); !plain && !a.within(shape, maxEncodedChunkBytes) {
		return fmt.Errorf("a chunk of %v elements of %s reaches the limit of 4 GiB for a compressed chunk; rewrite the array with smaller chunks",
			shape, a.Type)
	}
	return nil
}

// within tells whether a box has at most limit bytes. Empty axes count as 1, as they do in strides.
func (a *Array) within(shape []int64, limit int64) bool {
	room := limit / int64(a.Type.Size)
	for _, length := range shape {
		room /= max(length, 1)
	}
	return room > 0
}
