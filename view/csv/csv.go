// Package csv shows numeric arrays of at most two axes as comma-separated values that read back exactly.
package csv

import (
	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
)

// Takes says in words what fits.
const Takes = "CSV takes numbers on at most 2 axes"

// Fits reports whether an array has a data.csv.
func Fits(d *meta.Description) bool {
	_, ok := sample.Encode(d.Type, sample.Numbers)
	return ok && len(d.Shape) <= 2
}

// Build lays a variable out with a line for each index of its first axis, and no header. It reads the
// whole array, to learn the size.
func Build(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	if !Fits(&v.Array.Description) {
		return nil, sample.Unfit(v.Array, Takes)
	}
	const digitAndSeparator = 2
	encoding, _ := sample.Encode(v.Array.Type, sample.Numbers)
	runs, err := sample.NewRuns(v.Array, encoding, digitAndSeparator, c.Limit)
	if err != nil {
		return nil, err
	}
	t := table{runs: runs, columns: 1}
	if len(v.Array.Shape) == 2 {
		t.columns = v.Array.Shape[1]
	}
	return layout.Measure(c.Reading, runs.Count(), c.Limit, t.appendRun)
}

type table struct {
	runs    *sample.Runs
	columns int64
}

func (t table) appendRun(r *zarrcore.Reading, dst []byte, run int64) ([]byte, error) {
	appendNumber, size := sample.Numbers[t.runs.Type.Name].Append, t.runs.Type.Size
	column := run * sample.RunLength % t.columns
	err := t.runs.Read(r, run, func(items []byte) {
		for ; len(items) > 0; items = items[size:] {
			separator := byte(',')
			if column++; column == t.columns {
				separator, column = '\n', 0
			}
			dst = append(appendNumber(dst, items), separator)
		}
	})
	return dst, err
}
