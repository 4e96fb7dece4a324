package join

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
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

func TestWhatAJoinRemembersIsTakenFromTheChunks(t *testing.T) {
	budget := allowance.New(0, 0)
	engine := zarrcore.NewEngine(zarrcore.Options{Budget: budget})
	s := storetest.NewMemory()
	contents{"v": vector("x", 1)}.putIn(s)
	const parts = 100
	f := fixture{t: t, Tree: New(slices.Repeat([]Part{{"p", tree.New(s, engine)}}, parts), stack)}
	f.node("v")
	if taken := budget.Of(allowance.Chunks) - budget.ChunkBytes(); taken < 100*parts {
		t.Errorf("an array of %d parts is charged %d bytes", parts, taken)
	}
	runtime.KeepAlive(f)
}
