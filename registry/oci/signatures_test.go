package oci_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"

	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/signing"
)

func TestSignaturesKeepTheirOrder(t *testing.T) {
	t.Parallel()
	eachPlace(t, func(t *testing.T, p place) {
		var want []string
		for _, seed := range []byte{3, 1, 4, 2} {
			// Each signer has only its own signature, and its own name for the file.
			own := module("a", key(seed))
			own.Identity.Name += string('a' + seed)
			must(oci.Push(t.Context(), ref(p.name), own, p.options))
			want = append(want, id(seed))
		}
		must(oci.Push(t.Context(), ref(p.name), module("a", key(2), key(3)), p.options))
		if got := must(oci.Pull(t.Context(), ref(p.name), p.options)).Found.Signatures.Signers(); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestAKeysLatestReviewCounts(t *testing.T) {
	t.Parallel()
	eachPlace(t, func(t *testing.T, p place) {
		must(oci.Push(t.Context(), ref(p.name), module("a", key(1)), p.options))
		pulled := must(oci.Pull(t.Context(), ref(p.name), p.options))
		must(oci.Push(t.Context(), ref(p.name), module("b"), p.options))
		for second, grant := range map[int64]string{1: "kv", 3: "model", 2: "context:id"} {
			review := must(signing.Countersign(key(2), pulled.Wasm, signing.Review{Grants: []string{grant}, At: time.Unix(second, 0)}))
			if err := oci.Attach(t.Context(), ref(p.name), pulled, review, p.options); err != nil {
				t.Fatal(err)
			}
		}
		got := must(oci.Pull(t.Context(), ref(p.name+"@"+pulled.ManifestDigest), p.options)).Found.Signatures
		if len(got) != 2 || !slices.Equal(got.Signers(), []string{id(1)}) || got.Reviews()[0].Review.Grants[0] != "model" {
			t.Errorf("got %+v", got)
		}
		target := p.target()
		subject := must(target.Resolve(t.Context(), pulled.ManifestDigest))
		if seen := must(registry.Referrers(t.Context(), target.(content.ReadOnlyGraphStorage), subject, oci.MediaTypeSignature)); len(seen) != 1 {
			t.Errorf("a reader that knows no reviews finds %d signatures", len(seen))
		}
	})
}

func TestAPushNeverMakesTooManySignatures(t *testing.T) {
	t.Parallel()
	name, options := startQuirky(t, quirks{referrers: 200})
	full := module("a")
	for i := range byte(signing.MaxSignatures) {
		full.Signatures = append(full.Signatures, signing.Sign(key(i), full.Wasm))
	}
	must(oci.Push(t.Context(), ref(name), full, options))
	must(oci.Push(t.Context(), ref(name), full, options))
	if _, err := oci.Push(t.Context(), ref(name), module("a", key(99)), options); !errors.Is(err, signing.ErrTooMany) {
		t.Errorf("got %v", err)
	}
	if got := must(oci.Pull(t.Context(), ref(name), options)); len(got.Found.Signatures) != signing.MaxSignatures {
		t.Errorf("%d signatures are left", len(got.Found.Signatures))
	}
}
