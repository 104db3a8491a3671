// Package audit proves and shows what is on the trail.
//
// A [Notary] signs checkpoints, and [Verify] holds the store to them. [Export] writes a bundle, which
// [OpenBundle] reads with no database. [Log] and [TraceEnvelope] read either.
package audit

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry/signing"
)

// The values of Checkpoint.Format. Each is signed, so that one cannot pass for the other.
const (
	formatCheckpoint = "baton-checkpoint-1"
	formatBundle     = "baton-bundle-1"
)

// maxHeads bounds the heads of anything that is read.
const maxHeads = maxBundleConversations + 1

// Checkpoint is a signed list of the chains that grew since the checkpoint before it, whose digest it
// holds. The latest one thus pins the whole trail, at the cost of what is new.
//
// A bundle's manifest has the same shape, with only At and Heads.
type Checkpoint struct {
	Format   string    `json:"format"`
	Number   int64     `json:"number,omitempty"`
	Previous []byte    `json:"previous,omitempty"`
	At       time.Time `json:"at"`
	// Through is the store's position that it reaches, and Events how many events lie up to there.
	Through int64 `json:"through,omitempty"`
	Events  int64 `json:"events,omitempty"`
	Heads   heads `json:"heads"`
	// PublicKey is in PKIX form.
	PublicKey []byte `json:"public_key,omitempty"`
	Signature []byte `json:"signature,omitempty"`
}

// digest covers every field but the signature, so that it does not matter how the JSON was saved.
func (c *Checkpoint) digest() []byte {
	h := sha256.New()
	number := func(n int64) { h.Write(binary.BigEndian.AppendUint64(nil, uint64(n))) }
	sized := func(field []byte) {
		number(int64(len(field)))
		h.Write(field)
	}
	sized([]byte(c.Format))
	number(c.Number)
	sized(c.Previous)
	number(c.At.UnixMicro())
	number(c.Through)
	number(c.Events)
	sized(c.PublicKey)
	for _, head := range c.Heads {
		sized([]byte(head.Conversation))
		number(head.Seq)
		sized(head.Hash)
	}
	return h.Sum(nil)
}

func (c *Checkpoint) message() []byte { return append([]byte(c.Format+"\n"), c.digest()...) }

func (c *Checkpoint) sign(key ed25519.PrivateKey) {
	c.PublicKey, _ = x509.MarshalPKIXPublicKey(key.Public()) // Fails only for an unknown type of key.
	c.Signature = ed25519.Sign(key, c.message())
}

// Signer checks the signature, and returns the id of the key that made it.
func (c *Checkpoint) Signer() (string, error) {
	parsed, _ := x509.ParsePKIXPublicKey(c.PublicKey)
	key, ok := parsed.(ed25519.PublicKey)
	if !ok || !ed25519.Verify(key, c.message(), c.Signature) {
		return "", errors.New("edited: its signature does not match it")
	}
	return signing.KeyID(key), nil
}

// Encode returns the checkpoint as one line of JSON.
func (c *Checkpoint) Encode() []byte {
	encoded, _ := json.Marshal(c) // Fails only for a year that no clock or parser gives.
	return append(encoded, '\n')
}

func parseCheckpoint(data []byte, format string) (*Checkpoint, error) {
	c := new(Checkpoint)
	if err := json.Unmarshal(data, c); err != nil {
		return nil, err
	}
	return c, c.checkShape(format)
}

func (c *Checkpoint) checkShape(format string) error {
	switch {
	case c.Format != format:
		return fmt.Errorf("its format is %.40q, and this release reads %q", c.Format, format)
	case format == formatCheckpoint && c.Number < 1:
		return errors.New("it has no number")
	}
	return nil
}

type heads []trail.Pin

// UnmarshalJSON refuses a list as soon as it is too long, since "{}," grows twentyfold in memory.
func (h *heads) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if token, err := decoder.Token(); err != nil || token != json.Delim('[') {
		return errors.New("heads must be a list")
	}
	for *h = (heads{}); decoder.More(); {
		var head trail.Pin
		switch err := decoder.Decode(&head); {
		case err != nil:
			return err
		case len(*h) == maxHeads:
			return fmt.Errorf("it has over %d heads", maxHeads)
		case head.Conversation == "" || head.Seq < 0:
			return fmt.Errorf("head %d names no conversation or no event", len(*h)+1)
		}
		*h = append(*h, head)
	}
	return nil
}
