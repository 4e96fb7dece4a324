package codec

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// sharded is a codec list of one sharding codec, whose index has no checksum.
func sharded(subShape, codecs string) string {
	return `[{"name":"sharding_indexed","configuration":{"chunk_shape":` + subShape + `,"codecs":[` + codecs + `],"index_codecs":["bytes"]}}]`
}

func before(codec, list string) string { return "[" + codec + "," + list[1:] }

// shardOf lays out sub-chunks, of which nil ones are empty, for `sharded`.
func shardOf(subChunks ...[]byte) []byte {
	var data []byte
	var index []uint64
	for _, sub := range subChunks {
		if sub == nil {
			index = append(index, math.MaxUint64, math.MaxUint64)
		} else {
			index, data = append(index, uint64(len(data)), uint64(len(sub))), append(data, sub...)
		}
	}
	return append(data, items(index...)...)
}

func TestShardsOfAllKinds(t *testing.T) {
	const swap = `{"name":"transpose","configuration":{"order":[1,0]}}`
	const offset = `{"name":"scale_offset","configuration":{"offset":5}}`
	const fixedOffset = `{"name":"numcodecs.fixedscaleoffset","configuration":{"scale":1,"offset":5}}`
	for name, c := range map[string]struct {
		codecs       string
		stored, want []byte
		subShape     []int64
		ranged       bool
	}{
		"clipped sub-chunks": {
			sharded(`[2,2]`, `"bytes"`), shardOf([]byte{1, 2, 4, 5}, []byte{3, 6}), []byte{1, 2, 3, 4, 5, 6}, []int64{2, 2}, true,
		},
		"a sub-chunk larger than its shard": {
			sharded(`[1,8]`, `"bytes"`), shardOf(nil, []byte{4, 5, 6}), []byte{9, 9, 9, 4, 5, 6}, []int64{1, 8}, true,
		},
		"clipped after a transposition": {
			before(swap, sharded(`[2,1]`, `"bytes"`)), shardOf([]byte{1, 2}, []byte{4, 5}, nil, []byte{6}), []byte{1, 2, 9, 4, 5, 6}, []int64{1, 2}, true,
		},
		"after scale_offset, which encodes the fill value": {
			before(offset, sharded(`[1,3]`, `"bytes"`)), shardOf([]byte{1, 2, 3}, nil), []byte{6, 7, 8, 9, 9, 9}, []int64{1, 3}, true,
		},
		"after fixedscaleoffset, which does not": {
			before(fixedOffset, sharded(`[1,3]`, `"bytes"`)), shardOf([]byte{1, 2, 3}, nil), []byte{6, 7, 8, 14, 14, 14}, []int64{1, 3}, false,
		},
		"after delta": {
			before(`"numcodecs.delta"`, sharded(`[2,2]`, `"bytes"`)), shardOf([]byte{1, 1, 2, 2}, nil), []byte{1, 2, 11, 13, 15, 24}, []int64{2, 2}, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			fill, shape := []byte{9}, []int64{2, 3}
			chain := must(NewV3(parseList(c.codecs), dtype.Named("uint8"), fill, 2))
			wantDecoded(t, c.want, chain, c.stored, shape...)
			if s := chain.Sharding(); !slices.Equal(s.SubShape, c.subShape) || s.Ranged != c.ranged {
				t.Errorf("sub-chunks of %v, ranged %v", s.SubShape, s.Ranged)
			}
			got := make([]byte, len(c.want))
			if readByRange(chain, got, []int64{3, 1}, c.stored, shape, fill); !bytes.Equal(got, c.want) {
				t.Errorf("by range: %v", got)
			}
		})
	}
}

func TestAReshapedShardHasNoLogicalSubChunks(t *testing.T) {
	c := v3(before(`{"name":"reshape","configuration":{"shape":[-1]}}`, sharded(`[4]`, `"bytes"`)), "uint8", 2)
	wantDecoded(t, []byte("abcdef"), c, shardOf([]byte("abcd"), []byte("ef")), 2, 3)
	if c.Sharding() != nil {
		t.Error("it claims to have some")
	}
}

func TestAWrappedShard(t *testing.T) {
	list := sharded(`[2]`, `"bytes","zstd"`)
	c, plain := v3(list[:len(list)-1]+`,"gzip"]`, "uint8", 1), shardOf(nil, nil)
	if got, err := c.Sharding().Unwrap(gzipped(plain), 32); err != nil || !bytes.Equal(got, plain) || c.Sharding().Ranged {
		t.Errorf("got %x, error %v", got, err)
	}
	_, err := c.Sharding().Unwrap(gzipped(plain), 31)
	wantError(t, err, "limit of 31 bytes")
	if want := []string{"sharding_indexed(bytes,zstd)", "gzip"}; !slices.Equal(c.Names(), want) {
		t.Errorf("the names are %q", c.Names())
	}
}

func TestDamagedShards(t *testing.T) {
	c := v3(sharded(`[2]`, `"bytes"`), "uint8", 1)
	for part, stored := range map[string][]byte{
		"too few for its index":            make([]byte, 31),
		"lies outside the shard":           items[uint64](0, 2, 31, 2),
		"sub-chunk [1]: the chunk decodes": shardOf([]byte("ab"), []byte("cde")),
	} {
		_, err := decode(c, stored, 4)
		wantError(t, err, part)
	}
	s := c.Sharding()
	_, err := s.IndexPlace(s.Geometry([]int64{1 << 40}))
	wantError(t, err, "limit of 1 GiB")
	_, err = s.IndexOf(make([]byte, 16), s.Geometry([]int64{4}))
	wantError(t, err, "too few for its index of 32")
}
