// Package gcs reaches Google Cloud Storage through its JSON API, with Google's credential chain.
// Google's full client would add gRPC and its dependencies for the sake of three GET requests.
package gcs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/zarrfs/zarrfs/store/remote"
)

const (
	googleEndpoint = "https://storage.googleapis.com"
	readOnlyScope  = "https://www.googleapis.com/auth/devstorage.read_only"
	tokenTimeout   = 20 * time.Second
)

// Options choose the server and the credentials.
type Options struct {
	// Endpoint replaces Google's, like STORAGE_EMULATOR_HOST. It is sent no credentials.
	Endpoint                 string
	Anonymous, RequesterPays bool
}

// Service is the client that all buckets share.
type Service struct {
	client   *remote.Client
	endpoint string
	tokens   oauth2.TokenSource // nil if anonymous
	payer    string
	existing sync.Map // the buckets that are known to exist
}

// Connect finds the credentials.
func Connect(ctx context.Context, options Options, client *remote.Client) (*Service, error) {
	endpoint := strings.TrimSuffix(cmp.Or(options.Endpoint, os.Getenv("STORAGE_EMULATOR_HOST"), googleEndpoint), "/")
	if !strings.Contains(endpoint, "://") {
		endpoint = "http://" + endpoint
	}
	s := &Service{client: client, endpoint: endpoint}
	project := cmp.Or(os.Getenv("GOOGLE_CLOUD_QUOTA_PROJECT"), os.Getenv("GOOGLE_CLOUD_PROJECT"))
	if !options.Anonymous && endpoint == googleEndpoint {
		ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout})
		credentials, err := google.FindDefaultCredentials(ctx, readOnlyScope)
		if err != nil {
			return nil, fmt.Errorf("no Google credentials were found; pass --no-sign-request for a public bucket, "+
				"or run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS (%s)", err.Error())
		}
		s.tokens = oauth2.ReuseTokenSource(nil, credentials.TokenSource)
		project = cmp.Or(project, credentials.ProjectID)
	}
	if options.RequesterPays {
		if s.payer = project; project == "" {
			return nil, errors.New("--requester-pays needs the project to bill; set GOOGLE_CLOUD_PROJECT")
		}
	}
	return s, nil
}

// Endpoint returns the server's address.
func (s *Service) Endpoint() string { return s.endpoint }

// get returns the successful reply to a GET of a path of the API.
func (s *Service) get(ctx context.Context, path string, parameters url.Values, span remote.Query) (*http.Response, error) {
	if s.payer != "" {
		parameters.Set("userProject", s.payer)
	}
	request, err := remote.NewRequest(ctx, s.endpoint+path+"?"+parameters.Encode(), span)
	if err != nil {
		return nil, err
	}
	// Otherwise Google inflates an object that is labelled gzip, and does not say so.
	if parameters.Has("alt") {
		request.Header.Set("Accept-Encoding", "gzip")
	}
	if err := s.sign(request); err != nil {
		return nil, err
	}
	response, err := s.client.Follow(request)
	if err != nil {
		return nil, err
	}
	text, refused := remote.Refused(response)
	switch {
	case !refused:
		return response, nil
	case response.StatusCode == http.StatusNotFound && strings.Contains(text, "bucket does not exist"):
		return nil, errNoBucket
	case response.StatusCode == http.StatusBadRequest && strings.Contains(text, "requester pays"):
		return nil, remote.Final("access denied: the bucket charges its readers; pass --requester-pays")
	case s.tokens == nil:
		return nil, &remote.StatusError{Status: response.StatusCode, Advice: "a private bucket needs credentials in place of --no-sign-request"}
	}
	return nil, &remote.StatusError{Status: response.StatusCode, Advice: "check the Google account's roles, or pass --no-sign-request for a public bucket"}
}

var errNoBucket = remote.Final("the bucket does not exist; check its name")

func (s *Service) sign(request *http.Request) error {
	if s.tokens == nil {
		return nil
	}
	token, err := s.tokens.Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return remote.Final("access denied: the Google credentials were rejected (%s); log in again, "+
			"or pass --no-sign-request for a public bucket", cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	} else if err != nil {
		return fmt.Errorf("renewing the Google credentials: %w", err)
	}
	token.SetAuthHeader(request)
	return nil
}

// getJSON decodes the reply into document, and returns its headers.
func (s *Service) getJSON(ctx context.Context, path string, parameters url.Values, document any) (http.Header, error) {
	response, err := s.get(ctx, path, parameters, remote.Query{})
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return response.Header, json.NewDecoder(response.Body).Decode(document)
}
