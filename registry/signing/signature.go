package signing

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/baton/baton/abi/validate"
)

var (
	// ErrUnsigned means that a module has no signature file.
	ErrUnsigned = errors.New("the module is not signed")
	// ErrChanged means that a signature is genuine, but of other bytes.
	ErrChanged = errors.New("the module has changed since it was signed")
	// ErrInvalid means that a signature is malformed, or was not made by the key that it carries.
	ErrInvalid = errors.New("the signature is invalid")
)

// domain starts every signed message, so that a signature made for another purpose with the same
// key, such as an audit checkpoint, can never pass for a plugin's.
const domain = "baton-plugin-signature-v1\n"

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// Signature is a detached signature, as stored in FILE.sig and in a registry. None of its fields
// is to be believed before [Signature.Verify].
type Signature struct {
	// Version is 1.
	Version int `json:"version"`
	// Algorithm is "ed25519".
	Algorithm string `json:"algorithm"`
	// Digest is the module's: "sha256:" and 64 hex digits.
	Digest string `json:"digest"`
	// PublicKey is the signer's, in PKIX form. In JSON it is the line between the markers of its PEM.
	PublicKey []byte `json:"public_key"`
	// Value signs "baton-plugin-signature-v1", a line feed, and Digest. For a review it signs these lines,
	// with no line feed after the last: "baton-plugin-review-v1", Digest, the review's time, and each grant.
	Value []byte `json:"signature"`
	// Review is nil in a vendor's signature.
	Review *Review `json:"review,omitempty"`
}

// Signer is the key behind a verified signature.
type Signer struct {
	// ID is the [KeyID] of Key.
	ID  string
	Key ed25519.PublicKey
}

func digest(wasm []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(wasm)) }

// Sign signs a module as its vendor. The same key and module always give the same signature.
func Sign(key ed25519.PrivateKey, wasm []byte) Signature { return sign(key, wasm, nil) }

func sign(key ed25519.PrivateKey, wasm []byte, review *Review) Signature {
	s := Signature{Version: 1, Algorithm: "ed25519", Digest: digest(wasm), PublicKey: publicDER(key.Public().(ed25519.PublicKey)), Review: review}
	s.Value = ed25519.Sign(key, s.message())
	return s
}

func (s Signature) message() []byte {
	if s.Review != nil {
		return []byte(s.Review.message(s.Digest))
	}
	return []byte(domain + s.Digest)
}

// KeyID is the [KeyID] of the key that s carries, or empty if that is damaged.
func (s Signature) KeyID() string {
	key, err := parsePublicDER(s.PublicKey)
	if err != nil {
		return ""
	}
	return KeyID(key)
}

// Verify returns the key that signed wasm, or an error that matches [ErrChanged] or [ErrInvalid].
// Anyone can sign anything: the caller must still check that it trusts the signer.
func (s Signature) Verify(wasm []byte) (Signer, error) { return s.VerifyDigest(digest(wasm)) }

// VerifyDigest is [Signature.Verify] for the module of that digest.
func (s Signature) VerifyDigest(actual string) (Signer, error) {
	key, err := s.key()
	if err != nil {
		return Signer{}, err
	}
	if !ed25519.Verify(key, s.message(), s.Value) {
		return Signer{}, fmt.Errorf("%w: it was not made by the key that it carries; get it again from the vendor", ErrInvalid)
	}
	if actual != s.Digest {
		return Signer{}, fmt.Errorf("%w: the signature is for %s, and the module is %s; get it again from the vendor, or sign it again if it is yours",
			ErrChanged, s.Digest, actual)
	}
	return Signer{KeyID(key), key}, nil
}

// key checks the form of s, and returns the key that it claims.
func (s Signature) key() (ed25519.PublicKey, error) {
	if s.Version != 1 || s.Algorithm != "ed25519" {
		return nil, fmt.Errorf("%w: it has version %d and algorithm %.20q, not 1 and ed25519; make it with baton sign, or upgrade baton",
			ErrInvalid, s.Version, s.Algorithm)
	}
	key, err := parsePublicDER(s.PublicKey)
	if err != nil || !digestPattern.MatchString(s.Digest) || len(s.Value) != ed25519.SignatureSize {
		return nil, fmt.Errorf("%w: its digest, public_key or signature is damaged; get it again from the vendor", ErrInvalid)
	}
	if s.Review == nil {
		return key, nil
	}
	if len(s.Encode()) > MaxFileSize {
		return nil, fmt.Errorf("%w: the review is over %d bytes; sign fewer or shorter grants", ErrInvalid, MaxFileSize)
	}
	return key, s.Review.check()
}

// Encode returns s as JSON.
func (s Signature) Encode() []byte {
	data, _ := json.MarshalIndent(s, "", "  ") // its fields cannot fail
	return append(data, '\n')
}

// Parse reads a signature without verifying it. An error matches [ErrInvalid].
func Parse(data []byte) (Signature, error) {
	var s Signature
	if err := validate.Decode(data, &s); err != nil {
		return Signature{}, fmt.Errorf("%w: %w; make it with baton sign", ErrInvalid, err)
	}
	if _, err := s.key(); err != nil {
		return Signature{}, err
	}
	return s, nil
}
