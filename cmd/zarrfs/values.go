package main

import (
	"errors"
	"math"
	"time"

	"github.com/dustin/go-humanize"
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

const (
	defaultLocalTTL  = time.Second
	defaultRemoteTTL = time.Minute
	// infiniteTTL outlasts any mount, and can still be added to a time.
	infiniteTTL = 100 * 365 * 24 * time.Hour
)

// timeToLive is a flag like 30s or inf.
type timeToLive struct {
	duration time.Duration
	given    bool
}

func (t *timeToLive) Type() string { return "DURATION" }

func (t *timeToLive) String() string {
	if !t.given {
		return ""
	}
	return t.duration.String()
}

func (t *timeToLive) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if text == "inf" {
		duration, err = infiniteTTL, nil
	}
	if err != nil || duration < 0 {
		return errors.New("want a duration like 0, 500ms or 10m, or inf")
	}
	*t = timeToLive{duration: min(duration, infiniteTTL), given: true}
	return nil
}

func (t *timeToLive) of(remote bool) time.Duration {
	switch {
	case t.given:
		return t.duration
	case remote:
		return defaultRemoteTTL
	default:
		return defaultLocalTTL
	}
}
