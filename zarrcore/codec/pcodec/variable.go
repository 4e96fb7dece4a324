package pcodec

import (
	"errors"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// variable decodes one kind of latent.
type variable struct {
	bits  uint
	delta *deltaEncoding // nil if it has none
	// unstored is how many latents fewer than numbers the batches hold. The delta state stands for the others.
	unstored int
	unread   int // latents that the batches still hold
	done     int // numbers decoded
	latents  batch
	// recent is the state of a consecutive or convolution encoding, with room for a batch after it.
	recent [maxWeights + batchLength]uint64
	// history is the state of a lookback encoding, as a ring.
	history *scratch.Buffer
	binCoder
}

func (v *variable) setUp(bits uint, delta *deltaEncoding, unstored int) {
	v.bits, v.delta, v.unstored, v.done = bits, delta, unstored, 0
}

// setUpEncoded prepares a variable of the mode, to which the chunk's delta encoding may apply.
func (v *variable) setUpEncoded(bits uint, delta *deltaEncoding, applies bool) {
	if applies && delta.kind != noDelta {
		v.setUp(bits, delta, delta.stateLength)
	} else {
		v.setUp(bits, nil, 0)
	}
}

// centre is what a stored latent lacks. Deltas are stored around the middle of their range instead of around zero.
func (v *variable) centre() uint64 {
	if v.delta == nil {
		return 0
	}
	return 1 << (v.bits - 1)
}

// begin reads the states from which a page of `count` numbers starts.
func (v *variable) begin(r *reader, count int) error {
	if v.unread = max(0, count-v.unstored); v.unread > 0 && v.binCount == 0 {
		return errors.New("the data is damaged: it has numbers but no bins")
	}
	if v.delta != nil {
		state, err := v.deltaState(count)
		if err != nil {
			return err
		}
		for i := range state {
			state[i] = r.read(v.bits)
		}
	}
	v.readInitialStates(r)
	return nil
}

// decodeBatch sets the first n latents.
func (v *variable) decodeBatch(r *reader, n int, lookbacks *batch) (err error) {
	stored := min(n, v.unread)
	// The latents of a constant variable are still there from the first batch, unless a delta encoding changed them.
	if v.done == 0 || v.delta != nil || !v.constant() {
		v.decode(r, v.latents[:stored])
	}
	if r.overrun() {
		return errTruncated
	}
	if v.delta != nil {
		err = v.undoDelta(v.latents[:n], lookbacks[:stored])
	}
	v.unread, v.done = v.unread-stored, v.done+n
	return err
}
