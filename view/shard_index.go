package view

import (
	"strconv"

	"github.com/zarrfs/zarrfs/shard"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
)

// indexTable is a shard's outermost index as TSV, with a row for each sub-chunk that is not empty.
func indexTable(c dataset.Context, s *zarrcore.Stored, position []int64) (layout.Layout, error) {
	const perBlock = 4096
	sharding := s.Meta.Codecs.Sharding()
	if sharding == nil {
		return nil, layout.ErrUnfit
	}
	geometry := sharding.Geometry(s.ObjectBox(position).Count)
	entries, err := geometry.Entries()
	if err != nil {
		return nil, err
	}
	return layout.MeasureRuns(c.Reading, entries, perBlock, c.Limit, func(run *layout.Run, dst []byte) ([]byte, error) {
		err := run.WithIndex(s, position, func(index shard.Index) {
			for entry := run.From; index != nil && entry < run.To; entry++ {
				if offset, length, empty := index.Entry(entry); !empty {
					dst = appendIndexRow(dst, geometry.Position(entry), offset, length)
				}
			}
		})
		return dst, err
	})
}

func appendIndexRow(dst []byte, position []int64, offset, length uint64) []byte {
	for axis, ordinal := range position {
		if axis > 0 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendInt(dst, ordinal, 10)
	}
	dst = strconv.AppendUint(append(dst, '\t'), offset, 10)
	dst = strconv.AppendUint(append(dst, '\t'), length, 10)
	return append(dst, '\n')
}
