package signing

import (
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// reviewDomain keeps a review and a vendor's signature apart: neither can pass for the other.
const reviewDomain = "baton-plugin-review-v1\n"

// Review is what a reviewer signs beside a module's digest.
type Review struct {
	// Grants are the most that the module may be given, such as "kv" and "http:https://api.example.com/".
	Grants []string `json:"grants"`
	// At orders one key's reviews of a module, since a registry keeps the earlier ones too.
	At time.Time `json:"at"`
}

// Countersign signs a module together with the grants that were reviewed.
func Countersign(key ed25519.PrivateKey, wasm []byte, review Review) (Signature, error) {
	review.Grants = append([]string{}, slices.Compact(slices.Sorted(slices.Values(review.Grants)))...)
	review.At = review.At.UTC()
	s := sign(key, wasm, &review)
	_, err := s.key()
	return s, err
}

// message has one line for each part, so that no two reviews have the same.
func (r *Review) message(digest string) string {
	return reviewDomain + strings.Join(append([]string{digest, r.At.UTC().Format(time.RFC3339Nano)}, r.Grants...), "\n")
}

func (r *Review) check() error {
	if slices.ContainsFunc(r.Grants, func(grant string) bool { return grant == "" || strings.ContainsFunc(grant, unicode.IsControl) }) {
		return fmt.Errorf("%w: a grant in the review is empty, or has a control character; make it with baton sign --review", ErrInvalid)
	}
	return nil
}
