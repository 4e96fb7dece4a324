package azure

import (
	"context"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/remote"
)

type backend struct {
	client       *container.Client
	name, prefix string
}

// Folder returns the backend of the blobs under a folder of a container.
func (s *Service) Folder(name, folder string) remote.Backend {
	return &backend{client: s.client.NewContainerClient(name), name: name, prefix: store.Prefix(folder)}
}

func (b *backend) Locate(key string) string { return "az://" + b.name + "/" + b.prefix + key }

func (b *backend) Fetch(ctx context.Context, query remote.Query) (*http.Response, error) {
	client := b.client.NewBlobClient(b.prefix + query.Key)
	var response *http.Response
	ctx = policy.WithCaptureResponse(ctx, &response)
	// Azure has no suffix range, so one costs a request for the size.
	if query.Head || query.Offset < 0 {
		if _, err := client.GetProperties(ctx, nil); err != nil {
			return nil, explain(err)
		}
		if query.Head {
			return response, nil
		}
		query.Offset = max(response.ContentLength+query.Offset, 0)
	}
	options := blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: query.Offset, Count: query.Length}}
	if etag := azcore.ETag(query.ETag); etag != "" {
		options.AccessConditions = &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: &etag}}
	}
	if _, err := client.DownloadStream(ctx, &options); err != nil {
		return nil, explain(err)
	}
	return response, nil
}

func (b *backend) Page(ctx context.Context, folder, token string) (remote.Page, error) {
	prefix := b.prefix + store.Prefix(folder)
	options := container.ListBlobsHierarchyOptions{Prefix: &prefix}
	if token != "" {
		options.Marker = &token
	}
	var page remote.Page
	var response *http.Response
	listing, err := b.client.NewListBlobsHierarchyPager("/", &options).NextPage(policy.WithCaptureResponse(ctx, &response))
	if err != nil {
		return page, explain(err)
	}
	if listing.NextMarker != nil {
		page.Next = *listing.NextMarker
	}
	if listing.Segment == nil {
		return page, remote.CheckListing(page, response)
	}
	for _, item := range listing.Segment.BlobItems {
		if item.Name != nil {
			page.Add(prefix, *item.Name)
		}
	}
	for _, common := range listing.Segment.BlobPrefixes {
		if common.Name != nil {
			page.Add(prefix, *common.Name)
		}
	}
	return page, nil
}
