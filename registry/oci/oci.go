// Package oci publishes plugins to OCI registries and layout folders, and fetches them back.
//
// [Push] writes the CNCF layout for Wasm, with each signature as a referrer. [Pull] reads it, and
// checks every byte against its digest. Both take a [Reference], from [ParseReference], and are
// safe for concurrent use, except that a layout folder takes one Push at a time.
//
// Pull says who signed a module, not whether they are trusted: that is the caller's decision.
//
// This package is internal to Baton and makes no promise of compatibility.
package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"
	"unicode"

	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/baton/baton/sandbox"
)

// The media types that Push writes.
const (
	mediaTypeConfig    = "application/vnd.wasm.config.v0+json"
	MediaTypeLayer     = "application/wasm"
	MediaTypeSignature = "application/vnd.baton.signature.v1+json"
	// MediaTypeReview is a type of its own, which a release that knows no reviews passes over.
	MediaTypeReview = "application/vnd.baton.review.v1+json"
)

// Limits on what is fetched.
const (
	maxManifestSize = 1 << 20
	// defaultStallTimeout is how long a registry may send nothing.
	defaultStallTimeout = time.Minute
)

// An error from this package matches at most one of these, and its text names the next step.
var (
	// ErrChanged means that a manifest or layer does not match its digest.
	ErrChanged = errors.New("the content has changed")
	// ErrTooLarge means that a manifest or layer is over its limit. It was not downloaded.
	ErrTooLarge = errors.New("the content is too large")
	// ErrCutShort means that a download ended, or stalled, before its last byte.
	ErrCutShort = errors.New("the download was cut short")
	// ErrNotWasm means that the reference names something else, such as a container image.
	ErrNotWasm = errors.New("not a Wasm artifact")
	// ErrUnauthorized means that the registry wants credentials, or refused those that it got.
	ErrUnauthorized = errors.New("unauthorized")
	// ErrNotFound means that there is no such repository, tag, digest or layout folder.
	ErrNotFound = errors.New("not found")
	// ErrTagMoved means that a tag no longer names the manifest that the caller expected.
	ErrTagMoved = errors.New("the tag has moved")
)

// Options adjust a push or a pull. The zero value is safe.
type Options struct {
	// PlainHTTP talks to a registry that is not on loopback without TLS.
	PlainHTTP bool
	// DockerConfig is the path of Docker's config.json, for stored credentials and credential
	// helpers. Empty means the one in $DOCKER_CONFIG, or else in ~/.docker.
	DockerConfig string
	// MaxSize is the size of the largest module; zero means [sandbox.MaxModuleSize].
	MaxSize int64
	// StallTimeout is defaultStallTimeout when zero.
	StallTimeout time.Duration
	// ExpectManifest makes Pull fail with [ErrTagMoved], before any download, unless the reference
	// resolves to this manifest digest.
	ExpectManifest string
	// Progress is told how many of the module's bytes have moved, one call at a time, though not
	// always on the caller's goroutine. Its last call in a success has done equal to total.
	Progress func(done, total int64)
	// Transport replaces the default one, for instance to trust a private authority.
	Transport http.RoundTripper
}

func (o Options) checkSize(size int64) error {
	if limit := cmp.Or(o.MaxSize, sandbox.MaxModuleSize); size > limit {
		return fmt.Errorf("%w: the module's layer is %d bytes, and the limit is %d; build a smaller module", ErrTooLarge, size, limit)
	}
	return nil
}

func (o Options) stallTimeout() time.Duration { return cmp.Or(o.StallTimeout, defaultStallTimeout) }

// failure has a message that is safe to print, though a registry wrote part of it.
type failure struct {
	message string
	cause   error
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.cause }

// explain gives the library's errors our names, and puts the reference in front.
func explain(ctx context.Context, ref Reference, err error) error {
	if err == nil {
		return nil
	}
	response, _ := errors.AsType[*errcode.ErrorResponse](err)
	switch text := err.Error(); {
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		err = fmt.Errorf("%w: there are no stored credentials for %s; run docker login %[2]s", ErrUnauthorized, ref.Registry)
	case response != nil && saysMissing(response):
		err = fmt.Errorf("%w: check the name and the tag (%s)", ErrNotFound, text)
	case response != nil && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden):
		err = fmt.Errorf("%w: %s answered %d; run docker login %[2]s, with an account that has access, and check the name and the tag",
			ErrUnauthorized, ref.Registry, response.StatusCode)
	case refused(err):
		err = fmt.Errorf("%w; check the name and the tag", err)
	case response != nil:
	case errors.Is(err, errdef.ErrNotFound), ref.Layout != "" && errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("%w: check the name and the tag (%s)", ErrNotFound, text)
	// The library has no values for a mismatch that it sees in a response's headers.
	case errors.Is(err, content.ErrMismatchedDigest), errors.Is(err, content.ErrTrailingData),
		strings.Contains(text, "digest mismatch"), strings.Contains(text, "mismatch Content-Length"):
		err = fmt.Errorf("%w: it does not match its digest, so it was damaged or tampered with; have the vendor push it again (%s)", ErrChanged, text)
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("%w: try again (%s)", ErrCutShort, text)
	case errors.Is(err, errdef.ErrSizeExceedsLimit):
		err = fmt.Errorf("%w: %s; check the reference", ErrTooLarge, text)
	case errors.Is(err, http.ErrSchemeMismatch):
		err = fmt.Errorf("the registry does not speak TLS; if its network is trusted, write http://%s", ref.Registry)
	}
	message := fmt.Sprintf("%.1000s", ref.String()+": "+err.Error())
	return &failure{strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, message), err}
}
