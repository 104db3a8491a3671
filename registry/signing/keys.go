// Package signing signs plugins with Ed25519, and verifies their signatures.
//
// A vendor makes a key with [GenerateKeyFiles], then calls [Sign] and [WriteFile]. A reviewer calls
// [Countersign]. A reader calls [Beside], which says which keys signed or reviewed a module. Whether a
// key is trusted is for the caller to decide, by its [KeyID].
//
// Keys are standard PEM, PKCS #8 and PKIX, as made by `openssl genpkey -algorithm ed25519`.
//
// This package is internal to Baton and makes no promise of compatibility.
package signing

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the size in bytes of the largest key or signature that is read.
const MaxFileSize = 16 << 10

const (
	privateBlock = "PRIVATE KEY"
	publicBlock  = "PUBLIC KEY"
	keyAdvice    = "make one with baton keygen, or with openssl genpkey -algorithm ed25519"
)

// KeyID is a key's fingerprint: "ed25519:" and the hex SHA-256 of its PKIX encoding, as printed by
// `openssl pkey -pubin -outform DER | sha256sum`. Compare and store it whole.
func KeyID(key ed25519.PublicKey) string {
	sum := sha256.Sum256(publicDER(key))
	return "ed25519:" + hex.EncodeToString(sum[:])
}

// ShortID abbreviates a [KeyID] for a table. It is too short to base trust on.
func ShortID(id string) string { return id[:min(len(id), len("ed25519:")+16)] }

func publicDER(key ed25519.PublicKey) []byte {
	der, _ := x509.MarshalPKIXPublicKey(key) // it fails only for other types of key
	return der
}

// EncodePublicKey returns key as PEM.
func EncodePublicKey(key ed25519.PublicKey) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: publicBlock, Bytes: publicDER(key)})
}

// EncodePrivateKey returns key as unencrypted PEM.
func EncodePrivateKey(key ed25519.PrivateKey) []byte {
	der, _ := x509.MarshalPKCS8PrivateKey(key) // it fails only for other types of key
	return pem.EncodeToMemory(&pem.Block{Type: privateBlock, Bytes: der})
}

// ParsePublicKey reads one PEM public key. It refuses a private key, so that none is passed around
// by mistake.
func ParsePublicKey(data []byte) (ed25519.PublicKey, error) {
	der, err := onlyBlock(data, publicBlock)
	if err != nil {
		return nil, err
	}
	return parsePublicDER(der)
}

func parsePublicDER(der []byte) (ed25519.PublicKey, error) {
	return asEd25519[ed25519.PublicKey](x509.ParsePKIXPublicKey(der))
}

// ParsePrivateKey reads one unencrypted PEM private key.
func ParsePrivateKey(data []byte) (ed25519.PrivateKey, error) {
	der, err := onlyBlock(data, privateBlock)
	if err != nil {
		return nil, err
	}
	return asEd25519[ed25519.PrivateKey](x509.ParsePKCS8PrivateKey(der))
}

func asEd25519[K ed25519.PublicKey | ed25519.PrivateKey](parsed any, err error) (K, error) {
	if err != nil {
		return nil, errors.New("the key is damaged, or of an unknown type; " + keyAdvice)
	}
	key, ok := parsed.(K)
	if !ok {
		return nil, fmt.Errorf("the key is not Ed25519, but %T; %s", parsed, keyAdvice)
	}
	return key, nil
}

func onlyBlock(data []byte, want string) ([]byte, error) {
	block, rest := pem.Decode(data)
	next, _ := pem.Decode(rest)
	switch {
	case block == nil:
		return nil, errors.New("this is not a key in PEM; " + keyAdvice)
	case next != nil:
		return nil, errors.New("there is more than one PEM block; keep each key in a file of its own")
	case block.Type == want:
		return block.Bytes, nil
	case block.Type == privateBlock:
		return nil, errors.New("this is a private key, which should stay with its owner; give the public one")
	case block.Type == publicBlock:
		return nil, errors.New("this is a public key, which cannot sign; give the private one")
	case block.Type == "ENCRYPTED "+privateBlock:
		return nil, errors.New("the key is encrypted; decrypt it with openssl pkey, into a pipe or a private file")
	}
	return nil, fmt.Errorf("the PEM block is %.40q, not %q; %s", block.Type, want, keyAdvice)
}

// ReadPublicKey is [ParsePublicKey] on a file, which may be a pipe.
func ReadPublicKey(path string) (ed25519.PublicKey, error) {
	return readAs(path, MaxFileSize, ParsePublicKey)
}

// ReadPrivateKey is [ParsePrivateKey] on a file, which may be a pipe.
func ReadPrivateKey(path string) (ed25519.PrivateKey, error) {
	return readAs(path, MaxFileSize, ParsePrivateKey)
}

func readAs[T any](path string, limit int, parse func([]byte) (T, error)) (zero T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return zero, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return zero, err
	}
	if len(data) > limit {
		return zero, fmt.Errorf("%s: over %d bytes, which no key or signature is; check the path", path, limit)
	}
	// An editor or a shell may have saved it with a byte order mark, or as UTF-16.
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return zero, fmt.Errorf("%s: %w", path, err)
	}
	parsed, err := parse(data)
	if err != nil {
		return zero, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}

// GenerateKeyFiles makes a key, and writes its private half for the owner's eyes only. It never
// replaces a file: if either exists, the error matches [os.ErrExist] and nothing is written.
func GenerateKeyFiles(privatePath, publicPath string) (ed25519.PublicKey, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	if err := create(privatePath, EncodePrivateKey(private), 0o600); err != nil {
		return nil, err
	}
	if err := create(publicPath, EncodePublicKey(public), 0o644); err != nil {
		return nil, errors.Join(err, os.Remove(privatePath))
	}
	return public, nil
}

// create makes a file that appears whole or not at all, since another process may be about to read
// it, and never replaces one.
func create(path string, data []byte, mode os.FileMode) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err = os.Link(draft.Name(), path); err == nil {
		return nil
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w; choose another name, since a key that is replaced is lost", path, os.ErrExist)
	}
	return os.Rename(draft.Name(), path) // Some file systems have no links.
}
