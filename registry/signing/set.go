package signing

import (
	"fmt"
	"slices"
)

// MaxSignatures is how many signatures one module may have, reviews included.
const MaxSignatures = 32

// ErrTooMany means that a module has, or would have, more than [MaxSignatures].
var ErrTooMany = fmt.Errorf("a module may have %d signatures, reviews included", MaxSignatures)

// Set holds the signatures of one module that verify, in the order in which they were added. A key has
// at most one signature and one review in it. The methods never change their receiver.
type Set []Signature

// Index returns the place of the signature, or the review, that s's key has in the set, or -1.
func (set Set) Index(s Signature) int {
	signer := s.KeyID()
	return slices.IndexFunc(set, func(other Signature) bool {
		return (other.Review == nil) == (s.Review == nil) && other.KeyID() == signer
	})
}

// With adds signatures. Of one key's two reviews, the later stays.
func (set Set) With(signatures ...Signature) Set {
	set = slices.Clone(set)
	for _, s := range signatures {
		if i := set.Index(s); i < 0 {
			set = append(set, s)
		} else if s.Review != nil && s.Review.At.After(set[i].Review.At) {
			set[i] = s
		}
	}
	return set
}

// Signers lists the ids of the keys that signed the module as its vendor, the earliest first.
func (set Set) Signers() (ids []string) {
	for _, s := range set {
		if s.Review == nil {
			ids = append(ids, s.KeyID())
		}
	}
	return ids
}

// Reviews returns the reviews alone.
func (set Set) Reviews() (reviews Set) {
	for _, s := range set {
		if s.Review != nil {
			reviews = append(reviews, s)
		}
	}
	return reviews
}

// Found is what came with a module. It does not say which keys are trusted.
type Found struct {
	Signatures Set
	// Rejected says why each other signature does not count. Each matches [ErrChanged] or [ErrInvalid].
	Rejected []error
}

// Sift verifies signatures against a module's digest.
func Sift(digest string, signatures []Signature) (found Found) {
	for _, s := range signatures {
		if _, err := s.VerifyDigest(digest); err != nil {
			found.Rejected = append(found.Rejected, err)
		} else {
			found.Signatures = found.Signatures.With(s)
		}
	}
	return found
}

// Damage is an error if some signature is bad and no vendor's is good. Anyone may add a signature, so a bad
// one never outweighs a good one.
func (f Found) Damage() error {
	if len(f.Rejected) == 0 || f.Signatures.Signers() != nil {
		return nil
	}
	return f.Rejected[0]
}
