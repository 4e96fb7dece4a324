// Package table shows variables with their coordinates as comma-separated values for spreadsheets, R and pandas: a header, a
// row for each position, and the values that the stored numbers stand for.
package table

import (
	"fmt"
	"slices"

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
	// heldShare is the part of the memory budget, one in so many, in which a table keeps the cells that it repeats.
	heldShare = 32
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
	t, held := table{p.shape, columns}, int64(0)
	var header []byte
	for _, col := range columns {
		header = append(appendText(header, []byte(col.name)), ',')
		used, err := col.holdRepeated(c.Reading, rows, c.Limit/heldShare-held)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", col.name, err)
		}
		held += used + col.categoryBytes
	}
	header[len(header)-1] = '\n'
	body, err := layout.MeasureRuns(c.Reading, rows, max(1, cellsPerRun/int64(len(columns))), c.Limit, t.appendRun)
	if err != nil {
		return nil, err
	}
	return layout.Holder{Layout: layout.Concat(layout.Bytes(header), body), Held: held}, nil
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
