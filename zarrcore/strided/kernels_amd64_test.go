package strided

import "testing"

func TestWithoutAVX2(t *testing.T) {
	defer func(was bool) { useAVX2 = was }(useAVX2)
	useAVX2 = false
	t.Run("copy", TestCopyMatchesItemByItem)
	t.Run("fill", TestFillMatchesItemByItem)
	t.Run("swap", TestSwap)
}
