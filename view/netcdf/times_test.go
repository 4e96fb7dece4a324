package netcdf

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

func TestTimesKeepTheirMeaning(t *testing.T) {
	const days = "days since 1970-01-01 00:00:00"
	for _, c := range []struct {
		dtype       string
		ticks, want int64
		units       string
	}{
		{"<M8[Y]", 30, 10957, days},
		{"<M8[Y]", -1970, -719528, days},
		{"<M8[M]", -1, -31, days},
		{"<M8[3M]", 121, 11048, days},
		{"<M8[M]", notATime, notATime, days},
		{"<M8[Y]", math.MaxInt64 / 100, notATime, days},
		{"<M8[2W]", -3, -42, days},
		{"<m8[10ms]", 7, 70, "milliseconds"},
		{"<m8[10ms]", notATime, notATime, "milliseconds"},
		{"<m8[10ms]", math.MaxInt64/10 + 1, notATime, "milliseconds"},
		{"<m8[2Y]", 3, 6, "years"},
	} {
		parsed, err := dtype.ParseV2(c.dtype)
		if err != nil {
			t.Fatal(err)
		}
		f, item := timeForm(parsed), make([]byte, 8)
		f.convert(item, binary.LittleEndian.AppendUint64(nil, uint64(c.ticks)))
		if got, units := int64(binary.LittleEndian.Uint64(item)), f.explanation.Text("units"); got != c.want || units != c.units {
			t.Errorf("%d of %s is %d %s, want %d %s", c.ticks, c.dtype, got, units, c.want, c.units)
		}
	}
}
