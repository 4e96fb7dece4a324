// Package jsonl shows arrays of variable-length strings or bytes as one JSON string a line.
package jsonl

import (
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/zarrfs/zarrfs/view/dataset"
	"github.com/zarrfs/zarrfs/view/layout"
	"github.com/zarrfs/zarrfs/view/sample"
	"github.com/zarrfs/zarrfs/zarrcore"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
	"github.com/zarrfs/zarrfs/zarrcore/meta"
	"github.com/zarrfs/zarrfs/zarrcore/strided"
)

const (
	blockLines   = 2048
	shortestLine = int64(len("\"\"\n"))
)

// Takes says in words what fits.
const Takes = "JSON Lines takes strings and bytes of variable length"

// Fits reports whether an array has a data.jsonl.
func Fits(d *meta.Description) bool { return d.Type.Variable() }

// Build lays a variable out in row-major order. It reads the whole array, to learn the size.
func Build(c dataset.Context, v dataset.Variable) (layout.Layout, error) {
	a := v.Array
	if !Fits(&a.Description) {
		return nil, sample.Unfit(a, Takes)
	}
	lines, ok := strided.Elements(a.Shape)
	if !ok || lines > c.Limit/shortestLine {
		return nil, layout.TooLarge(c.Limit)
	}
	return layout.MeasureRuns(c.Reading, lines, blockLines, c.Limit, func(run *layout.Run, dst []byte) ([]byte, error) {
		return appendLines(dst, run, a)
	})
}

func appendLines(dst []byte, run *layout.Run, a *zarrcore.Array) ([]byte, error) {
	values, err := run.Strings(a, zarrcore.Whole(a.Shape), run.From, run.To)
	if err != nil {
		return nil, err
	}
	for i, value := range values {
		dst = append(dst, '"')
		switch {
		case a.Type.Kind == dtype.Bytes:
			dst = base64.StdEncoding.AppendEncode(dst, []byte(value))
		case utf8.ValidString(value):
			dst = appendEscaped(dst, value)
		default:
			return nil, fmt.Errorf("string %d in row-major order is not valid UTF-8, so JSON cannot hold it; the files under c/ have its bytes", run.From+int64(i))
		}
		dst = append(dst, '"', '\n')
	}
	return dst, nil
}

// appendEscaped escapes what JSON requires, and the other characters at which Unicode ends a line.
func appendEscaped(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	done := 0
	for i, r := range s {
		if r >= ' ' && r != '"' && r != '\\' && r != '\u0085' && r != '\u2028' && r != '\u2029' {
			continue
		}
		dst = append(append(dst, s[done:i]...), '\\')
		done = i + utf8.RuneLen(r)
		switch r {
		case '"', '\\':
			dst = append(dst, byte(r))
		case '\n':
			dst = append(dst, 'n')
		case '\r':
			dst = append(dst, 'r')
		case '\t':
			dst = append(dst, 't')
		default:
			dst = append(dst, 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		}
	}
	return append(dst, s[done:]...)
}
