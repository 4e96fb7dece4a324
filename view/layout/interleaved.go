package layout

import (
	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// Interleaved is a byte of each of three equally long layouts in turn. For colours that are stored as planes
// it is faster than a transposition, in which the bytes are put in their places one by one.
func Interleaved(planes [3]Layout) Layout { return interleaved(planes) }

type interleaved [3]Layout

func (l interleaved) Size() int64 { return times(l[0].Size(), 3) }

func (l interleaved) Gather(b *zarrcore.Batch, dst []byte, offset int64) error {
	first, skip := offset/3, int(offset%3)
	pixels := intmath.CeilDiv(skip+len(dst), 3)
	scratch := borrowScratch(3 * pixels)
	var planes [3][]byte
	for i, plane := range l {
		planes[i] = (*scratch)[i*pixels:][:pixels]
		if err := plane.Gather(b, planes[i], first); err != nil {
			return err
		}
	}
	b.After(func() {
		defer scratchBuffers.Put(scratch)
		// The range may begin and end within a pixel.
		for _, i := range []int{0, 1, len(dst) - 2, len(dst) - 1} {
			if 0 <= i && i < len(dst) {
				dst[i] = planes[(skip+i)%3][(skip+i)/3]
			}
		}
		if from, to := intmath.CeilDiv(skip, 3), (skip+len(dst))/3; from < to {
			strided.Interleave3(dst[3*from-skip:], planes[0][from:to], planes[1][from:to], planes[2][from:to])
		}
	})
	return nil
}
