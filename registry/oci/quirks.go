package oci

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"slices"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// lasting reports whether a status is a refusal that asking again would not change.
func lasting(status int) bool {
	return status == http.StatusNotImplemented ||
		status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

// refused reports whether err is such a refusal. Many registries give one in place of 404.
func refused(err error) bool {
	response, ok := errors.AsType[*errcode.ErrorResponse](err)
	return ok && lasting(response.StatusCode)
}

// saysMissing goes by the error's code too, since its status may be any.
func saysMissing(response *errcode.ErrorResponse) bool {
	return response.StatusCode == http.StatusNotFound || slices.ContainsFunc(response.Errors, func(e errcode.Error) bool {
		return e.Code == errcode.ErrorCodeNameUnknown || e.Code == errcode.ErrorCodeManifestUnknown || e.Code == "NOT_FOUND"
	})
}

// resolve asks with GET what a registry would not, or could not, say to HEAD.
func resolve(ctx context.Context, source content.Resolver, reference string) (ocispec.Descriptor, error) {
	descriptor, err := source.Resolve(ctx, reference)
	fetcher, isRemote := source.(registry.ReferenceFetcher)
	if err == nil || !isRemote || !refused(err) && !incompleteHead.MatchString(err.Error()) {
		return descriptor, err
	}
	descriptor, body, err := fetcher.FetchReference(ctx, reference)
	if err != nil {
		return descriptor, err
	}
	return descriptor, body.Close()
}

var (
	// incompleteHead goes by the library's words, since it has no values for these.
	incompleteHead = regexp.MustCompile("missing required header|invalid response `Content-Type`")
	// referrersPath matches the referrers API, and the tag that stands in for it.
	referrersPath = regexp.MustCompile(`/(referrers/\w+:|manifests/sha\d+-)[0-9a-f]{64,}$`)
)

// referrersClient turns any lasting refusal to list referrers into the 404 on which the library falls
// back to the tag, or finds no signature. They are asked for only beside a manifest that the
// registry has given or taken, so the refusal is not about access.
type referrersClient struct{ remote.Client }

func (c referrersClient) Do(request *http.Request) (*http.Response, error) {
	response, err := c.Client.Do(request)
	if request.Method == http.MethodPut || !referrersPath.MatchString(request.URL.Path) {
		return response, err
	}
	switch {
	case refused(err), errors.Is(err, auth.ErrBasicCredentialNotFound):
	case err != nil:
		return nil, err
	case lasting(response.StatusCode):
		response.Body.Close()
	default:
		// The library takes a type with a charset for another type.
		if mediaType, _, err := mime.ParseMediaType(response.Header.Get("Content-Type")); err == nil {
			response.Header.Set("Content-Type", mediaType)
		}
		return response, nil
	}
	return &http.Response{StatusCode: http.StatusNotFound, Header: http.Header{}, Body: http.NoBody, Request: request}, nil
}

// absent reports whether a look before a write found nothing, or was refused. The write will tell
// whether access is the reason.
func absent(err error) bool { return errors.Is(err, errdef.ErrNotFound) || refused(err) }

// immutable explains a registry's refusal to write a tag that exists. It does not wrap the refusal,
// whose status is often 403 though the account is good.
func immutable(err error, what, advice string) error {
	response, ok := errors.AsType[*errcode.ErrorResponse](err)
	if !ok || !lasting(response.StatusCode) || response.StatusCode == http.StatusUnauthorized {
		return err
	}
	answer := fmt.Sprint(response.StatusCode)
	if len(response.Errors) > 0 {
		answer += fmt.Sprintf(", %.300s", response.Errors.Error())
	}
	return fmt.Errorf("%s, and the registry will not change it (it answered %s); if its tags are immutable, %s", what, answer, advice)
}
