package store

import "errors"

// Denial is in the chain of an error whose answer some servers also give for an absent key: a 403,
// a web page in place of the object, or a 404 that may not be about the key. The error is an
// ErrDenied, or an ErrNotFound if the user has said that such answers mean absence.
type Denial struct { //nolint:errname // It is a detail of another error.
	// Manner is equal for answers of one kind, so that they can be compared with the answer for a key
	// that is certainly absent.
	Manner string
}

func (d Denial) Error() string { return d.Manner }

// DenialIn returns the Denial of an error. A bare ErrDenied has the zero one.
func DenialIn(err error) (denial Denial, denied bool) {
	denial, denied = errors.AsType[Denial](err)
	return denial, denied || errors.Is(err, ErrDenied)
}
