package join

import (
	"context"
	"time"

	"github.com/zarrfs/zarrfs/cache"
	"github.com/zarrfs/zarrfs/internal/allowance"
)

// The memo grows with the number of parts, as its values do. So it has no allowance, and they borrow from the chunks.
const (
	memoBytes        = 8 << 20
	memoBytesPerPart = 8 << 10
)

// validity is when the oldest input of a value was confirmed, and when the first one expires.
type validity struct {
	checked, expires time.Time
}

func (v *validity) include(other validity) {
	v.checked, v.expires = earlier(v.checked, other.checked), earlier(v.expires, other.expires)
}

// earlier takes the zero time for none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

type sized interface {
	// bytes estimates the memory that the value holds in a join of so many parts.
	bytes(parts int) int
}

type remembered[T sized] struct {
	value T
	valid validity
}

type memoKey[T sized] string

// remember gives the value of type T for a path, renewing it if it has expired, and narrows valid to it.
func remember[T sized](ctx context.Context, j *joined, at string, valid *validity, renew func(ctx context.Context, previous T, valid *validity) (T, error)) (value T, err error) {
	asked := time.Now()
	fresh := func(r *remembered[T]) bool { return asked.Before(r.valid.expires) }
	r, err := cache.Remember(ctx, j.memo, memoKey[T](at), fresh, func(ctx context.Context, old *remembered[T]) (_ *remembered[T], size int64, err error) {
		var next remembered[T]
		if old != nil {
			next.value = old.value
		}
		start := time.Now()
		next.value, err = renew(ctx, next.value, &next.valid)
		// With so many parts that the first expires before the last has answered, every call would ask all again.
		if now := time.Now(); next.valid.expires.Before(now) && !next.valid.checked.IsZero() {
			next.valid.expires = now.Add(min(now.Sub(start), next.valid.expires.Sub(next.valid.checked)))
		}
		size = int64(len(at) + next.value.bytes(len(j.parts)))
		allowance.BorrowFor(j.budget, &next, size)
		return &next, size, err
	})
	if err != nil {
		return value, err
	}
	valid.include(r.valid)
	return r.value, nil
}
