package turn

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
)

// newID returns an unguessable id that starts with its kind.
func newID(kind string) string { return kind + "_" + strings.ToLower(rand.Text()[:20]) }

// NewConversationID names a conversation whose caller did not.
func NewConversationID() string { return newID("c") }

// Opaque derives an id that every replica agrees on, and that no caller can work out.
func (r *Runner) Opaque(purpose string, parts ...string) string {
	return opaque([]byte(opaque(r.Secret, "purpose", purpose)), parts...)
}

// opaque derives an id that says nothing of its parts to anyone without the key, so that vendors
// cannot match their users or conversations with each other's.
func opaque(key []byte, parts ...string) string {
	var message []byte
	for _, part := range parts {
		message = append(binary.AppendUvarint(message, uint64(len(part))), part...)
	}
	mac := hmac.New(sha256.New, key)
	mac.Write(message)
	return hex.EncodeToString(mac.Sum(message[:0])[:16])
}
