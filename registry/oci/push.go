package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/registry/signing"
)

// Module is what [Push] publishes.
type Module struct {
	Wasm []byte
	// Identity labels the manifest, for a registry's own pages.
	Identity abi.Identity
	// Claim is its declaration, for a catalogue. It may be empty.
	Claim string
	// Signatures must each be of Wasm. They join any that the same manifest already has.
	Signatures []signing.Signature
}

// Pushed says what a tag names now.
type Pushed struct {
	// Digest is the module's, and ManifestDigest its manifest's.
	Digest, ManifestDigest string
	// Replaced is the manifest digest that the tag named before, if it named another.
	Replaced string
	// Unlisted is set if the manifest lacks the claim, because the tag had this module already.
	Unlisted bool
}

// Push publishes a module under ref's tag, making a layout folder if need be. The tag is written
// last, so nobody sees the module without its signatures, and a push that fails leaves the tag as
// it was. The same module always gives the same manifest, and nothing is written twice, so a push
// can be repeated even where tags are immutable.
func Push(ctx context.Context, ref Reference, module Module, options Options) (Pushed, error) {
	pushed, err := push(ctx, ref, module, options)
	return pushed, explain(ctx, ref, err)
}

func push(ctx context.Context, ref Reference, module Module, options Options) (Pushed, error) {
	if ref.Tag == "" || ref.Digest != "" {
		return Pushed{}, errors.New("a push takes a tag, not a digest; write NAME:TAG")
	}
	if err := errors.Join(checkMagic(module.Wasm), options.checkSize(int64(len(module.Wasm)))); err != nil {
		return Pushed{}, err
	}
	for _, signature := range module.Signatures {
		if _, err := signature.Verify(module.Wasm); err != nil {
			return Pushed{}, err
		}
	}
	target, err := openDestination(ctx, ref, options)
	if err != nil {
		return Pushed{}, err
	}
	previous, err := resolve(ctx, target, ref.Tag)
	if err != nil && !absent(err) {
		return Pushed{}, err
	}
	w := writer{target: target}
	manifest, digest := previous, content.NewDescriptorFromBytes("", module.Wasm).Digest
	// Signatures refer to a manifest, so one that has this module stays, whichever tool wrote it.
	claim := module.Claim
	if kept, err := readManifest(ctx, target, previous, layerTypes...); err == nil && kept.Layers[0].Digest == digest {
		claim = kept.Annotations[annotationClaim]
		w.put(ctx, kept.Layers[0].MediaType, module.Wasm, options.Progress)
	} else {
		manifest = w.putModule(ctx, module, options.Progress)
	}
	if w.putSignatures(ctx, manifest, module.Signatures); w.err != nil {
		return Pushed{}, w.err
	}
	pushed := Pushed{Digest: digest.String(), ManifestDigest: manifest.Digest.String(), Unlisted: module.Claim != "" && claim == ""}
	if previous.Digest == manifest.Digest {
		return pushed, nil
	}
	if err := target.Tag(ctx, manifest, ref.Tag); err != nil {
		// Another push may have come between, or the library's retry of this one.
		switch now, unknown := resolve(ctx, target, ref.Tag); {
		case unknown != nil:
			return Pushed{}, err
		case now.Digest != manifest.Digest:
			return Pushed{}, immutable(err, "the tag already names other content", "push under a new tag")
		}
	}
	pushed.Replaced = previous.Digest.String()
	return pushed, nil
}

func (w *writer) putModule(ctx context.Context, module Module, progress func(done, total int64)) (manifest ocispec.Descriptor) {
	layer := w.put(ctx, MediaTypeLayer, module.Wasm, progress)
	if name := module.Identity.Name; name != "" {
		layer.Annotations = map[string]string{ocispec.AnnotationTitle: name + ".wasm"}
	}
	config := w.putJSON(ctx, mediaTypeConfig, map[string]any{
		"created": time.Unix(0, 0).UTC(), "architecture": "wasm", "os": "wasip1", "layerDigests": []string{layer.Digest.String()},
	})
	return w.putJSON(ctx, ocispec.MediaTypeImageManifest, imageManifest(ocispec.Manifest{
		Config: config, Layers: []ocispec.Descriptor{layer}, Annotations: labels(module.Identity, module.Claim),
	}))
}

func labels(id abi.Identity, claim string) map[string]string {
	all := map[string]string{
		ocispec.AnnotationVersion: id.Version, ocispec.AnnotationDescription: id.Description, ocispec.AnnotationVendor: id.Vendor,
		annotationClaim: claim,
	}
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

func checkMagic(wasm []byte) error {
	if !bytes.HasPrefix(wasm, []byte("\x00asm")) {
		return fmt.Errorf("%w: the content is not a Wasm module; name a plugin made by baton build", ErrNotWasm)
	}
	return nil
}

// writer stores content until its first error.
type writer struct {
	target oras.GraphTarget
	err    error
}

func (w *writer) put(ctx context.Context, mediaType string, data []byte, progress func(done, total int64)) ocispec.Descriptor {
	descriptor := content.NewDescriptorFromBytes(mediaType, data)
	if w.err != nil {
		return descriptor
	}
	var present bool
	var err error
	if mediaType == ocispec.MediaTypeImageManifest {
		_, err = resolve(ctx, w.target, descriptor.Digest.String())
		present = err == nil
	} else {
		present, err = w.target.Exists(ctx, descriptor)
	}
	if err != nil && !absent(err) {
		w.err = err
		return descriptor
	}
	var body io.Reader = bytes.NewReader(data)
	if progress != nil && present {
		progress(descriptor.Size, descriptor.Size)
	} else if progress != nil {
		body = withProgress(io.NopCloser(body), descriptor.Size, progress)
	}
	if !present {
		w.err = w.send(ctx, descriptor, body)
	}
	return descriptor
}

func (w *writer) send(ctx context.Context, descriptor ocispec.Descriptor, body io.Reader) error {
	if err := w.target.Push(ctx, descriptor, body); !errors.Is(err, errdef.ErrAlreadyExists) {
		return err
	}
	return nil
}

func (w *writer) putJSON(ctx context.Context, mediaType string, v any) ocispec.Descriptor {
	data, err := json.Marshal(v)
	w.err = errors.Join(w.err, err)
	return w.put(ctx, mediaType, data, nil)
}

func imageManifest(manifest ocispec.Manifest) ocispec.Manifest {
	manifest.Versioned, manifest.MediaType = specs.Versioned{SchemaVersion: 2}, ocispec.MediaTypeImageManifest
	return manifest
}
