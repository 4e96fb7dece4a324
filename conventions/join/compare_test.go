package join

import (
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

func TestTheDigestOfStringsDoesNotDependOnHowTheyAreCut(t *testing.T) {
	sum := func(limit int64, values []string) [32]byte {
		shape := []int64{2, 3}
		a := zarrcore.FromStrings(meta.Description{Shape: shape, ChunkShape: shape, Type: dtype.Named("string")}, values)
		got, err := digest(zarrcore.NewReading(t.Context()), a, zarrcore.Whole(shape), limit)
		if err != nil {
			t.Fatal(err)
		}
		return got
	}
	values := []string{"a", strings.Repeat("long", 100), "", "bc", "d", "ef"}
	if sum(3, values) != sum(1000, values) || sum(3, values) == sum(3, append(slices.Clone(values[:4]), "de", "f")) {
		t.Error("the digest depends on the limit, or not on the values")
	}
}
