package signing_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/registry/signing"
)

var module = []byte("\x00asm\x01\x00\x00\x00")

func key(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, 32))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	public := must(signing.GenerateKeyFiles("acme.key", "acme.pub"))
	if mode := must(os.Stat("acme.key")).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the private key has mode %v", mode)
	}
	for _, paths := range [][2]string{{"acme.key", "new.pub"}, {"new.key", "acme.pub"}} {
		if _, err := signing.GenerateKeyFiles(paths[0], paths[1]); !errors.Is(err, os.ErrExist) {
			t.Errorf("%v: %v", paths, err)
		}
	}
	if _, err := signing.ReadFile("a.wasm"); !errors.Is(err, signing.ErrUnsigned) {
		t.Errorf("before signing: %v", err)
	}
	for _, private := range []ed25519.PrivateKey{key(1), must(signing.ReadPrivateKey("acme.key"))} {
		if err := signing.WriteFile("a.wasm", signing.Sign(private, module)); err != nil {
			t.Fatal(err)
		}
	}
	signer := must(must(signing.ReadFile("a.wasm")).Verify(module))
	if signer.ID != signing.KeyID(public) || !signer.Key.Equal(must(signing.ReadPublicKey("acme.pub"))) {
		t.Errorf("signed by %s", signer.ID)
	}
	if files := fmt.Sprint(must(filepath.Glob("*"))); files != "[a.wasm.sig acme.key acme.pub]" {
		t.Errorf("left %s", files)
	}
}

func TestVerifyRefuses(t *testing.T) {
	changed := append(bytes.Clone(module), 0)
	if _, err := signing.Sign(key(1), module).Verify(changed); !errors.Is(err, signing.ErrChanged) {
		t.Errorf("a changed module: %v", err)
	}
	other := signing.Sign(key(2), changed)
	for name, forge := range map[string]func(*signing.Signature){
		"another digest":    func(s *signing.Signature) { s.Digest = other.Digest },
		"another key":       func(s *signing.Signature) { s.PublicKey = other.PublicKey },
		"another purpose":   func(s *signing.Signature) { s.Value = ed25519.Sign(key(1), []byte(s.Digest)) },
		"another algorithm": func(s *signing.Signature) { s.Algorithm = "none" },
		"a later version":   func(s *signing.Signature) { s.Version = 2 },
		"a short key":       func(s *signing.Signature) { s.PublicKey = s.PublicKey[:20] },
		"no value":          func(s *signing.Signature) { s.Value = nil },
	} {
		s := signing.Sign(key(1), module)
		forge(&s)
		if _, err := s.Verify(module); !errors.Is(err, signing.ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWrongKeysAreExplained(t *testing.T) {
	block := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	private := signing.EncodePrivateKey(key(1))
	for data, want := range map[string]string{
		"ssh-ed25519 AAAA": "not a key in PEM",
		string(signing.EncodePublicKey(key(1).Public().(ed25519.PublicKey))): "cannot sign",
		string(private) + string(private):                                    "more than one",
		block("ENCRYPTED PRIVATE KEY", nil):                                  "is encrypted",
		block("OPENSSH PRIVATE KEY", nil):                                    "OPENSSH",
		block("PRIVATE KEY", []byte("x")):                                    "damaged",
		block("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))): "not Ed25519",
	} {
		if _, err := signing.ParsePrivateKey([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := signing.ParsePublicKey(private); err == nil || !strings.Contains(err.Error(), "is a private key") {
		t.Errorf("a private key as a public one: %v", err)
	}
}

func TestOpenSSLAgrees(t *testing.T) {
	if version, _ := exec.Command("openssl", "version").Output(); !bytes.HasPrefix(version, []byte("OpenSSL")) || bytes.HasPrefix(version, []byte("OpenSSL 1.")) {
		t.Skip("OpenSSL 3 is not installed")
	}
	t.Chdir(t.TempDir())
	openssl := func(args string) []byte { return must(exec.Command("openssl", strings.Fields(args)...).Output()) }
	openssl("genpkey -algorithm ed25519 -out theirs.key")
	openssl("pkey -in theirs.key -pubout -out theirs.pub")
	id := signing.KeyID(must(signing.ReadPublicKey("theirs.pub")))
	if want := fmt.Sprintf("ed25519:%x", sha256.Sum256(openssl("pkey -pubin -in theirs.pub -outform DER"))); id != want {
		t.Errorf("the id is %s, want %s", id, want)
	}
	s := signing.Sign(must(signing.ReadPrivateKey("theirs.key")), module)
	if err := os.WriteFile("message", fmt.Appendf(nil, "baton-plugin-signature-v1\nsha256:%x", sha256.Sum256(module)), 0o600); err != nil {
		t.Fatal(err)
	}
	if theirs := openssl("pkeyutl -sign -rawin -inkey theirs.key -in message"); !bytes.Equal(theirs, s.Value) {
		t.Errorf("openssl signs %x, and we sign %x", theirs, s.Value)
	}
	must(signing.GenerateKeyFiles("ours.key", "ours.pub"))
	if derived := bytes.ReplaceAll(openssl("pkey -in ours.key -pubout"), []byte("\r"), nil); !bytes.Equal(derived, must(os.ReadFile("ours.pub"))) {
		t.Errorf("openssl derives %s", derived)
	}
}

func FuzzParse(f *testing.F) {
	genuine := signing.Sign(key(1), module)
	f.Add(genuine.Encode())
	review := reviewOf(key(1), 1, "kv", "model")
	f.Add(review.Encode())
	f.Add([]byte(`{"version":1,"version":1}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := signing.Parse(data)
		if err == nil {
			_, err = s.Verify(module)
		}
		known := bytes.Equal(s.Value, genuine.Value) && s.Review == nil ||
			bytes.Equal(s.Value, review.Value) && s.Review != nil && slices.Equal(s.Review.Grants, review.Review.Grants)
		if err == nil && !known || err != nil && !errors.Is(err, signing.ErrInvalid) {
			t.Fatalf("%q: %v", data, err)
		}
	})
}

func Example() {
	signature := signing.Sign(key(1), module)
	signer, err := signature.Verify(module)
	fmt.Println(signer.Key.Equal(key(1).Public()), err)
	_, err = signature.Verify([]byte("other bytes"))
	fmt.Println(errors.Is(err, signing.ErrChanged))
	// Output:
	// true <nil>
	// true
}
