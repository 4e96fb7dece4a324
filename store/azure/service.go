// Package azure reaches Azure Blob Storage through the Azure SDK and its credential chain.
package azure

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/remote"
)

// Options override the Azure environment variables.
type Options struct {
	// Endpoint replaces the account's address. It is sent no token from the environment.
	Endpoint string
	// Account and Signature are those of a URL, if it has them.
	Account, Signature string
	Anonymous          bool
}

// Service is the client of one storage account.
type Service struct {
	client *service.Client
}

// Connect chooses the account and its credentials. It sends no request.
func Connect(options Options, connections *remote.Client) (*Service, error) {
	client, err := newClient(options, &service.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: connections, Retry: policy.RetryOptions{MaxRetries: -1},
	}})
	if err != nil {
		return nil, err
	}
	return &Service{client}, nil
}

// Endpoint returns the account's address.
func (s *Service) Endpoint() string { return store.Redact(s.client.URL()) }

func newClient(options Options, settings *service.ClientOptions) (*service.Client, error) {
	account := cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT"), os.Getenv("AZURE_STORAGE_ACCOUNT_NAME"))
	key := cmp.Or(os.Getenv("AZURE_STORAGE_KEY"), os.Getenv("AZURE_STORAGE_ACCOUNT_KEY"))
	token := strings.TrimPrefix(os.Getenv("AZURE_STORAGE_SAS_TOKEN"), "?")
	var address string
	if text := os.Getenv("AZURE_STORAGE_CONNECTION_STRING"); text != "" {
		parsed, err := service.NewClientFromConnectionString(text, settings)
		if err != nil {
			return nil, errors.New("AZURE_STORAGE_CONNECTION_STRING is not a valid connection string")
		}
		address, token, _ = strings.Cut(parsed.URL(), "?")
		account, key = setting(text, "AccountName"), setting(text, "AccountKey")
	}
	if options.Account != "" && options.Account != account {
		account, address, key, token = options.Account, "", "", "" // they are another account's
	}
	switch {
	case options.Endpoint != "":
		address, token = options.Endpoint, ""
	case address == "" && account == "":
		return nil, errors.New("no Azure storage account is named; set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING")
	case address == "":
		address = "https://" + account + ".blob.core.windows.net/"
	}
	switch {
	case options.Signature != "":
		return service.NewClientWithNoCredential(address+"?"+options.Signature, settings)
	case options.Anonymous:
		return service.NewClientWithNoCredential(address, settings)
	case key != "":
		credential, err := service.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, errors.New("the Azure account key is not valid base64")
		}
		return service.NewClientWithSharedKeyCredential(address, credential, settings)
	case token != "":
		return service.NewClientWithNoCredential(address+"?"+token, settings)
	case options.Endpoint != "" || !strings.HasPrefix(address, "https:"):
		return nil, errors.New(noCredentials)
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, fmt.Errorf("%s (%s)", noCredentials, err.Error())
	}
	return service.NewClient(address, &identity{TokenCredential: credential}, settings)
}

// setting returns one value of a connection string, which the SDK parses but does not expose.
func setting(connection, name string) string {
	for pair := range strings.SplitSeq(connection, ";") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(pair), name+"="); ok {
			return value
		}
	}
	return ""
}
