package market

import (
	"errors"
	"fmt"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/signing"
)

// The values of [Refusal.Code].
const (
	CodeChanged      = "content_changed"
	CodeBadSignature = "signature_invalid"
	CodeUnsigned     = "unsigned"
	CodeUntrusted    = "key_untrusted"
	CodeKeyRevoked   = "key_revoked"
	CodeRevoked      = "digest_revoked"
	CodeUnreviewed   = "review_required"
	CodeBeyondReview = "grants_not_reviewed"
	CodeTagMoved     = "tag_moved"
	CodeNameTaken    = "name_taken"
	CodeTooLarge     = "too_large"
	CodeCutShort     = "download_cut_short"
	CodeUnauthorized = "unauthorized"
	CodeDowngrade    = "downgrade"
	CodeNotAPlugin   = "not_a_plugin"
	CodeWrongPlugin  = "wrong_plugin"
	CodeSettings     = "settings_unsuitable"
	CodeNoEarlier    = "no_earlier_version"
	CodeNoTrial      = "no_trial"
	CodeNotGradual   = "not_gradual"
	CodeConflict     = "conflict"
	CodeNotGranted   = "not_granted"
	CodeNotOffered   = "not_offered"
	CodeNoConsent    = "consent_required"
)

// Refusal is a change that the rules forbid. Message names the cause and the next step.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return "refused (" + r.Code + "): " + r.Message }

func refuse(code, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

var codes = []struct {
	cause error
	code  string
}{
	{signing.ErrChanged, CodeChanged}, {signing.ErrInvalid, CodeBadSignature},
	{oci.ErrChanged, CodeChanged}, {oci.ErrTooLarge, CodeTooLarge}, {oci.ErrCutShort, CodeCutShort},
	{oci.ErrNotWasm, CodeNotAPlugin}, {oci.ErrUnauthorized, CodeUnauthorized}, {oci.ErrTagMoved, CodeTagMoved},
}

// named turns an error of the signing and oci packages into a refusal, where it is one.
func named(err error) error {
	for _, known := range codes {
		if errors.Is(err, known.cause) {
			return refuse(known.code, "%v", err)
		}
	}
	return err
}

// mistake is a wrong argument. It matches one of the store's errors, without repeating its words.
type mistake struct {
	kind    error
	message string
}

func (m mistake) Error() string { return m.message }
func (m mistake) Unwrap() error { return m.kind }

func unknown(format string, args ...any) error {
	return mistake{store.ErrNotFound, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return mistake{store.ErrInvalid, fmt.Sprintf(format, args...)}
}
