package zarrcore_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
	"github.com/zarrfs/zarrfs/zarrcore/zarrtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// fixture is an array in a store whose reads a test can intercept.
type fixture struct {
	*storetest.Memory
	beforeGet atomic.Pointer[func(key string, request store.Request) error]
	engine    *zarrcore.Engine
	node      *tree.Node
}

func (f *fixture) Get(ctx context.Context, key string, request store.Request) ([]byte, store.Info, error) {
	if hook := f.beforeGet.Load(); hook != nil {
		if err := (*hook)(key, request); err != nil {
			return nil, store.Info{}, err
		}
	}
	return f.Memory.Get(ctx, key, request)
}

func (f *fixture) intercept(hook func(key string, request store.Request) error) {
	f.beforeGet.Store(&hook)
}

func open(t failer, a zarrtest.Array, options zarrcore.Options, prepare ...func(*storetest.Memory)) *fixture {
	t.Helper()
	f := &fixture{Memory: storetest.NewMemory(), engine: zarrcore.NewEngine(options)}
	for _, step := range prepare {
		step(f.Memory)
	}
	a.Write(f.Put, "")
	var err error
	if f.node, err = tree.New(f, f.engine).Node(context.Background(), ""); err != nil || f.node.Err != nil {
		t.Fatalf("opening: %v %+v", err, f.node)
	}
	f.Counters.Requests.Store(0)
	f.Counters.Bytes.Store(0)
	return f
}

func remote(m *storetest.Memory) { m.IsRemote = true }

func (f *fixture) read(box zarrcore.Box) ([]byte, error) {
	data := make([]byte, 4*box.Elements())
	return data, zarrcore.NewReading(context.Background()).Read(f.node.Array, box, data)
}

// expect checks a box against what the writer says that it holds.
func (f *fixture) expect(t failer, a zarrtest.Array, box zarrcore.Box) {
	t.Helper()
	if got, err := f.read(box); err != nil || !bytes.Equal(got, naive(box, a.At)) {
		t.Fatalf("box %v: wrong bytes, or %v", box, err)
	}
}

func naive(box zarrcore.Box, at func([]int64) uint32) (data []byte) {
	zarrtest.Points(box.Count, func(point []int64) {
		for axis := range point {
			point[axis] += box.Start[axis]
		}
		data = binary.LittleEndian.AppendUint32(data, at(point))
	})
	return data
}

// stream reads an array in row-major order, so many elements at a time.
func stream(t failer, a *zarrcore.Array, step int64) []byte {
	t.Helper()
	total := zarrcore.Whole(a.Shape).Elements()
	data := make([]byte, 4*total)
	r, rest := zarrcore.NewReading(context.Background()), data
	for from := int64(0); from < total; from += step {
		for box := range zarrcore.Boxes(a.Shape, from, min(total, from+step)) {
			if err := r.Read(a, box, rest[:4*box.Elements()]); err != nil {
				t.Fatalf("box %v: %v", box, err)
			}
			rest = rest[4*box.Elements():]
		}
	}
	return data
}

func line(start, count int64) zarrcore.Box {
	return zarrcore.Box{Start: []int64{start}, Count: []int64{count}}
}

// awaitIdle returns once every load has ended.
func awaitIdle(t *testing.T) {
	t.Helper()
	goleak.VerifyNone(t, goleak.IgnoreAnyFunction("testing.(*T).Run"))
}
