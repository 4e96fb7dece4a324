package zarrcore

import (
	"context"
	"fmt"
)

// Reading is one reader's access to arrays. It is safe for concurrent use.
type Reading struct {
	ctx    context.Context //nolint:containedctx // a Reading stands in for the context of one request
	ledger *Ledger
}

// NewReading starts reads that show the store as it was at most a ttl ago.
func NewReading(ctx context.Context) *Reading { return NewLedger().Reading(ctx) }

// Reading starts reads that are recorded in the ledger.
func (l *Ledger) Reading(ctx context.Context) *Reading { return &Reading{ctx, l} }

// Context is the reader's. Cancelling it ends the waits, and not the loads.
func (r *Reading) Context() context.Context { return r.ctx }

// Ledger is the record of what has been read.
func (r *Reading) Ledger() *Ledger { return r.ledger }

// Unchanged reports whether all that has been read is still current.
func (r *Reading) Unchanged(ctx context.Context) bool { return r.ledger.Renew(ctx) }

// Read fills dst with a box of an array of a fixed-size type: row-major and little-endian.
func (r *Reading) Read(a *Array, box Box, dst []byte) error {
	return r.Gather(int64(len(dst)), func(b *Batch) error { return b.Read(a, box, dst) })
}

// Strings returns a box of an array of a variable-length type, row-major.
func (r *Reading) Strings(a *Array, box Box) ([]string, error) {
	if !a.Type.Variable() {
		return nil, fmt.Errorf("elements of type %s are not strings", a.Type)
	}
	values := make([]string, box.Elements())
	return values, r.Gather(box.Elements()*typicalString, func(b *Batch) error {
		b.read(a, box, &target{strings: values})
		return nil
	})
}

// Gather lets plan add reads of about so many bytes to a batch, whose chunks then load together.
// No buffer given to the batch is touched after Gather returns, even if it fails.
func (r *Reading) Gather(bytes int64, plan func(*Batch) error) error {
	b := &Batch{reading: r, habit: habit{small: bytes <= smallReadBytes}}
	defer b.close()
	if err := plan(b); err != nil {
		return err
	}
	if err := b.wait(); err != nil {
		return err
	}
	for _, step := range b.after {
		step()
	}
	return nil
}
