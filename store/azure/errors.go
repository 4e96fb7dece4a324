package azure

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/zarrfs/zarrfs/store/remote"
)

const noCredentials = "no Azure credentials were found; pass --no-sign-request for a public container, " +
	"or set AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, or run `az login`"

// identity tells credentials that were never there from a failure to renew them, which is retried.
type identity struct {
	azcore.TokenCredential
	worked atomic.Bool
}

func (i *identity) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := i.TokenCredential.GetToken(ctx, options)
	if err == nil {
		i.worked.Store(true)
	} else if !i.worked.Load() {
		err = remote.Final("%s", noCredentials)
	}
	return token, err
}

func explain(err error) error {
	failed, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return err
	}
	switch failed.ErrorCode {
	case "ContainerNotFound":
		return remote.Final("the container (bucket) does not exist; check its name and the account")
	case "AuthenticationFailed", "InvalidAuthenticationInfo":
		return remote.Final("access denied: the Azure credentials were rejected (%s); check the key or signature, "+
			"or pass --no-sign-request for a public container", failed.ErrorCode)
	case "ResourceNotFound", "PublicAccessNotPermitted":
		// A private container hides from anonymous readers behind these.
		return &remote.StatusError{
			Status: http.StatusUnauthorized, Code: failed.ErrorCode,
			Advice: "the container is private or missing; give credentials in place of --no-sign-request",
		}
	}
	refused := remote.Refusal(failed.RawResponse, "", failed.ErrorCode, "check the account's credentials and roles, and --no-sign-request")
	refused.Vague = failed.ErrorCode != "BlobNotFound"
	return refused
}
