package target

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// NotAbsence keeps the text of a missing or forbidden object's error but not its identity, which
// would say that the key is absent and so turn lost data into the fill value.
func NotAbsence(err error) error {
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDenied) || errors.Is(err, fs.ErrNotExist) {
		return errors.New(err.Error())
	}
	return err
}

// Redact is store.Redact, and also drops the query of a relative URL.
func Redact(url string) string {
	url, _, _ = strings.Cut(store.Redact(url), "?")
	return url
}
