package picture

import (
	"image"

	"github.com/zarrfs/zarrfs/internal/intmath"
)

// maxFactor is the most pixels of a row that share a chroma sample.
const maxFactor = 4

// upsampler gives a plane of chroma the size of its image.
type upsampler struct {
	across, down  int // pixels to a sample
	width, height int // in samples
	stride        int
	interpolate   bool
}

func newUpsampler(m *image.YCbCr, interpolate bool) upsampler {
	factors := map[image.YCbCrSubsampleRatio][2]int{
		image.YCbCrSubsampleRatio444: {1, 1}, image.YCbCrSubsampleRatio422: {2, 1}, image.YCbCrSubsampleRatio420: {2, 2},
		image.YCbCrSubsampleRatio440: {1, 2}, image.YCbCrSubsampleRatio411: {4, 1}, image.YCbCrSubsampleRatio410: {4, 2},
	}[m.SubsampleRatio]
	u := upsampler{across: factors[0], down: factors[1], stride: m.CStride}
	u.width, u.height = intmath.CeilDiv(m.Rect.Dx(), u.across), intmath.CeilDiv(m.Rect.Dy(), u.down)
	// libjpeg interpolates only by factors of two, and not across an image of one or two samples.
	u.interpolate = interpolate && (u.across == 1 || u.across == 2 && u.width > 2)
	return u
}

// row returns the chroma of one row of pixels, and up to maxFactor more, in the buffer or in the plane.
//
// An interpolated pixel has three parts of the nearest sample and one of the next, along each axis. The constants that
// round it are libjpeg's, which alternate so as to leave no bias.
func (u upsampler) row(buffer, plane []byte, y int) []byte {
	near := plane[y/u.down*u.stride:][:u.width]
	far := near
	if u.down == 2 {
		far = plane[min(max(y/2-1+y%2*2, 0), u.height-1)*u.stride:][:u.width]
	}
	switch {
	case u.across == 1 && (u.down == 1 || !u.interpolate):
		return near
	case !u.interpolate:
		for x := range u.width * u.across {
			buffer[x] = near[x/u.across]
		}
	case u.across == 1:
		for x := range near {
			buffer[x] = byte((3*int(near[x]) + int(far[x]) + 1 + y%2) >> 2)
		}
	default:
		leftBias, rightBias := 8, 7
		if u.down == 1 {
			leftBias, rightBias = 4, 8
		}
		this := 3*int(near[0]) + int(far[0])
		for x, previous := 0, this; x < u.width; x++ {
			after := min(x+1, u.width-1)
			next := 3*int(near[after]) + int(far[after])
			buffer[2*x], buffer[2*x+1] = byte((3*this+previous+leftBias)>>4), byte((3*this+next+rightBias)>>4)
			previous, this = this, next
		}
	}
	return buffer
}
