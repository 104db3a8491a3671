package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"oras.land/oras-go/v2"
	layout "oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/baton/baton/registry/signing"
)

func openSource(ctx context.Context, ref Reference, options Options) (oras.ReadOnlyGraphTarget, error) {
	if ref.Layout != "" {
		return layout.NewFromFS(ctx, os.DirFS(ref.Layout))
	}
	return openRepository(ref, options), nil
}

func openDestination(ctx context.Context, ref Reference, options Options) (oras.GraphTarget, error) {
	if ref.Layout == "" {
		return openRepository(ref, options), nil
	}
	if entries, _ := os.ReadDir(ref.Layout); len(entries) > 0 && !layoutExists(ref.Layout) {
		return nil, errors.New("the folder holds other files, and is not an OCI layout; name a new or empty one")
	}
	return layout.NewWithContext(ctx, ref.Layout)
}

func openRepository(ref Reference, options Options) *remote.Repository {
	transport := options.Transport
	if transport == nil {
		transport = http.DefaultTransport
	}
	client := &auth.Client{
		Client:     &http.Client{Transport: retry.NewTransport(watchdog{transport, options.stallTimeout()})},
		Cache:      auth.NewCache(),
		Credential: dockerCredential(options.DockerConfig),
	}
	client.SetUserAgent("baton")
	return &remote.Repository{
		Client: referrersClient{client}, Reference: ref.remote(), PlainHTTP: ref.plainHTTP(options.PlainHTTP),
		MaxMetadataBytes: maxManifestSize, ReferrerListMaxPages: signing.MaxSignatures,
		SkipReferrersGC: true, // it deletes a manifest, which most registries do not allow
	}
}

// dockerCredential reads Docker's configuration only when a registry asks for credentials.
func dockerCredential(path string) auth.CredentialFunc {
	return func(ctx context.Context, host string) (auth.Credential, error) {
		var store *credentials.DynamicStore
		var err error
		if path != "" {
			store, err = credentials.NewStore(path, credentials.StoreOptions{})
		} else {
			store, err = credentials.NewStoreFromDocker(credentials.StoreOptions{})
		}
		if err != nil {
			return auth.EmptyCredential, fmt.Errorf("reading Docker's stored credentials: %w", err)
		}
		return credentials.Credential(store)(ctx, host)
	}
}

// watchdog ends a request once no byte has moved, either way, for its time-out. A limit on the
// whole would instead fail a large module on a slow link.
type watchdog struct {
	next    http.RoundTripper
	timeout time.Duration
}

func (w watchdog) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(w.timeout, func() {
		cancel(fmt.Errorf("%w: the registry was silent for %v; try again", ErrCutShort, w.timeout))
	})
	moved := func(int) { timer.Reset(w.timeout) }
	finish := func() { timer.Stop(); cancel(nil) }
	request = request.WithContext(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = &watched{ReadCloser: request.Body, moved: moved}
	}
	response, err := w.next.RoundTrip(request)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		finish()
		return nil, err
	}
	response.Body = &watched{ReadCloser: response.Body, moved: moved, closed: finish}
	return response, nil
}

// watched reports on a stream as it is read.
type watched struct {
	io.ReadCloser
	moved  func(n int)
	closed func() // may be nil
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	if n > 0 {
		w.moved(n)
	}
	return n, err
}

func (w *watched) Close() error {
	if w.closed != nil {
		defer w.closed()
	}
	return w.ReadCloser.Close()
}

func withProgress(r io.ReadCloser, total int64, progress func(done, total int64)) io.ReadCloser {
	if progress == nil {
		return r
	}
	var done int64
	progress(0, total)
	return &watched{ReadCloser: r, moved: func(n int) {
		done += int64(n)
		progress(min(done, total), total)
	}}
}
