package view

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// framedStrings is a box of a variable-length type, as the codecs vlen-utf8 and vlen-bytes store it.
func framedStrings(c dataset.Context, a *zarrcore.Array, box zarrcore.Box) (layout.Layout, error) {
	const perBlock = 4096
	count, ok := strided.Elements(box.Count)
	if !ok || count > math.MaxUint32 {
		return nil, errors.New("the framing of variable-length elements cannot count so many")
	}
	blocks, err := layout.MeasureRuns(c.Reading, count, perBlock, c.Limit, func(run *layout.Run, dst []byte) ([]byte, error) {
		values, err := run.Strings(a, box, run.From, run.To)
		for _, value := range values {
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
		}
		return dst, err
	})
	if err != nil {
		return nil, err
	}
	return layout.Concat(layout.Bytes(binary.LittleEndian.AppendUint32(nil, uint32(count))), blocks), nil
}
