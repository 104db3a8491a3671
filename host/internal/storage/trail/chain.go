// Package trail defines the audit trail: one hash chain per conversation.
//
// [Seal] links events to a chain and a [Verifier] checks one. An event's hash covers the
// hash before it, every header field, and a salted digest of the payload. Dropping a
// payload with its salt therefore leaves the chain intact and gives no way to test a
// guess at what the payload was. The package touches no database.
package trail

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"time"
)

const (
	// KindTurn ends a turn. Its payload is the turn's record.
	KindTurn = "turn"
	// KindTombstone marks the erasure of every earlier payload of its chain, except
	// those of other tombstones. Its payload is a [Tombstone].
	KindTombstone = "tombstone"

	// System names the chain of changes to agents and grants.
	System = "@system"

	saltSize   = 16
	hashDomain = "baton trail v1\x00"
)

// Event is one link of a chain.
//
// The digest covers the payload's exact bytes. encoding/json compacts and escapes a
// RawMessage, so carry the payload as bytes wherever the event must verify afterwards.
type Event struct {
	Conversation string `json:"conversation"`
	// Seq counts from 1 within the conversation.
	Seq   int64  `json:"seq"`
	Turn  int    `json:"turn"`
	Kind  string `json:"kind"`
	Agent string `json:"agent,omitempty"`
	// At is kept to the microsecond.
	At     time.Time `json:"at"`
	Salt   []byte    `json:"salt,omitempty"`
	Digest []byte    `json:"digest"`
	Hash   []byte    `json:"hash"`
	// Payload is nil, as is Salt, once erased.
	Payload json.RawMessage `json:"payload,omitempty"`
}

// Erased reports whether the event's payload is gone.
func (e *Event) Erased() bool { return len(e.Payload) == 0 }

// Head is the last link of a chain. The zero value is the head of an empty chain.
type Head struct {
	Seq  int64  `json:"seq"`
	Hash []byte `json:"hash"`
}

// Pin is a head, past or present, of a named chain.
type Pin struct {
	Conversation string `json:"conversation"`
	Head
}

// Tombstone is the payload of a [KindTombstone] event.
type Tombstone struct {
	Reason string `json:"reason"`
	// Turns is how many turns were erased.
	Turns int `json:"turns"`
}

// Seal links events, in place, to the chain that ends at head, and returns the new head.
// It fills Conversation, Seq, Salt, Digest and Hash, and rounds At down to a microsecond
// in UTC. A zero At becomes the present, and an empty payload becomes {}.
func Seal(head Head, conversation string, events []Event) Head {
	salts := make([]byte, len(events)*saltSize)
	rand.Read(salts)
	for i := range events {
		e := &events[i]
		if e.At.IsZero() {
			e.At = time.Now()
		}
		if len(e.Payload) == 0 {
			e.Payload = json.RawMessage("{}")
		}
		e.At = time.UnixMicro(e.At.UnixMicro()).UTC()
		e.Conversation, e.Seq = conversation, head.Seq+1
		e.Salt, salts = salts[:saltSize:saltSize], salts[saltSize:]
		e.Digest = e.digest()
		e.Hash = e.hash(head.Hash)
		head = Head{Seq: e.Seq, Hash: e.Hash}
	}
	return head
}

func (e *Event) digest() []byte {
	h := sha256.New()
	h.Write(e.Salt)
	h.Write(e.Payload)
	return h.Sum(nil)
}

// hash prefixes each field of variable size with its length, so that no two headers
// encode alike.
func (e *Event) hash(previous []byte) []byte {
	b := append(make([]byte, 0, 256), hashDomain...)
	b = appendSized(b, previous)
	b = appendSized(b, e.Conversation)
	b = binary.BigEndian.AppendUint64(b, uint64(e.Seq))
	b = binary.BigEndian.AppendUint64(b, uint64(e.Turn))
	b = appendSized(b, e.Kind)
	b = appendSized(b, e.Agent)
	b = binary.BigEndian.AppendUint64(b, uint64(e.At.UnixMicro()))
	b = appendSized(b, e.Digest)
	sum := sha256.Sum256(b)
	return sum[:]
}

func appendSized[T string | []byte](b []byte, field T) []byte {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(field))), field...)
}
