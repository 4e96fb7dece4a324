package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/store"
)

// StatusError is a reply with an unsuccessful status.
type StatusError struct {
	Status int
	// Code is the service's name for the cause. Its prose is left out, as that may quote a secret.
	Code string
	// Advice says what would help against a denial.
	Advice string
	// Vague marks a 404 that may not be about the key, but about the bucket, or from a proxy.
	Vague bool

	// elsewhere is the address that answered, if redirects led away from the key.
	elsewhere   string
	rateLimited bool
}

// Refusal describes an unsuccessful response to a request for a key, or for a listing if key is "".
func Refusal(response *http.Response, key, code, advice string) *StatusError {
	e := &StatusError{Status: response.StatusCode, Code: code, Advice: advice}
	_, e.rateLimited = rateLimit(response, nil)
	if key != "" {
		e.elsewhere = elsewhere(response, key)
	}
	return e
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status))
	if e.Code != "" {
		text += " (" + e.Code + ")"
	}
	if e.elsewhere != "" {
		text += " after a redirect to " + e.elsewhere
	}
	switch {
	case e.Code == "InvalidObjectState", e.Code == "BlobArchived", e.Code == "BlobBeingRehydrated":
		return text + ": the object is archived in cold storage; restore it first"
	case !e.transient() && (e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden):
		return strings.TrimSuffix("access denied: "+text+"; "+e.Advice, "; ")
	}
	return text
}

// definite reports that the key is absent.
func (e *StatusError) definite() bool {
	return e.Status == http.StatusNotFound && !e.Vague && e.elsewhere == ""
}

// mayMeanAbsence reports whether any server answers so for an absent key. A 403 that names another
// cause, or that comes from where the server sent us for the object, is about an object that exists.
func (e *StatusError) mayMeanAbsence() bool {
	if e.Status == http.StatusForbidden {
		return (e.Code == "" || e.Code == "AccessDenied" || e.Code == "Forbidden") && e.elsewhere == "" && !e.rateLimited
	}
	return e.Status != http.StatusUnauthorized && !e.rateLimited
}

func (e *StatusError) transient() bool {
	return e.Status >= http.StatusInternalServerError && e.Status != http.StatusNotImplemented || e.rateLimited ||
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

// doubtfulError marks an error as an answer that some servers give for an absent key. See store.Denial.
type doubtfulError struct {
	error
	manner string
	kind   error // store.ErrDenied or store.ErrNotFound
}

func (e doubtfulError) Unwrap() []error { return []error{e.kind, store.Denial{Manner: e.manner}} }

// chosenAsAbsence reports whether the user has said that an error's status means "no such key".
func (s *remoteStore) chosenAsAbsence(err error) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.mayMeanAbsence() && slices.Contains(s.policy.AbsentStatus, refusal.Status)
}

// failure turns the last error of a Get or Stat into the one that callers see.
func (s *remoteStore) failure(key string, err error) error {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		manner := fmt.Sprint(refusal.Status, refusal.elsewhere)
		switch {
		case refusal.definite():
			err = store.ErrNotFound
		case s.chosenAsAbsence(err):
			err = doubtfulError{err, manner, store.ErrNotFound}
		case refusal.Status == http.StatusNotFound:
			err = doubtfulError{fmt.Errorf("%w, which does not say that the key is absent%s 404", err, store.AbsenceAdvice), manner, store.ErrDenied}
		case refusal.Status == http.StatusForbidden && refusal.mayMeanAbsence():
			err = doubtfulError{fmt.Errorf("%w%s 403", err, store.AbsenceAdvice), manner, store.ErrDenied}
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
	kinds = slices.DeleteFunc(kinds, func(kind error) bool { return !errors.Is(err, kind) })
	if denial, ok := errors.AsType[store.Denial](err); ok {
		kinds = append(kinds, denial)
	}
	return &scrubbedError{text: address + ": " + scrub(err), kinds: kinds}
}

func scrub(err error) string { return secrets.ReplaceAllString(err.Error(), "$1") }
