package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

// cells are the texts of some of a column's values, one after another.
type cells struct {
	text  []byte
	ends  []int // after a first 0
	items []byte
	mask  []byte
}

var spareCells = sync.Pool{New: func() any { return new(cells) }}

func (c *cells) at(i int) []byte { return c.text[c.ends[i]:c.ends[i+1]] }

func (c *cells) bytes() int64 { return int64(cap(c.text) + 8*cap(c.ends)) }

func (c *cells) reset() {
	c.text, c.ends = slices.Grow(c.text[:0], 1), append(c.ends[:0], 0)
}

// request adds the reads of a box of a column to a batch. Strings are read by render.
func (col *column) request(run *layout.Run, b *zarrcore.Batch, box zarrcore.Box, into *cells) error {
	count := box.Elements()
	if err := run.Reserve(count * bytesPerCell); err != nil || col.array == nil {
		return err
	}
	if col.mask != nil {
		into.mask = slices.Grow(into.mask[:0], int(count))[:count]
		if err := b.Read(col.mask, box, into.mask); err != nil {
			return err
		}
	}
	if col.array.Type.Variable() {
		return nil
	}
	if col.characters > 0 {
		box = zarrcore.Box{Start: append(slices.Clip(box.Start), 0), Count: append(slices.Clip(box.Count), col.characters)}
	}
	size := box.Elements() * int64(col.array.Type.Size)
	if err := run.Reserve(size); err != nil {
		return err
	}
	into.items = slices.Grow(into.items[:0], int(size))[:size]
	return b.Read(col.array, box, into.items)
}

var errNoCategory = errors.New("a code has no category")

// render appends the cells of a box, once the batch of its request has succeeded.
func (col *column) render(run *layout.Run, box zarrcore.Box, into *cells) (err error) {
	count := int(box.Elements())
	var texts []string
	if col.array != nil && col.array.Type.Variable() {
		if texts, err = run.Strings(col.array, box, 0, int64(count)); err != nil {
			return err
		}
	}
	size, text := len(into.items)/count, into.text
	for i := range count {
		switch {
		case col.array == nil:
			text = col.position(text, box.Start[0]+int64(i))
		case col.mask != nil && into.mask[i] != 0:
		case texts != nil:
			into.items = append(into.items[:0], texts[i]...)
			text = col.spell(text, into.items)
		default:
			text = col.spell(text, into.items[i*size:][:size])
		}
		if text == nil {
			return fmt.Errorf("%s: %w", col.name, errNoCategory)
		}
		if into.ends = append(into.ends, len(text)); len(text)-into.ends[len(into.ends)-2] > bytesPerCell {
			if err := run.Reserve(int64(len(text) - into.ends[len(into.ends)-2])); err != nil {
				return err
			}
		}
	}
	into.text = text
	return nil
}

var errTooManyCells = errors.New("the cells are too many to hold")

// hold keeps all cells of a column, unless they take more than some bytes.
func (col *column) hold(r *zarrcore.Reading, most int64) (held bool, err error) {
	count, ok := strided.Elements(col.shape)
	if !ok || count > most/bytesPerCell {
		return false, nil
	}
	all, part := &cells{}, &cells{}
	all.reset()
	err = layout.EachRun(r, count, cellsPerRun, func(run *layout.Run) error {
		part.reset()
		for box := range zarrcore.Boxes(col.shape, run.From, run.To) {
			if err := run.Gather(box.Elements()*bytesPerCell, func(b *zarrcore.Batch) error { return col.request(run, b, box, part) }); err != nil {
				return err
			}
			if err := col.render(run, box, part); err != nil {
				return err
			}
		}
		for _, end := range part.ends[1:] {
			all.ends = append(all.ends, len(all.text)+end)
		}
		if all.text = append(all.text, part.text...); all.bytes() > most {
			return errTooManyCells
		}
		return nil
	})
	if errors.Is(err, errTooManyCells) {
		return false, nil
	} else if err == nil {
		col.held = all
	}
	return err == nil, err
}

// holdRepeated spells once, within some room, what a column would spell many times: all its cells if it is repeated over
// the rows, or else every value of a packed type of 16 bits. It gives the bytes that this takes.
func (col *column) holdRepeated(r *zarrcore.Reading, rows, room int64) (int64, error) {
	const values = 1 << 16
	if count, _ := strided.Elements(col.shape); count < rows {
		if held, err := col.hold(r, room); !held {
			return 0, err
		}
		return col.held.bytes(), nil
	}
	if !col.packed || col.array.Type.Size != 2 || rows < 2*values || room < values*bytesPerCell {
		return 0, nil
	}
	all := &cells{}
	all.reset()
	var item [2]byte
	for value := range values {
		binary.LittleEndian.PutUint16(item[:], uint16(value))
		all.text = col.spell(all.text, item[:])
		all.ends = append(all.ends, len(all.text))
	}
	col.spell = func(dst, item []byte) []byte { return append(dst, all.at(int(binary.LittleEndian.Uint16(item)))...) }
	return all.bytes(), nil
}
