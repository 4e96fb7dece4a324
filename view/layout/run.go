package layout

import (
	"errors"
	"fmt"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/internal/intmath"
	"github.com/zarrfs/zarrfs/zarrcore"
)

const (
	// usualRoom is how many bytes of values a run may hold, unless a single item has more.
	usualRoom = 1 << 20
	// memoryPerByte allows for the values, the text that is made of them, and its growing.
	memoryPerByte = 3
)

// Run is some consecutive items, such as strings or rows, that are worked on together. All such work waits for
// memory at one gate, so work on a run must not read from a Measured.
//
// How long values are shows only when they are read. If Reserve or Strings fails for lack of room, return that error:
// the work is then repeated on shorter runs, or with more room for a single item.
type Run struct {
	*zarrcore.Reading
	// From is the first item, and To the one after the last.
	From, To int64

	room, used int64
}

// noRoomError is how many bytes a run needs at least.
type noRoomError int64

func (e noRoomError) Error() string { return fmt.Sprintf("the values take %d bytes", int64(e)) }

// Reserve accounts for values that the caller is about to read or make.
func (r *Run) Reserve(bytes int64) error {
	if r.used += bytes; r.used > r.room {
		return noRoomError(r.used)
	}
	return nil
}

// Strings returns the row-major elements [from, to) of a box of an array of a variable-length type.
func (r *Run) Strings(a *zarrcore.Array, box zarrcore.Box, from, to int64) ([]string, error) {
	all := make([]string, 0, to-from)
	for part := range boxRun(box, from, to) {
		values, bytes, err := r.StringsWithin(a, part, max(0, r.room-r.used))
		if err != nil {
			return nil, err
		}
		all, r.used = append(all, values...), r.used+bytes
	}
	if err := r.Reserve(0); err != nil {
		return nil, err
	}
	return all, nil
}

// admit does work on the run once there is memory for it.
func (r Run) admit(work func(*Run) error) error {
	return allowance.FromContext(r.Context()).Rendering.Do(r.Context(), memoryPerByte*r.room, func() error { return work(&r) })
}

// cover does work on the run, or else in order on parts of it that have room. The parts depend only on the values.
func (r Run) cover(work func(*Run) error) error {
	err := r.admit(work)
	needed, tooLong := errors.AsType[noRoomError](err)
	if !tooLong {
		return err
	}
	items := r.To - r.From
	if items == 1 {
		r.room = int64(needed)
		return r.cover(work)
	}
	// Parts that are half full on average seldom have to be cut again.
	length := max(1, items/intmath.CeilDiv(int64(needed), r.room/2))
	for part := r; part.From < r.To; part.From = part.To {
		part.To = min(part.From+length, r.To)
		if err := part.cover(work); err != nil {
			return err
		}
	}
	return nil
}

// EachRun visits so many items in order, in runs of at most perRun. A visit must have no effect before it has
// read its values, since it may be repeated.
func EachRun(r *zarrcore.Reading, items, perRun int64, visit func(*Run) error) error {
	for from := int64(0); from < items; from += perRun {
		if err := (Run{Reading: r, From: from, To: min(from+perRun, items), room: usualRoom}).cover(visit); err != nil {
			return err
		}
	}
	return nil
}
