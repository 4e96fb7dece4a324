package allowance

import "testing"

func TestTheAllowancesAddUpToThePromise(t *testing.T) {
	for _, memory := range []int64{1, 1 << 20, 64 << 20, 256 << 20, 1<<30 + 7, 4 << 30, 1 << 40} {
		sum := int64(0)
		for use := range Chunks + 1 {
			if use.Of(memory) <= 0 {
				t.Errorf("use %d has no allowance under %d", use, memory)
			}
			sum += use.Of(memory)
		}
		if want := memory + 128<<20; sum != want {
			t.Errorf("the allowances under %d add up to %d, want %d", memory, sum, want)
		}
		// Chunks get the rest, so it is their share that shows whether the other rows fit.
		if chunks := Chunks.Of(memory); chunks > memory || chunks < memory/8*7 || memory <= 256<<20 && chunks != memory {
			t.Errorf("chunks get %d of %d", chunks, memory)
		}
	}
}
