package tree

import (
	"context"
	"errors"
)

type reloadKey struct{}

// withReload makes documents come from the source itself. One that cannot be parsed may have been
// damaged on the way, and a cache would then go on serving it.
func withReload(ctx context.Context) context.Context {
	return context.WithValue(ctx, reloadKey{}, true)
}

func reloading(ctx context.Context) bool { return ctx.Value(reloadKey{}) != nil }

func isInvalid(err error) bool {
	_, invalid := errors.AsType[*InvalidError](err)
	return invalid
}
