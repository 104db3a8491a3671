package signing_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/baton/baton/registry/signing"
)

func reviewOf(key ed25519.PrivateKey, second int64, grants ...string) signing.Signature {
	return must(signing.Countersign(key, module, signing.Review{Grants: grants, At: time.Unix(second, 5)}))
}

func written(t *testing.T, signatures ...signing.Signature) (modulePath string, text []byte) {
	t.Helper()
	modulePath = filepath.Join(t.TempDir(), "a.wasm")
	if err := signing.WriteAll(modulePath, signatures...); err != nil {
		t.Fatal(err)
	}
	return modulePath, must(os.ReadFile(signing.Path(modulePath)))
}

func TestAKeyHasOneSignatureAndOneReview(t *testing.T) {
	first, second, early, late := signing.Sign(key(2), module), signing.Sign(key(1), module), reviewOf(key(1), 1, "kv"), reviewOf(key(1), 2)
	want := signing.Set{first, late, second}
	for _, order := range [][]signing.Signature{{first, early, second, first, late}, {first, late, second, early}} {
		if got := (signing.Set{}).With(order...); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	}
	if got := want.Signers(); !slices.Equal(got, []string{first.KeyID(), second.KeyID()}) {
		t.Errorf("the signers are %v", got)
	}
}

func TestAReaderOfOneSignatureFindsTheVendors(t *testing.T) {
	vendor := signing.Sign(key(1), module)
	if _, text := written(t, vendor); !bytes.Equal(text, vendor.Encode()) {
		t.Errorf("one signature is written as %s", text)
	}
	_, text := written(t, reviewOf(key(3), 1, "kv"), vendor, signing.Sign(key(2), module))
	if got := must(signing.Parse(text)); !reflect.DeepEqual(got, vendor) {
		t.Errorf("it finds %+v", got)
	}
}

func TestSignatureFilesAsPeopleSaveThem(t *testing.T) {
	want := signing.Set{signing.Sign(key(1), module), reviewOf(key(2), 1, "context:né")}
	path, text := written(t, want...)
	windows := bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	wide := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows))
	for i, saved := range [][]byte{text, append([]byte("\uFEFF"), windows...), wide} {
		if err := os.WriteFile(signing.Path(path), saved, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := must(signing.Beside(path, module)); !reflect.DeepEqual(got, signing.Found{Signatures: want}) {
			t.Errorf("%d: got %+v", i, got)
		}
	}
}

func TestABadSignatureCountsOnlyWithoutAGoodOne(t *testing.T) {
	stale, later := signing.Sign(key(1), []byte("other")), signing.Sign(key(2), module)
	later.Version = 2
	path, _ := written(t, stale, later, signing.Sign(key(3), module))
	if got := must(signing.Beside(path, module)); got.Damage() != nil || len(got.Signatures) != 1 || len(got.Rejected) != 2 {
		t.Errorf("got %+v", got)
	}
	path, _ = written(t, stale, reviewOf(key(3), 1))
	if err := must(signing.Beside(path, module)).Damage(); !errors.Is(err, signing.ErrChanged) {
		t.Errorf("beside a review: %v", err)
	}
}

func TestSignaturesAreBounded(t *testing.T) {
	var all []signing.Signature
	for i := range byte(signing.MaxSignatures + 1) {
		all = append(all, reviewOf(key(i), 1, strings.Repeat("x", signing.MaxFileSize-500)))
	}
	path, text := written(t, all[1:]...)
	if err := signing.WriteAll(path, all...); !errors.Is(err, signing.ErrTooMany) || len(must(signing.Beside(path, module)).Signatures) != signing.MaxSignatures {
		t.Errorf("one too many: %v", err)
	}
	if err := os.WriteFile(signing.Path(path), bytes.Replace(text, []byte(`"others": [`), []byte(`"others": [{},`), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := signing.ReadAll(path); !errors.Is(err, signing.ErrTooMany) {
		t.Errorf("reading one too many: %v", err)
	}
	if _, err := signing.Countersign(key(1), module, signing.Review{Grants: []string{strings.Repeat("x", signing.MaxFileSize)}}); !errors.Is(err, signing.ErrInvalid) {
		t.Errorf("a review that no registry would give back: %v", err)
	}
}

func TestAReviewCannotBeAltered(t *testing.T) {
	for name, forge := range map[string]func(*signing.Signature){
		"into a vendor's signature": func(s *signing.Signature) { s.Review = nil },
		"from a vendor's signature": func(s *signing.Signature) { s.Value = signing.Sign(key(1), module).Value },
		"another grant":             func(s *signing.Signature) { s.Review.Grants = append(s.Review.Grants, "tools:a/b") },
		"two grants as one":         func(s *signing.Signature) { s.Review.Grants = []string{"kv\nmodel"} },
		"a later time":              func(s *signing.Signature) { s.Review.At = s.Review.At.Add(1) },
	} {
		s := reviewOf(key(1), 1, "model", "kv")
		must(s.Verify(module))
		forge(&s)
		if _, err := s.Verify(module); !errors.Is(err, signing.ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
