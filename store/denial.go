package store

import (
	"errors"
	"io/fs"
	"strings"
)

// Denial is in the chain of an error whose answer some servers also give for an absent key: a 403,
// a web page in place of the object, or a 404 that may not be about the key. The error is an
// ErrDenied, or an ErrNotFound if the user has said that such answers mean absence. A refusal that
// cannot mean absence, such as a 401, is neither.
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

// AbsenceAdvice ends the message of a denial that may mean absence. The status follows it.
const AbsenceAdvice = "; if this server answers so for absent keys, pass --absent-status"

// NotAbsence is for the error of an object that must exist. It keeps the text but not the identity,
// which would say that a key is absent and so turn lost data into the fill value.
func NotAbsence(err error) error {
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrDenied) || errors.Is(err, fs.ErrNotExist) {
		text, _, _ := strings.Cut(err.Error(), AbsenceAdvice)
		return errors.New(text)
	}
	return err
}
