// Package table shows variables with their coordinates as comma-separated values for spreadsheets, R and pandas: a header, a
// row for each position, and the values that the stored numbers stand for.
package table

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

const (
	// cellsPerRun makes a block of about the size of the kernel's reads, each of which renders the blocks that it touches.
	cellsPerRun = 8 << 10
	// bytesPerCell allows for the text of a number or a date, and for where it ends.
	bytesPerCell = 32
	// heldBytes is the most that a table keeps of the cells that it repeats, such as its longitudes.
	heldBytes = 1 << 20
)

// Cells is the number of cells below the header. It is not ok if that passes 2^63-1.
func (p *Plan) Cells() (n int64, ok bool) {
	return strided.Elements(append(slices.Clip(p.shape), int64(len(p.sources))))
}

// Build lays the table out. It reads all values, to learn the size.
func (p *Plan) Build(c dataset.Context) (layout.Layout, error) {
	if cells, ok := p.Cells(); !ok || cells > c.Limit {
		return nil, layout.TooLarge(c.Limit)
	}
	columns, err := p.columns(c)
	if err != nil {
		return nil, err
	}
	rows, _ := strided.Elements(p.shape)
	t, room := table{p.shape, columns}, int64(heldBytes)
	var header []byte
	for _, col := range columns {
		header = append(appendText(header, []byte(col.name)), ',')
		if cells, _ := strided.Elements(col.shape); cells < rows {
			if held, err := col.hold(c.Reading, room); err != nil {
				return nil, fmt.Errorf("%s: %w", col.name, err)
			} else if held {
				room -= col.held.bytes()
			}
		}
	}
	header[len(header)-1] = '\n'
	body, err := layout.MeasureRuns(c.Reading, rows, max(1, cellsPerRun/int64(len(columns))), c.Limit, t.appendRun)
	if err != nil {
		return nil, err
	}
	return layout.Concat(layout.Bytes(header), body), nil
}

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
		allowance.BorrowFor(allowance.FromContext(r.Context()), all, all.bytes())
	}
	return err == nil, err
}

type table struct {
	shape   []int64
	columns []*column
}

// cursor walks through a column's cells as the rows go by.
type cursor struct {
	*cells
	box     zarrcore.Box
	index   int
	strides []int // for each axis of the table
}

func (t table) appendRun(run *layout.Run, dst []byte) (_ []byte, err error) {
	cursors := make([]cursor, len(t.columns))
	for i, col := range t.columns {
		if cursors[i].cells = col.held; col.held == nil {
			cursors[i].cells, _ = spareCells.Get().(*cells)
			defer spareCells.Put(cursors[i].cells)
		}
	}
	for box := range zarrcore.Boxes(t.shape, run.From, run.To) {
		if err := t.prepare(run, box, cursors); err != nil {
			return nil, err
		}
		if dst, err = appendRows(run, dst, box.Count, cursors); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// prepare gives each column the cells for a box of rows. The chunks of all columns load together.
func (t table) prepare(run *layout.Run, rows zarrcore.Box, cursors []cursor) error {
	err := run.Gather(cellsPerRun*bytesPerCell, func(b *zarrcore.Batch) error {
		for i, col := range t.columns {
			if cursors[i].aim(col, rows); col.held == nil {
				cursors[i].reset()
				if err := col.request(run, b, cursors[i].box, cursors[i].cells); err != nil {
					return err
				}
			}
		}
		return nil
	})
	for i, col := range t.columns {
		if err == nil && col.held == nil {
			err = col.render(run, cursors[i].box, cursors[i].cells)
		}
	}
	return err
}

// aim finds a column's part of a box of rows, and how to step through its cells.
func (c *cursor) aim(col *column, rows zarrcore.Box) {
	c.box, c.index, c.strides = zarrcore.Whole(slices.Clone(col.shape)), 0, make([]int, len(rows.Count))
	stride := 1
	for own, axis := range slices.Backward(col.along) {
		if axis < 0 {
			continue
		}
		if c.strides[axis] = stride; col.held != nil {
			c.index += int(rows.Start[axis]) * stride
		} else {
			c.box.Start[own], c.box.Count[own] = rows.Start[axis], rows.Count[axis]
		}
		stride *= int(c.box.Count[own])
	}
}

// appendRows writes a box of rows, in row-major order.
func appendRows(run *layout.Run, dst []byte, counts []int64, cursors []cursor) ([]byte, error) {
	position, usual := make([]int64, len(counts)), len(cursors)*bytesPerCell
	for {
		start := len(dst)
		for i := range cursors {
			dst = append(append(dst, cursors[i].at(cursors[i].index)...), ',')
		}
		if dst[len(dst)-1] = '\n'; len(dst) == start+1 {
			dst = append(dst[:start], "\"\"\n"...) // Programs skip an empty line.
		} else if len(dst)-start > usual { // A long text may be repeated in every row.
			if err := run.Reserve(int64(len(dst) - start)); err != nil {
				return nil, err
			}
		}
		axis := len(counts) - 1
		for ; axis >= 0 && position[axis] == counts[axis]-1; axis-- {
			for i := range cursors {
				cursors[i].index -= int(position[axis]) * cursors[i].strides[axis]
			}
			position[axis] = 0
		}
		if axis < 0 {
			return dst, nil
		}
		position[axis]++
		for i := range cursors {
			cursors[i].index += cursors[i].strides[axis]
		}
	}
}
