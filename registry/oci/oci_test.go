package oci_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	layout "oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/oci/ocitest"
	"github.com/baton/baton/registry/signing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func key(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, 32))
}

func id(seed byte) string { return signing.KeyID(key(seed).Public().(ed25519.PublicKey)) }

// module has Wasm's header, which is all that this package looks at.
func module(filler string, keys ...ed25519.PrivateKey) oci.Module {
	m := oci.Module{Wasm: []byte("\x00asm\x01\x00\x00\x00" + strings.Repeat(filler, 100_000/len(filler))), Identity: abi.Identity{Name: "billing", Version: "1.2.0"}}
	for _, k := range keys {
		m.Signatures = append(m.Signatures, signing.Sign(k, m.Wasm))
	}
	return m
}

func ref(s string) oci.Reference { return must(oci.ParseReference(s)) }

var named = []error{oci.ErrChanged, oci.ErrTooLarge, oci.ErrCutShort, oci.ErrNotWasm, oci.ErrUnauthorized, oci.ErrNotFound, oci.ErrTagMoved}

func wantRefusal(t *testing.T, r oci.Reference, options oci.Options, want error) {
	t.Helper()
	artifact, err := oci.Pull(t.Context(), r, options)
	t.Log(err)
	if artifact != nil || slices.ContainsFunc(named, func(e error) bool { return errors.Is(err, e) != (e == want) }) {
		t.Errorf("got %v, want only %q", err, want)
	}
}

// place is somewhere to push to, with ways around this package to what is kept there.
type place struct {
	name     string
	options  oci.Options
	target   func() oras.Target
	blobPath func(digest string) string
}

func eachPlace(t *testing.T, test func(*testing.T, place)) {
	t.Run("layout", func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "new")
		test(t, place{name: "oci-layout:" + dir, target: func() oras.Target { return must(layout.New(dir)) },
			blobPath: func(digest string) string { return filepath.Join(dir, "blobs", "sha256", digest[len("sha256:"):]) }})
	})
	t.Run("registry", func(t *testing.T) {
		server := ocitest.Start(t)
		repository := must(remote.NewRepository(server.Host + "/acme/billing"))
		repository.PlainHTTP, repository.SkipReferrersGC = true, true
		test(t, place{name: server.Host + "/acme/billing", target: func() oras.Target { return repository }, blobPath: server.BlobPath})
	})
}

func roundTrip(t *testing.T, p place) {
	ctx, v1, options := t.Context(), ref(p.name+":1"), p.options
	var progress []int64
	options.Progress = func(done, total int64) { progress = append(progress, total-done) }
	finished := func() {
		t.Helper()
		if len(progress) < 2 || progress[0] == 0 || progress[len(progress)-1] != 0 {
			t.Errorf("bytes left at each report: %v", progress)
		}
		progress = nil
	}
	first := must(oci.Push(ctx, v1, module("a", key(1)), options))
	finished()
	// A second signer, and the first again, add to the same manifest.
	if again := must(oci.Push(ctx, v1, module("a", key(2), key(1)), p.options)); again != first || first.Replaced != "" {
		t.Errorf("pushed %+v, then %+v", first, again)
	}
	got := must(oci.Pull(ctx, v1, options))
	finished()
	if !bytes.Equal(got.Wasm, module("a").Wasm) || got.Digest != first.Digest || got.ManifestDigest != first.ManifestDigest ||
		len(got.Signatures) != 2 || got.Rejected != nil ||
		!slices.ContainsFunc(got.Signatures, func(s oci.Signed) bool { return s.Signer.ID == id(2) }) {
		t.Errorf("pulled %s with %v, %v", got.Digest, got.Signatures, got.Rejected)
	}

	moved := must(oci.Push(ctx, v1, module("b"), p.options))
	if moved.Replaced != first.ManifestDigest || must(oci.Resolve(ctx, v1, p.options)) != moved.ManifestDigest {
		t.Errorf("moved the tag: %+v", moved)
	}
	if got := must(oci.Pull(ctx, v1, p.options)); got.Signatures != nil {
		t.Errorf("the new module has the old one's signatures: %v", got.Signatures)
	}
	options.ExpectManifest = first.ManifestDigest
	wantRefusal(t, v1, options, oci.ErrTagMoved)
	if progress != nil {
		t.Error("a moved tag was downloaded")
	}
	if got := must(oci.Pull(ctx, ref(p.name+":1@"+first.ManifestDigest), options)); got.Digest != first.Digest || len(got.Signatures) != 2 {
		t.Errorf("pulled %s by digest, with %v", got.Digest, got.Signatures)
	}
	wantRefusal(t, ref(p.name+":2"), p.options, oci.ErrNotFound)
}

