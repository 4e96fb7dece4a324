package zarrcore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/zarrfs/zarrfs/shard"
	"github.com/zarrfs/zarrfs/zarrcore/internal/fresh"
	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
)

// Effort is how much a read may cost.
type Effort int

const (
	// Required reads whatever it takes.
	Required Effort = iota
	// Tentative is for a read that may be far larger than what the program asked for, as the kernel's first one is. It loads
	// only a few chunks.
	Tentative
	// CachedOnly waits for no chunk.
	CachedOnly
)

// ErrCostly ends a read that needs more than its Effort allows.
var ErrCostly = errors.New("the read would load chunks that may not be wanted")

// Reading is a reader's access to arrays for one request. It is safe for concurrent use.
type Reading struct {
	ctx    context.Context //nolint:containedctx // a Reading stands in for the context of one request
	reader *Reader
	effort Effort
}

// NewReading starts reads that show the store as it was at most a ttl ago.
func NewReading(ctx context.Context) *Reading { return NewReader(NewReadSet()).Reading(ctx) }

// Context is the request's. Cancelling it ends the waits.
func (r *Reading) Context() context.Context { return r.ctx }

// With limits what reads may cost.
func (r *Reading) With(effort Effort) *Reading { return &Reading{r.ctx, r.reader, effort} }

// ReadSet is the record of what has been read.
func (r *Reading) ReadSet() *ReadSet { return r.reader.set }

// Unchanged reports whether all that has been read is still current.
func (r *Reading) Unchanged(ctx context.Context) bool {
	return r.reader.set.Revalidate(ctx, time.Now())
}

// Read fills dst with a box of an array of a fixed-size type: row-major and little-endian.
func (r *Reading) Read(a *Array, box Box, dst []byte) error {
	return r.Gather(int64(len(dst)), func(b *Batch) error { return b.Read(a, box, dst) })
}

// Strings returns a box of an array of a variable-length type, row-major.
func (r *Reading) Strings(a *Array, box Box) ([]string, error) {
	values, _, err := r.StringsWithin(a, box, math.MaxInt64)
	return values, err
}

// StringsWithin is Strings with the sum of the lengths. If that passes a limit, it returns only the sum, and has taken no
// more memory than the limit.
func (r *Reading) StringsWithin(a *Array, box Box, limit int64) (values []string, bytes int64, err error) {
	if !a.Type.Variable() {
		return nil, 0, fmt.Errorf("elements of type %s are not strings", a.Type)
	}
	into := &target{strings: make([]string, box.Elements()), textLimit: limit}
	err = r.Gather(box.Elements()*load.TypicalString, func(b *Batch) error {
		b.read(a, box, into)
		return nil
	})
	if bytes = into.textBytes.Load(); bytes > limit {
		return nil, bytes, err
	}
	return into.strings, bytes, err
}

// Gather lets plan add reads of about so many bytes to a batch, whose chunks then load together.
// No buffer given to the batch is touched after Gather returns, even if it fails.
func (r *Reading) Gather(bytes int64, plan func(*Batch) error) error {
	b := &Batch{reading: r, id: lastID.Add(1), bytes: bytes}
	defer b.close()
	return b.run(plan)
}

// Borrow is Gather for a plan that fills one buffer. The reply has the bytes; the buffer has only those that were not lent.
func (r *Reading) Borrow(buffer []byte, plan func(*Batch) error) (*Reply, error) {
	b := &Batch{reading: r, id: lastID.Add(1), bytes: int64(len(buffer)), reply: buffer}
	defer b.close()
	if err := b.run(plan); err != nil {
		return nil, err
	}
	return b.takeReply(), nil
}

// WithIndex calls use, which must not block, with the outermost index of the shard at a position of
// the stored grid, or with nil if that shard is absent.
func (r *Reading) WithIndex(s *Stored, position []int64, use func(shard.Index)) error {
	since := time.Now()
	return s.loaded.WithIndex(r.ctx, position, func(o *fresh.Object, index shard.Index) bool {
		current := r.record(s, o, since)
		if current {
			use(index)
		}
		return current
	})
}

// record adds an object that is about to be used to the read set, unless its last check is too old.
func (r *Reading) record(s *Stored, o *fresh.Object, since time.Time) bool {
	return r.reader.set.Add(o, s.loaded.Source, since, s.engine.readSets)
}
