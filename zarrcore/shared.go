package zarrcore

// Shared returns the array for cutting into parts that are read one after another, such as a file for each plane. What a
// Reader that is InSeries reads from any array made from it is predicted as a read of the whole, so the parts continue one
// stream. Other readers are predicted as usual, and so nothing beyond their part is fetched.
func (a *Array) Shared() *Array {
	u := a.units
	u.shared = true
	return newArray(a.Description, shared{a}, u)
}

type shared struct{ whole *Array }

func (s shared) cover(b *Batch, r region) {
	if r.purpose == nil { // The outer array has left the prediction to this one.
		box := Box{Start: make([]int64, len(r.axes)), Count: make([]int64, len(r.axes))}
		for i, axis := range r.axes {
			box.Start[i], box.Count[i] = axis.start, (axis.count-1)*axis.step+1
		}
		r = b.predicted(s.whole, box, r)
	}
	s.whole.source.cover(b, r)
}
