package main

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/zarrfs/zarrfs"
)

// byteSize is a flag like 512MiB. Zero stands for a default that depends on the machine.
type byteSize int64

func (s *byteSize) Type() string { return "SIZE" }

func (s *byteSize) String() string {
	if *s == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*s))
}

func (s *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64/2 {
		return errors.New("want a size like 512MiB or 2GB")
	}
	*s = byteSize(size)
	return nil
}

// timeToLive is a flag like 30s or inf, held as zarrfs.Options.TTL is.
type timeToLive time.Duration

func (t *timeToLive) Type() string { return "DURATION" }

func (t *timeToLive) String() string {
	if *t == 0 {
		return ""
	}
	return max(0, time.Duration(*t)).String()
}

func (t *timeToLive) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if text == "inf" {
		duration, err = zarrfs.Never, nil
	}
	if err != nil || duration < 0 {
		return errors.New("want a duration like 0, 500ms or 10m, or inf")
	}
	*t = timeToLive(cmp.Or(duration, zarrfs.Always))
	return nil
}
