package pcodec

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/numeric"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/scratch"
)

// These are the kinds of delta encoding, by their stored numbers.
const (
	noDelta     = iota
	consecutive // differences of some order
	lookback    // the difference from an earlier latent, whose distance is a variable of its own
	convolution // the difference from a weighted sum of the latest latents
)

const (
	maxWeights = 32
	// Pcodec's writer looks back over no more than writersHistory latents, and maxHistory leaves room for later ones.
	writersHistory = 1 << 15
	maxHistory     = 1 << 18
)

var errDelta = errors.New("the data is damaged: its delta encoding is inconsistent")

type deltaEncoding struct {
	kind          uint64
	stateLength   int // latents that a page starts from
	alsoSecondary bool
	window        int // the longest lookback
	shift         uint
	bias          int64
	weights       [maxWeights]int64
}

func (e *deltaEncoding) parse(r *reader, version uint64, primaryBits uint) error {
	if version < 3 { // these have only the order of a consecutive encoding
		order := r.read(3)
		*e = deltaEncoding{kind: min(order, consecutive), stateLength: int(order)}
		return nil
	}
	*e = deltaEncoding{kind: r.read(4)}
	sound := true
	switch e.kind {
	case noDelta:
	case consecutive:
		e.stateLength, e.alsoSecondary = int(r.read(3)), r.read(1) == 1
		sound = e.stateLength > 0
	case lookback:
		e.window, e.stateLength, e.alsoSecondary = 2<<r.read(5), 1<<r.read(4), r.read(1) == 1
		sound = e.stateLength <= e.window
	case convolution:
		e.shift, e.bias, e.stateLength = uint(r.read(5)), int64(r.read(64)^1<<63), int(r.read(5))+1
		for i := range e.stateLength {
			e.weights[i] = int64(r.read(32)) - 1<<31
		}
		sound = primaryBits <= 32
	default:
		return fmt.Errorf("unknown delta encoding %d", e.kind)
	}
	if !sound {
		return errDelta
	}
	return nil
}

// deltaState makes room for the state of a page of `count` numbers, and returns the place of its stored part.
func (v *variable) deltaState(count int) ([]uint64, error) {
	length := v.delta.stateLength
	if v.delta.kind != lookback {
		return v.recent[:length], nil
	}
	ring := min(v.delta.window, 1<<bits.Len(uint(max(count, length)-1)))
	if ring > maxHistory {
		return nil, fmt.Errorf("its lookbacks reach over %d numbers, and the limit is %d", ring, maxHistory)
	}
	v.history = scratch.Get(8 * ring)
	return numeric.View[uint64](v.history.Bytes)[:length], nil
}

func (v *variable) releaseHistory() {
	v.history.Release()
	v.history = nil
}

// undoDelta turns a batch of differences into latents. The state is the page's first latents, so the results lag the
// differences by its length, and the last batches have fewer differences than results. Where one is missing, what lies
// in its place affects only results beyond the page.
func (v *variable) undoDelta(latents, lookbacks []uint64) error {
	switch v.delta.kind {
	case consecutive:
		for order := v.delta.stateLength - 1; order >= 0; order-- {
			v.recent[order] = runningSum(latents, v.recent[order])
		}
	case lookback:
		return v.undoLookback(latents, lookbacks)
	case convolution:
		v.undoConvolution(latents)
	}
	return nil
}

// runningSum replaces each term by the sum of all before it, and returns the sum of all.
func runningSum(terms []uint64, sum uint64) uint64 {
	for i, term := range terms {
		terms[i] = sum
		sum += term
	}
	return sum
}

func (v *variable) undoLookback(latents, lookbacks []uint64) error {
	ring := numeric.View[uint64](v.history.Bytes)
	mask, lag, window := len(ring)-1, v.delta.stateLength, v.delta.window
	for i, latent := range latents {
		latents[i] = ring[(v.done+i)&mask]
		if i >= len(lookbacks) {
			continue
		}
		at, distance := v.done+i+lag, int(uint32(lookbacks[i]))
		if distance < 1 || distance > window {
			return errDelta
		}
		if distance <= at { // latents before the page count as zero
			latent += ring[(at-distance)&mask]
		}
		ring[at&mask] = latent
	}
	return nil
}

func (v *variable) undoConvolution(latents []uint64) {
	e, mask := v.delta, lowBits(v.bits)
	weights := e.weights[:e.stateLength]
	for i, difference := range latents {
		prediction := e.bias
		for j, latent := range v.recent[i:][:len(weights)] {
			prediction += weights[j] * int64(latent)
		}
		v.recent[i+len(weights)] = (difference + uint64(max(prediction, 0)>>e.shift)) & mask
	}
	copy(latents, v.recent[:])
	copy(v.recent[:len(weights)], v.recent[len(latents):])
}