func TestRoundTrip(t *testing.T) { eachPlace(t, roundTrip) }

func TestAuthentication(t *testing.T) {
	server := ocitest.StartWithAuth(t)
	t.Setenv("DOCKER_CONFIG", server.DockerConfig)
	name := server.Host + "/acme/billing"
	roundTrip(t, place{name: name})

	wrong := filepath.Join(t.TempDir(), "config.json")
	if err := os.WriteFile(wrong, fmt.Appendf(nil, `{"auths":{%q:{"username":"vendor","password":"wrong"}}}`, server.Host), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, config := range []string{wrong, filepath.Join(t.TempDir(), "absent.json")} {
		wantRefusal(t, ref(name+":1"), oci.Options{DockerConfig: config}, oci.ErrUnauthorized)
		if _, err := oci.Push(t.Context(), ref(name+":1"), module("c"), oci.Options{DockerConfig: config}); !errors.Is(err, oci.ErrUnauthorized) {
			t.Errorf("push: %v", err)
		}
	}
}

func TestTheLayoutIsTheCNCFs(t *testing.T) {
	t.Parallel()
	eachPlace(t, func(t *testing.T, p place) {
		pushed := must(oci.Push(t.Context(), ref(p.name+":1"), module("a"), p.options))
		var manifest ocispec.Manifest
		var config struct {
			Architecture, OS string
			LayerDigests     []string
		}
		err := json.Unmarshal(must(os.ReadFile(p.blobPath(pushed.ManifestDigest))), &manifest)
		err = errors.Join(err, json.Unmarshal(must(content.FetchAll(t.Context(), p.target(), manifest.Config)), &config))
		got := fmt.Sprint(manifest.MediaType, " ", manifest.Config.MediaType, " ", len(manifest.Layers), " ", manifest.Layers[0].MediaType, " ", config)
		if want := "application/vnd.oci.image.manifest.v1+json application/vnd.wasm.config.v0+json 1 application/wasm {wasm wasip1 [" + pushed.Digest + "]}"; err != nil || got != want {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

func TestDamageIsRefusedByName(t *testing.T) {
	t.Parallel()
	eachPlace(t, func(t *testing.T, p place) {
		v1 := ref(p.name + ":1")
		pushed := must(oci.Push(t.Context(), v1, module("a", key(1)), p.options))
		wantRefusal(t, v1, oci.Options{MaxSize: 1000, Progress: func(int64, int64) { t.Error("an oversized layer was downloaded") }}, oci.ErrTooLarge)
		signature := content.NewDescriptorFromBytes("", module("a", key(1)).Signatures[0].Encode())
		for _, digest := range []string{pushed.Digest, pushed.ManifestDigest, signature.Digest.String()} {
			path := p.blobPath(digest)
			original := must(os.ReadFile(path))
			replace := func(data []byte) {
				if err := errors.Join(os.Remove(path), os.WriteFile(path, data, 0o600)); err != nil {
					t.Fatal(err)
				}
			}
			changed := bytes.Clone(original)
			changed[bytes.LastIndexByte(changed, 'a')] = 'b'
			replace(changed)
			wantRefusal(t, v1, p.options, oci.ErrChanged)
			replace(original)
		}
	})
}

// pack stores a manifest as another tool would.
func pack(t *testing.T, target oras.Target, artifactType string, subject *ocispec.Descriptor, layerType string, layers ...[]byte) ocispec.Descriptor {
	t.Helper()
	options := oras.PackManifestOptions{Subject: subject}
	for _, data := range layers {
		options.Layers = append(options.Layers, must(oras.PushBytes(t.Context(), target, layerType, data)))
	}
	return must(oras.PackManifest(t.Context(), target, oras.PackManifestVersion1_1, artifactType, options))
}

func TestOtherToolsArtifacts(t *testing.T) {
	t.Parallel()
	eachPlace(t, func(t *testing.T, p place) {
		for _, c := range []struct {
			layerType string
			layers    [][]byte
			want      error
		}{
			{"application/vnd.module.wasm.content.layer.v1+wasm", [][]byte{module("a").Wasm}, nil},
			{"application/vnd.wasm.content.layer.v1+wasm", [][]byte{module("b").Wasm}, nil},
			{ocispec.MediaTypeImageLayerGzip, [][]byte{module("c").Wasm}, oci.ErrNotWasm},
			{oci.MediaTypeLayer, [][]byte{module("d").Wasm, module("e").Wasm}, oci.ErrNotWasm},
			{oci.MediaTypeLayer, [][]byte{[]byte("#!/bin/sh")}, oci.ErrNotWasm},
		} {
			target := p.target()
			if err := target.Tag(t.Context(), pack(t, target, "application/vnd.example", nil, c.layerType, c.layers...), "latest"); err != nil {
				t.Fatal(err)
			}
			if c.want != nil {
				wantRefusal(t, ref(p.name), p.options, c.want)
			} else if got := must(oci.Pull(t.Context(), ref(p.name), p.options)); !bytes.Equal(got.Wasm, c.layers[0]) {
				t.Errorf("%s: other bytes", c.layerType)
			}
		}
	})
}

func TestBadSignaturesDoNotCount(t *testing.T) {
	t.Parallel()
	eachPlace(t, func(t *testing.T, p place) {
		must(oci.Push(t.Context(), ref(p.name), module("a", key(1)), p.options))
		target := p.target()
		subject := must(target.Resolve(t.Context(), "latest"))
		for _, data := range [][]byte{module("b", key(2)).Signatures[0].Encode(), []byte("junk"), make([]byte, signing.MaxFileSize+1)} {
			pack(t, target, oci.MediaTypeSignature, &subject, oci.MediaTypeSignature, data)
		}
		pack(t, target, "application/spdx+json", &subject, "application/spdx+json", []byte(`{"spdx":1}`))
		got := must(oci.Pull(t.Context(), ref(p.name), p.options))
		if len(got.Signatures) != 1 || len(got.Rejected) != 3 || !errors.Is(errors.Join(got.Rejected...), signing.ErrChanged) {
			t.Errorf("%d signatures, rejected %v", len(got.Signatures), got.Rejected)
		}
	})
}

func TestPushRefuses(t *testing.T) {
	dir := t.TempDir()
	stale := module("a")
	stale.Signatures = module("b", key(1)).Signatures
	for want, m := range map[error]oci.Module{signing.ErrChanged: stale, oci.ErrNotWasm: {Wasm: []byte("text")}, oci.ErrTooLarge: {Wasm: append(module("a").Wasm, module("a").Wasm...)}} {
		if _, err := oci.Push(t.Context(), ref("oci-layout:"+dir), m, oci.Options{MaxSize: 150_000}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "index.json"), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := oci.Push(t.Context(), ref("oci-layout:"+dir), module("a"), oci.Options{}); err == nil || len(must(os.ReadDir(dir))) != 1 {
		t.Errorf("a folder with other files: %v", err)
	}
	wantRefusal(t, ref("oci-layout:"+filepath.Join(dir, "absent")), oci.Options{}, oci.ErrNotFound)
}
