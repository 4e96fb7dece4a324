package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/zarrfs/zarrfs/store"
)

// StatusError is a reply with an unsuccessful status.
type StatusError struct {
	Status int
	// Code is the service's name for the cause. Its prose is left out, as that may quote a secret.
	Code string
	// Advice says what would help against a denial.
	Advice string
	// Vague marks a 404 that may be about the bucket and not the key.
	Vague bool
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status))
	if e.Code != "" {
		text += " (" + e.Code + ")"
	}
	if e.denied() && e.Advice != "" {
		text += "; " + e.Advice
	}
	return text
}

func (e *StatusError) denied() bool {
	return e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden
}

// definite reports that the key is absent.
func (e *StatusError) definite() bool { return e.Status == http.StatusNotFound && !e.Vague }

func (e *StatusError) transient() bool {
	return e.Status >= http.StatusInternalServerError && e.Status != http.StatusNotImplemented ||
		e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests || e.Code == "RequestTimeout"
}

func hasStatus(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && slices.Contains(statuses, refusal.Status)
}

type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// Final formats an error that no retry can mend.
func Final(format string, args ...any) error {
	return finalError{fmt.Errorf(format, args...)}
}

// failure turns the last error of a Get or Stat into the one that callers see.
func (s *remoteStore) failure(key string, err error) error {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		switch {
		case refusal.definite(), slices.Contains(s.policy.AbsentStatus, refusal.Status):
			err = store.ErrNotFound
		case refusal.Status == http.StatusForbidden:
			err = fmt.Errorf("%w: %w; if this server answers so for absent keys, pass --absent-status 403", store.ErrDenied, err)
		case refusal.denied():
			err = fmt.Errorf("%w: %w", store.ErrDenied, err)
		}
	}
	return scrubbed(s.backend.Locate(key), err)
}

// secrets matches the user information and the query of a URL that another library quotes.
var secrets = regexp.MustCompile(`(//)[^/\s"]*@|\?[^\s"]+`)

// scrubbedError keeps only the text of its cause and the errors that callers test for, so that
// neither a URL nor a misleading cause, such as a credentials file that does not exist, gets out.
type scrubbedError struct {
	text  string
	kinds []error
}

func (e *scrubbedError) Error() string { return e.text }

func (e *scrubbedError) Unwrap() []error { return e.kinds }

func scrubbed(address string, err error) error {
	kinds := []error{
		store.ErrNotFound, store.ErrDenied, store.ErrChanged, store.ErrTooLarge, store.ErrCannotList,
		context.Canceled, context.DeadlineExceeded,
	}
	return &scrubbedError{
		text:  address + ": " + scrub(err),
		kinds: slices.DeleteFunc(kinds, func(kind error) bool { return !errors.Is(err, kind) }),
	}
}

func scrub(err error) string { return secrets.ReplaceAllString(err.Error(), "$1") }
