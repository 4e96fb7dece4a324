package shard

import "iter"

// Merge groups ranges, given in order of offset, into fetches of at most limit bytes (a longer range
// stands alone). It yields each fetch with the number of ranges that it covers. Gaps are bridged only
// while they stay a small share of the fetch, so that a whole read moves little more than is stored.
func Merge(ranges []Range, limit int64) iter.Seq2[Range, int] {
	const wantedPerGapByte = 32
	return func(yield func(Range, int) bool) {
		for rest := ranges; len(rest) > 0; {
			fetch, count, gaps := rest[0], 1, int64(0)
			for _, next := range rest[1:] {
				length := max(fetch.End(), next.End()) - fetch.Offset
				gaps += max(0, next.Offset-fetch.End())
				if length > limit || gaps*wantedPerGapByte > length {
					break
				}
				fetch.Length = length
				count++
			}
			if !yield(fetch, count) {
				return
			}
			rest = rest[count:]
		}
	}
}
