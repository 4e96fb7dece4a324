package inflate

import "testing"

func TestWithoutKernels(t *testing.T) {
	defer func(was bool) { useKernels = was }(useKernels)
	useKernels = false
	t.Run("streams", TestStreamsOfEveryLevel)
	t.Run("damage", TestDamageIsJudgedAsByTheStandardLibrary)
	t.Run("adler32", TestAdler32)
}
