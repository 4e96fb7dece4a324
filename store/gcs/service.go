// Package gcs reaches Google Cloud Storage through its JSON API, with Google's credential chain.
// Google's full client would add gRPC and its dependencies for the sake of three GET requests.
package gcs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/zarrfs/zarrfs/store/remote"
)

const googleEndpoint = "https://storage.googleapis.com"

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
	tokens   *tokens // nil if anonymous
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
		var own string
		var err error
		if s.tokens, own, err = findTokens(ctx); err != nil {
			return nil, err
		}
		project = cmp.Or(project, own)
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
	address := s.endpoint + path + "?" + parameters.Encode()
	if s.tokens == nil {
		address += "&" + remote.UniqueQuery()
	}
	// Otherwise Google inflates an object that is labelled gzip.
	span.AcceptGzip = parameters.Has("alt")
	request, err := remote.NewRequest(ctx, address, span)
	if err != nil {
		return nil, err
	}
	response, err := s.send(request)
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
	}
	advice := "check the Google account's roles, or pass --no-sign-request for a public bucket"
	if s.tokens == nil {
		advice = "a private bucket needs credentials in place of --no-sign-request"
	}
	refusal := remote.Refusal(response, span.Key, "", advice)
	refusal.Vague = !s.saysAbsent(text)
	return nil, refusal
}

var (
	errNoBucket  = remote.Final("the bucket does not exist; check its name")
	notFoundJSON = regexp.MustCompile(`^\s*\{\s*"error"[^}]*"code":\s*404`)
)

// saysAbsent tells the text of a 404 from Google, or from an emulator, from that of a proxy.
func (s *Service) saysAbsent(text string) bool {
	return strings.Contains(text, "No such object") || notFoundJSON.MatchString(text) ||
		s.endpoint != googleEndpoint && strings.TrimSpace(text) == "Not Found"
}

// send signs a request, and sends it once more if its token was refused and another is to be had.
func (s *Service) send(request *http.Request) (*http.Response, error) {
	if s.tokens == nil {
		return s.client.Follow(request, nil)
	}
	for renewed := false; ; renewed = true {
		used, err := s.tokens.sign(request)
		if err != nil {
			return nil, err
		}
		response, err := s.client.Follow(request, nil)
		if err != nil || response.StatusCode != http.StatusUnauthorized || renewed || s.tokens.replace(used) != nil {
			return response, err
		}
		_ = response.Body.Close()
	}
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
