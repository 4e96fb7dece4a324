package zarrcore

import "errors"

// A parcel is the stored bytes of a remote chunk, in the cache. Hiding a network's latency takes a long
// window, which as parcels costs less memory, and leaves decoding until just before the bytes are read.
// Parcels are only a short cut: without a sound one, a load goes to the store.

var errEmptyParcel = errors.New("the chunk is empty")

func (s *Stored) usesParcels() bool { return s.remote && s.blockShape == nil }

func (s *Stored) parcelKey(point []int64) tileKey {
	return tileKey{array: s.identity, first: s.firstElement(point, len(s.levels)), last: parcelMark}
}

// pack makes a parcel. One without data would stand for an absent chunk.
func (l *load) pack(from *object, stored []byte) (item, error) {
	if len(stored) == 0 {
		return item{}, errEmptyParcel
	}
	data := l.array.engine.tiles.Allocate(len(stored))
	copy(data, stored)
	return item{Data: data, Value: tile{from: from}}, nil
}

// startFromParcel takes the load on, if its chunk's parcel is here or on its way.
func (l *load) startFromParcel() bool {
	s := l.array
	if !s.usesParcels() || l.key.isParcel() {
		return false
	}
	key := s.parcelKey(l.tile.Start)
	return s.engine.tiles.Watch(key, func() {
		s.engine.local.submit(l.speculative, func() {
			if !l.unpack(key) {
				start([]*load{l})
			}
		})
	})
}

// unpack finishes the load from a parcel, or discards that and reports false.
func (l *load) unpack(key tileKey) bool {
	s, tiles := l.array, l.array.engine.tiles
	l.locate()
	parcel := tiles.Pin(key)
	if parcel == nil {
		return false
	}
	size, from := len(parcel.Data), parcel.Value.from
	if parcel.Value.err != nil || from.replaced.Load() {
		tiles.Discard(parcel)
		return false
	}
	// Nothing may stay pinned while memory is awaited, so the decoder gets a copy.
	tiles.Unpin(parcel, false)
	result := item{Value: tile{from: from}}
	if size > 0 {
		// The few workers bound what small loads take, which then need not queue behind the network.
		if bytes := int64(size) + l.workingBytes(); bytes > s.engine.transitSize/int64(2*s.engine.local.limit) {
			defer s.engine.admit(bytes)()
		}
		copied := loan{tiles: tiles}
		defer copied.release()
		stored := copied.allocate(size)
		if !tiles.Repin(parcel) {
			return false
		}
		copy(stored, parcel.Data)
		tiles.Unpin(parcel, true)
		var err error
		if result, err = l.decodeChunk(from, stored); err != nil {
			if tiles.Repin(parcel) {
				tiles.Discard(parcel)
			}
			return false
		}
	}
	l.fromParcel = true
	l.finish(result, nil)
	return true
}
