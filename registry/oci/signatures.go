package oci

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/baton/baton/registry/signing"
)

// annotationPlace is on the layer of each signature but a module's first, and counts those before it.
// A registry lists referrers in any order.
const annotationPlace = "baton.signature.place"

// Attach adds a signature to a module that was pulled from ref, wherever its tag has gone since.
func Attach(ctx context.Context, ref Reference, pulled *Artifact, signature signing.Signature, options Options) error {
	if _, err := signature.VerifyDigest(pulled.Digest); err != nil {
		return err
	}
	target, err := openDestination(ctx, ref, options)
	if err != nil {
		return explain(ctx, ref, err)
	}
	w := writer{target: target}
	var manifest ocispec.Descriptor
	if manifest, w.err = resolve(ctx, target, pulled.ManifestDigest); w.err == nil {
		w.putSignatures(ctx, manifest, []signing.Signature{signature})
	}
	return explain(ctx, ref, w.err)
}

// subjectOf leaves out the annotations, as a signature does when it names its subject.
func subjectOf(manifest ocispec.Descriptor) ocispec.Descriptor {
	return ocispec.Descriptor{MediaType: manifest.MediaType, Digest: manifest.Digest, Size: manifest.Size}
}

func signaturesAmong(referrers []ocispec.Descriptor) []ocispec.Descriptor {
	return slices.DeleteFunc(slices.Clone(referrers), func(d ocispec.Descriptor) bool {
		return d.ArtifactType != MediaTypeSignature && d.ArtifactType != MediaTypeReview
	})
}

// placed is a signature that has not been verified, and its place among the module's.
type placed struct {
	signing.Signature
	place uint64
}

func fetchSignatures(ctx context.Context, source oras.ReadOnlyGraphTarget, manifest ocispec.Descriptor, digest string) (signing.Found, error) {
	referrers, err := registry.Referrers(ctx, source, subjectOf(manifest), "")
	if err != nil {
		return signing.Found{}, err
	}
	if referrers = signaturesAmong(referrers); len(referrers) > signing.MaxSignatures {
		return signing.Found{}, fmt.Errorf("%w: there are %d, and the limit is %d; delete some from the registry", ErrTooLarge, len(referrers), signing.MaxSignatures)
	}
	var all []placed
	var rejected []error
	for _, referrer := range referrers {
		signature, err := fetchSignature(ctx, source, referrer)
		switch {
		case err == nil:
			all = append(all, signature)
		case errors.Is(err, signing.ErrInvalid):
			rejected = append(rejected, err)
		case errors.Is(err, ErrNotWasm), errors.Is(err, ErrTooLarge), errors.Is(err, errdef.ErrNotFound):
			rejected = append(rejected, fmt.Errorf("%w: the referrer %.80q is gone, or is not a signature", signing.ErrInvalid, referrer.Digest))
		default:
			return signing.Found{}, err // a passing fault must not make a signed module look unsigned
		}
	}
	slices.SortFunc(all, func(a, b placed) int {
		return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.KeyID(), b.KeyID()), bytes.Compare(a.Value, b.Value))
	})
	ordered := make([]signing.Signature, len(all))
	for i := range all {
		ordered[i] = all[i].Signature
	}
	found := signing.Sift(digest, ordered)
	found.Rejected = append(found.Rejected, rejected...)
	return found, nil
}

func fetchSignature(ctx context.Context, source content.Fetcher, referrer ocispec.Descriptor) (placed, error) {
	layer, err := onlyLayer(ctx, source, referrer, referrer.ArtifactType)
	if err != nil || layer.Size > signing.MaxFileSize {
		return placed{}, cmp.Or(err, ErrTooLarge)
	}
	data, err := fetch(ctx, source, layer, nil)
	if err != nil {
		return placed{}, err
	}
	place, _ := strconv.ParseUint(layer.Annotations[annotationPlace], 10, 64)
	signature, err := signing.Parse(data)
	return placed{signature, place}, err
}

func mediaTypeOf(signature signing.Signature) string {
	if signature.Review != nil {
		return MediaTypeReview
	}
	return MediaTypeSignature
}

func signatureManifest(subject ocispec.Descriptor, signature signing.Signature, place int) (ocispec.Descriptor, []byte) {
	layer := content.NewDescriptorFromBytes(mediaTypeOf(signature), signature.Encode())
	if place > 0 {
		layer.Annotations = map[string]string{annotationPlace: strconv.Itoa(place)}
	}
	data, _ := json.Marshal(imageManifest(ocispec.Manifest{ // its fields cannot fail
		ArtifactType: layer.MediaType, Subject: &subject, Layers: []ocispec.Descriptor{layer},
		Config: content.NewDescriptorFromBytes(ocispec.MediaTypeEmptyJSON, ocispec.DescriptorEmptyJSON.Data),
	}))
	return content.NewDescriptorFromBytes(ocispec.MediaTypeImageManifest, data), data
}

// isListed goes by the list of referrers, and not by whether the signature's manifest is there, since
// sending that is also what lists it.
func isListed(listed []ocispec.Descriptor, subject ocispec.Descriptor, signature signing.Signature) bool {
	for place := range signing.MaxSignatures {
		manifest, _ := signatureManifest(subject, signature, place)
		if slices.ContainsFunc(listed, func(d ocispec.Descriptor) bool { return d.Digest == manifest.Digest }) {
			return true
		}
	}
	return false
}

// putSignatures adds those that the manifest lacks, after those that it has.
func (w *writer) putSignatures(ctx context.Context, manifest ocispec.Descriptor, signatures signing.Set) {
	if w.err != nil || len(signatures) == 0 {
		return
	}
	subject := subjectOf(manifest)
	var listed []ocispec.Descriptor
	if listed, w.err = registry.Referrers(ctx, w.target, subject, ""); w.err != nil {
		return
	}
	missing := slices.DeleteFunc(signing.Set{}.With(signatures...), func(s signing.Signature) bool { return isListed(listed, subject, s) })
	before := len(signaturesAmong(listed))
	if len(missing) > 0 && before+len(missing) > signing.MaxSignatures {
		w.err = fmt.Errorf("%w, and this one has %d there; delete some from the registry", signing.ErrTooMany, before)
	}
	for i, signature := range missing {
		w.put(ctx, ocispec.MediaTypeEmptyJSON, ocispec.DescriptorEmptyJSON.Data, nil)
		if w.put(ctx, mediaTypeOf(signature), signature.Encode(), nil); w.err != nil {
			return
		}
		descriptor, data := signatureManifest(subject, signature, before+i)
		w.err = w.send(ctx, descriptor, bytes.NewReader(data))
		if failed, ok := errors.AsType[*errcode.ErrorResponse](w.err); ok && len(listed)+i > 0 && referrersPath.MatchString(failed.URL.Path) {
			w.err = immutable(w.err, "a tag already lists the module's signatures", "exempt those that start with sha256-, or publish a new version")
		}
	}
}
