package gcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/zarrfs/zarrfs/store/remote"
)

const (
	readOnlyScope = "https://www.googleapis.com/auth/devstorage.read_only"
	tokenTimeout  = 20 * time.Second
)

// tokens signs requests. The library renews a token shortly before it expires. After a refusal the
// credentials are looked for again, so that a mount picks up a new login.
type tokens struct {
	find func() (*google.Credentials, error)

	mutex   sync.Mutex
	current *google.Credentials
}

// findTokens also returns the credentials' project.
func findTokens(ctx context.Context) (t *tokens, project string, err error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout})
	t = &tokens{find: func() (*google.Credentials, error) { return google.FindDefaultCredentials(ctx, readOnlyScope) }}
	if err := t.replace(nil); err != nil {
		return nil, "", fmt.Errorf("no Google credentials were found; pass --no-sign-request for a public bucket, "+
			"or run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS (%s)", err.Error())
	}
	return t, t.current.ProjectID, nil
}

// sign returns the credentials that it has used.
func (t *tokens) sign(request *http.Request) (*google.Credentials, error) {
	for renewed := false; ; renewed = true {
		t.mutex.Lock()
		used := t.current
		t.mutex.Unlock()
		token, err := used.TokenSource.Token()
		refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case err == nil:
			token.SetAuthHeader(request)
			return used, nil
		case !refused || refusal.Response.StatusCode >= http.StatusInternalServerError:
			return nil, fmt.Errorf("renewing the Google credentials: %w", err)
		case renewed || t.replace(used) != nil:
			return nil, remote.Final("access denied: the Google credentials were rejected (%s); log in again, "+
				"or pass --no-sign-request for a public bucket", cmp.Or(refusal.ErrorCode, refusal.Response.Status))
		}
	}
}

// replace looks for credentials in place of these, unless another request has done so.
func (t *tokens) replace(old *google.Credentials) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.current != old {
		return nil
	}
	found, err := t.find()
	if err == nil {
		found.TokenSource = oauth2.ReuseTokenSource(nil, found.TokenSource)
		t.current = found
	}
	return err
}
