package store

import "iter"

// Range is a run of bytes in an object.
type Range struct {
	Offset, Length int64
}

// End is the offset just past the range.
func (r Range) End() int64 { return r.Offset + r.Length }

// Merge groups ranges, given in order of offset, into requests of at most limit bytes (a longer range
// stands alone). It yields each request with the number of ranges that it covers. The gaps in a request
// add up to at most a 32nd of its length, and freeGap bytes for each request that it spares, so that
// little more is moved than is wanted.
func Merge(ranges []Range, limit, freeGap int64) iter.Seq2[Range, int] {
	const lengthPerGapByte = 32
	return func(yield func(Range, int) bool) {
		for rest := ranges; len(rest) > 0; {
			merged, count, gaps := rest[0], 1, int64(0)
			for _, next := range rest[1:] {
				length := max(merged.End(), next.End()) - merged.Offset
				gaps += max(0, next.Offset-merged.End())
				if length > limit || gaps > int64(count)*freeGap+length/lengthPerGapByte {
					break
				}
				merged.Length = length
				count++
			}
			if !yield(merged, count) {
				return
			}
			rest = rest[count:]
		}
	}
}
