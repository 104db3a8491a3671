package oci

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/baton/baton/registry/signing"
)

// layerTypes holds the CNCF type, and those that older tools wrote.
var layerTypes = []string{
	MediaTypeLayer, "application/vnd.module.wasm.content.layer.v1+wasm", "application/vnd.wasm.content.layer.v1+wasm",
}

// Artifact is a module that was pulled.
type Artifact struct {
	Wasm []byte
	// Digest is the module's, and ManifestDigest its manifest's. Keep the second to pull the same
	// bytes again, as [Reference.Digest], or to notice a moved tag, as [Options.ExpectManifest].
	Digest, ManifestDigest string
	// Claim is what the manifest says of the module's declaration, if anything.
	Claim string
	// Found has all its signatures and reviews. One that is rejected does not fail the pull, since it
	// proves nothing either way.
	Found signing.Found
	// Signatures is the vendors' part of that, sorted by key id, and Rejected is the same as there.
	Signatures []Signed
	Rejected   []error
}

// Signed is a signature that verified, with its signer.
type Signed struct {
	Signature signing.Signature
	Signer    signing.Signer
}

// Resolve returns the digest of the manifest that ref names now, without fetching the module.
func Resolve(ctx context.Context, ref Reference, options Options) (string, error) {
	source, err := openSource(ctx, ref, options)
	if err != nil {
		return "", explain(ctx, ref, err)
	}
	descriptor, err := resolve(ctx, source, ref.target())
	return descriptor.Digest.String(), explain(ctx, ref, err)
}

// Pull fetches a module and its signatures into memory. Sizes are checked before each download,
// and digests after.
func Pull(ctx context.Context, ref Reference, options Options) (*Artifact, error) {
	artifact, err := pull(ctx, ref, options)
	return artifact, explain(ctx, ref, err)
}

func pull(ctx context.Context, ref Reference, options Options) (*Artifact, error) {
	source, err := openSource(ctx, ref, options)
	if err != nil {
		return nil, err
	}
	root, err := resolve(ctx, source, ref.target())
	if err != nil {
		return nil, err
	}
	if want := options.ExpectManifest; want != "" && want != root.Digest.String() {
		return nil, fmt.Errorf("%w: it named %s, and now names %s; pull the first by its digest, or review the second as an upgrade",
			ErrTagMoved, want, root.Digest)
	}
	manifest, err := readManifest(ctx, source, root, layerTypes...)
	if err != nil {
		return nil, err
	}
	layer := manifest.Layers[0]
	if err := options.checkSize(layer.Size); err != nil {
		return nil, err
	}
	wasm, err := fetch(ctx, source, layer, options.Progress)
	if err != nil {
		return nil, err
	}
	if err := checkMagic(wasm); err != nil {
		return nil, err
	}
	// The layer's own digest may be of another algorithm.
	artifact := &Artifact{Wasm: wasm, Digest: content.NewDescriptorFromBytes("", wasm).Digest.String(), ManifestDigest: root.Digest.String()}
	artifact.Claim = manifest.Annotations[annotationClaim]
	if artifact.Found, err = fetchSignatures(ctx, source, root, artifact.Digest); err != nil {
		return nil, fmt.Errorf("fetching its signatures: %w", err)
	}
	artifact.Rejected = artifact.Found.Rejected
	for _, signature := range artifact.Found.Signatures {
		if signer, err := signature.VerifyDigest(artifact.Digest); err == nil && signature.Review == nil {
			artifact.Signatures = append(artifact.Signatures, Signed{signature, signer})
		}
	}
	slices.SortFunc(artifact.Signatures, func(a, b Signed) int { return strings.Compare(a.Signer.ID, b.Signer.ID) })
	return artifact, nil
}

// fetch is the only way in which this package reads content, so none goes unverified.
func fetch(ctx context.Context, source content.Fetcher, descriptor ocispec.Descriptor, progress func(done, total int64)) ([]byte, error) {
	if descriptor.Size < 0 || descriptor.Digest.Validate() != nil {
		return nil, fmt.Errorf("%w: the manifest has a malformed size or digest; push it again with baton push", ErrNotWasm)
	}
	body, err := source.Fetch(ctx, descriptor)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := content.ReadAll(withProgress(body, descriptor.Size, progress), descriptor)
	if err != nil && !errors.Is(err, content.ErrMismatchedDigest) && !errors.Is(err, content.ErrTrailingData) && !errors.Is(err, ErrCutShort) {
		return nil, fmt.Errorf("%w: try again (%s)", ErrCutShort, err.Error())
	}
	return data, err
}

func onlyLayer(ctx context.Context, source content.Fetcher, root ocispec.Descriptor, types ...string) (ocispec.Descriptor, error) {
	manifest, err := readManifest(ctx, source, root, types...)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	return manifest.Layers[0], nil
}

// readManifest reads one that must have one layer, of one of these types.
func readManifest(ctx context.Context, source content.Fetcher, root ocispec.Descriptor, types ...string) (manifest ocispec.Manifest, err error) {
	const advice = "name a plugin that was published with baton push"
	if root.MediaType != ocispec.MediaTypeImageManifest {
		return manifest, fmt.Errorf("%w: it has the type %.100q; %s", ErrNotWasm, root.MediaType, advice)
	}
	if root.Size > maxManifestSize {
		return manifest, fmt.Errorf("%w: the manifest is %d bytes, and the limit is %d; %s", ErrTooLarge, root.Size, maxManifestSize, advice)
	}
	data, err := fetch(ctx, source, root, nil)
	if err != nil {
		return manifest, err
	}
	switch {
	case json.Unmarshal(data, &manifest) != nil:
		return manifest, fmt.Errorf("%w: the manifest is malformed; %s", ErrNotWasm, advice)
	case len(manifest.Layers) != 1:
		return manifest, fmt.Errorf("%w: it has %d layers, not one; %s", ErrNotWasm, len(manifest.Layers), advice)
	case !slices.Contains(types, manifest.Layers[0].MediaType):
		return manifest, fmt.Errorf("%w: its layer has the type %.100q, not %s; %s", ErrNotWasm, manifest.Layers[0].MediaType, types[0], advice)
	}
	return manifest, nil
}
