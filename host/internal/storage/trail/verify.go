package trail

import (
	"bytes"
	"fmt"
)

// Fault names the first place at which a chain departs from what was sealed.
type Fault struct {
	Conversation string `json:"conversation"`
	// Seq is the event at fault, or 0 when the fault is in the chain as a whole.
	Seq    int64  `json:"seq,omitempty"`
	Reason string `json:"reason"`
}

func (f *Fault) Error() string {
	switch {
	case f.Conversation == "":
		return f.Reason
	case f.Seq == 0:
		return fmt.Sprintf("conversation %q: %s", f.Conversation, f.Reason)
	}
	return fmt.Sprintf("conversation %q, event %d: %s", f.Conversation, f.Seq, f.Reason)
}

// Verifier checks one chain in constant memory: call Add for each event in order, then
// Finish. Every error is a [*Fault], after which the Verifier must not be used.
type Verifier struct {
	conversation string
	head         Head
	// uncovered is the first event without a payload that no tombstone has followed.
	uncovered int64
}

// NewVerifier starts at the beginning of the conversation's chain.
func NewVerifier(conversation string) *Verifier {
	return &Verifier{conversation: conversation}
}

// Head is the end of what has been checked so far.
func (v *Verifier) Head() Head { return v.head }

// Add checks the next event.
func (v *Verifier) Add(e Event) error {
	seq := v.head.Seq + 1
	switch {
	case e.Seq != seq:
		return v.fault(seq, "removed or out of order: event %d stands in its place", e.Seq)
	case e.Conversation != v.conversation:
		return v.fault(seq, "it belongs to conversation %q", e.Conversation)
	case e.At.Nanosecond()%1000 != 0 || !bytes.Equal(e.Hash, e.hash(v.head.Hash)):
		return v.fault(seq, "edited or moved: its hash does not match its header and the event before it")
	case e.Erased() && e.Kind == KindTombstone:
		return v.fault(seq, "the tombstone's payload was removed")
	case e.Erased() && len(e.Salt) != 0:
		return v.fault(seq, "its payload was removed, but not its salt")
	case e.Erased():
		if v.uncovered == 0 {
			v.uncovered = seq
		}
	// Without the check of its size, bytes could move from the payload into the salt.
	case len(e.Salt) != saltSize || !bytes.Equal(e.Digest, e.digest()):
		return v.fault(seq, "edited: its payload does not match its digest")
	case e.Kind == KindTombstone:
		v.uncovered = 0
	}
	v.head = Head{Seq: seq, Hash: e.Hash}
	return nil
}

// Finish checks that the chain ends at want, and that a tombstone follows every missing
// payload. With no head recorded elsewhere to compare with, pass [Verifier.Head].
func (v *Verifier) Finish(want Head) error {
	switch {
	case v.uncovered != 0:
		return v.fault(v.uncovered, "its payload was removed, and no tombstone follows")
	case v.head.Seq < want.Seq:
		return v.fault(v.head.Seq+1, "removed: the chain stops short of its head, event %d", want.Seq)
	case v.head.Seq > want.Seq:
		return v.fault(want.Seq+1, "added after the chain's head")
	case !bytes.Equal(v.head.Hash, want.Hash):
		return v.fault(want.Seq, "rewritten, here or earlier: its hash is not that of the chain's head")
	}
	return nil
}

func (v *Verifier) fault(seq int64, format string, args ...any) error {
	return &Fault{Conversation: v.conversation, Seq: seq, Reason: fmt.Sprintf(format, args...)}
}
