package zarrcore

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/zarrfs/zarrfs/zarrcore/internal/load"
)

// leastLoanBytes is the run from which copying takes longer than holding its unit does.
const leastLoanBytes = 16 << 10

// Reply is the bytes of a read. Long runs of them are left where they lie in the cache, so that they can be written out
// without a copy.
type Reply struct {
	// Slices are the bytes, in order. They must not be changed, and are good until Release.
	Slices [][]byte
	loans  []loan
}

// loan is a run of a reply that lies in a held unit.
type loan struct {
	offset int
	data   []byte
	unit   load.Loan
}

// Release lets go of the cache's memory.
func (r *Reply) Release() {
	for _, l := range r.loans {
		l.unit.Return()
	}
	r.Slices, r.loans = nil, nil
}

// lend takes a piece's bytes from its unit without copying them, if the batch allows that and they are one long run.
func (b *Batch) lend(p *piece, e *load.Entry) bool {
	if b.reply == nil || p.into.before+p.into.after > 0 {
		return false
	}
	size, to, elements := int64(p.into.itemSize), p.at, int64(1)
	for axis := range slices.Backward(p.cuts) {
		if p.order != nil {
			axis = p.order[axis]
		}
		c := &p.cuts[axis]
		if c.count > 1 && (c.stride != elements || c.step*e.Value.Strides[axis] != elements) {
			return false
		}
		to, elements = to+c.at, elements*c.count
	}
	offset, inReply := offsetIn(b.reply, p.into.bytes[to*size:])
	if !inReply || elements*size < leastLoanBytes {
		return false
	}
	unit, ok := p.array.engine.loader.Lend(e)
	if ok {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.loans = append(b.loans, loan{offset, e.Data[p.firstElement(e.Value.Strides)*size:][:elements*size], unit})
	}
	return ok
}

// offsetIn finds where a slice starts in a buffer. Layouts also read into buffers of their own.
func offsetIn(buffer, part []byte) (int, bool) {
	offset := uintptr(unsafe.Pointer(unsafe.SliceData(part))) - uintptr(unsafe.Pointer(unsafe.SliceData(buffer)))
	return int(offset), offset < uintptr(len(buffer))
}

// copyLoans puts the runs that were lent into the batch's buffer after all.
func (b *Batch) copyLoans() {
	b.mu.Lock()
	loans := b.loans
	b.loans = nil
	b.mu.Unlock()
	for _, l := range loans {
		copy(b.reply[l.offset:], l.data)
		l.unit.Return()
	}
}

// takeReply hands the loans over, with the parts of the batch's buffer that lie between them.
func (b *Batch) takeReply() *Reply {
	r, done := &Reply{loans: b.loans}, 0
	b.loans = nil
	slices.SortFunc(r.loans, func(a, b loan) int { return cmp.Compare(a.offset, b.offset) })
	for _, l := range r.loans {
		if l.offset > done {
			r.Slices = append(r.Slices, b.reply[done:l.offset])
		}
		r.Slices, done = append(r.Slices, l.data), l.offset+len(l.data)
	}
	if done < len(b.reply) {
		r.Slices = append(r.Slices, b.reply[done:])
	}
	return r
}
