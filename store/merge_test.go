package store

import (
	"slices"
	"testing"
)

func TestMerge(t *testing.T) {
	type request struct {
		Range
		count int
	}
	for name, c := range map[string]struct {
		ranges  []Range
		freeGap int64
		want    []request
	}{
		"nothing":      {},
		"neighbours":   {[]Range{{0, 10}, {10, 5}}, 0, []request{{Range{0, 15}, 2}}},
		"one inside":   {[]Range{{0, 50}, {10, 5}, {50, 1}}, 0, []request{{Range{0, 51}, 3}}},
		"a small gap":  {[]Range{{0, 31}, {33, 31}}, 0, []request{{Range{0, 64}, 2}}},
		"a large gap":  {[]Range{{0, 31}, {34, 30}}, 0, []request{{Range{0, 31}, 1}, {Range{34, 30}, 1}}},
		"free gaps":    {[]Range{{0, 1}, {6, 1}, {12, 1}}, 5, []request{{Range{0, 13}, 3}}},
		"gaps add up":  {[]Range{{0, 1}, {6, 1}, {13, 1}}, 5, []request{{Range{0, 7}, 2}, {Range{13, 1}, 1}}},
		"the limit":    {[]Range{{0, 60}, {60, 40}, {100, 1}}, 0, []request{{Range{0, 100}, 2}, {Range{100, 1}, 1}}},
		"a long range": {[]Range{{0, 500}, {500, 1}}, 0, []request{{Range{0, 500}, 1}, {Range{500, 1}, 1}}},
	} {
		var got []request
		for merged, count := range Merge(c.ranges, 100, c.freeGap) {
			got = append(got, request{merged, count})
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
