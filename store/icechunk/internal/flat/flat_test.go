package flat

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	flatbuffers "github.com/google/flatbuffers/go"
)

// alternating has every other page compressed.
type alternating struct{ pages int }

func (a *alternating) Tight() bool { return a.pages%2 == 1 }

func (a *alternating) Charge(int64) error {
	a.pages++
	return nil
}

func TestViewsAcrossPages(t *testing.T) {
	data := make([]byte, 3*recentPages*pageBytes+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	b, err := Read(iotest.HalfReader(bytes.NewReader(data)), &alternating{})
	if err != nil || b.Size() != int64(len(data)) {
		t.Fatal(b.Size(), err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		at := random.Int64N(b.Size())
		n := random.Int64N(min(3*pageBytes, b.Size()-at) + 1)
		if !bytes.Equal(b.view(at, n), data[at:at+n]) {
			t.Fatalf("wrong bytes from %d", at)
		}
	}
	decompressed := 0
	for _, p := range b.pages {
		if p.compressed != nil && p.plain.Load() != nil {
			decompressed++
		}
	}
	if decompressed != recentPages {
		t.Errorf("%d pages are kept decompressed, want %d", decompressed, recentPages)
	}
}

func TestAStreamThatIsCutShortIsAnError(t *testing.T) {
	cut := io.MultiReader(bytes.NewReader([]byte("start")), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := Read(cut, &alternating{}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Error(err)
	}
}

func TestEveryTruncationOfATableIsCaught(t *testing.T) {
	builder := flatbuffers.NewBuilder(0)
	text := builder.CreateByteVector([]byte("abcd"))
	builder.StartObject(3)
	builder.PrependUOffsetTSlot(0, text, 0)
	builder.PrependUint64Slot(2, 1<<40, 0)
	builder.Finish(builder.EndObject())
	whole := builder.FinishedBytes()
	for size := range len(whole) + 1 {
		b, _ := Read(bytes.NewReader(whole[:size]), &alternating{})
		err := func() (err error) {
			defer Catch(&err)
			if root := b.Root(); string(root.Bytes(0, 4)) != "abcd" || root.Has(1) || root.Uint(2, 8) != 1<<40 || root.Uint(9, 4) != 0 {
				t.Errorf("wrong fields in %d bytes", size)
			}
			return nil
		}()
		if errors.Is(err, ErrDamaged) != (size < len(whole)) {
			t.Errorf("%d of %d bytes: %v", size, len(whole), err)
		}
	}
}
