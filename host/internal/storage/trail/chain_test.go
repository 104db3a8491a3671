package trail

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

func sealed(kinds ...string) ([]Event, Head) {
	events := make([]Event, len(kinds))
	for i, kind := range kinds {
		events[i] = Event{Turn: 1, Kind: kind, Agent: "billing", Payload: fmt.Appendf(nil, `{"n": %d}`, i)}
	}
	return events, Seal(Seal(Head{}, "c", events[:1]), "c", events[1:])
}

func wantFault(t *testing.T, err error, seq int64) {
	t.Helper()
	if fault, ok := errors.AsType[*Fault](err); !ok || fault.Seq != seq || fault.Conversation != "c" {
		t.Errorf("got %v, want a fault at event %d", err, seq)
	}
}

func TestEveryEditIsNamedAtItsPlace(t *testing.T) {
	edits := map[string]func(*Event){
		"conversation":      func(e *Event) { e.Conversation = "d" },
		"seq":               func(e *Event) { e.Seq++ },
		"turn":              func(e *Event) { e.Turn++ },
		"kind":              func(e *Event) { e.Kind = KindTombstone },
		"agent":             func(e *Event) { e.Agent = "" },
		"kind into agent":   func(e *Event) { e.Kind, e.Agent = "", e.Kind+e.Agent },
		"microsecond":       func(e *Event) { e.At = e.At.Add(time.Microsecond) },
		"nanosecond":        func(e *Event) { e.At = e.At.Add(1) },
		"salt":              func(e *Event) { e.Salt[0]++ },
		"digest":            func(e *Event) { e.Digest[0]++ },
		"hash":              func(e *Event) { e.Hash[0]++ },
		"payload":           func(e *Event) { e.Payload = append(e.Payload, ' ') },
		"payload, digest":   func(e *Event) { e.Payload = []byte("1"); e.Digest = e.digest() },
		"payload into salt": func(e *Event) { e.Salt, e.Payload = append(e.Salt, e.Payload[0]), e.Payload[1:] },
		"payload dropped":   func(e *Event) { e.Payload = nil },
		"erased":            func(e *Event) { e.Payload, e.Salt = nil, nil },
	}
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			for i := range 3 {
				events, head := sealed("a", "b", KindTurn)
				if err := verify(events, head); err != nil {
					t.Fatal(err)
				}
				edit(&events[i])
				wantFault(t, verify(events, head), int64(i+1))
			}
		})
	}
}

func TestRemovalAndReorderingAreNamed(t *testing.T) {
	events, head := sealed("a", "b", "c", KindTurn)
	for i := range events {
		wantFault(t, verify(slices.Delete(slices.Clone(events), i, i+1), head), int64(i+1))
		for j := i + 1; j < len(events); j++ {
			swapped := slices.Clone(events)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			wantFault(t, verify(swapped, head), int64(i+1))
			swapped[i].Seq, swapped[j].Seq = swapped[j].Seq, swapped[i].Seq
			wantFault(t, verify(swapped, head), int64(i+1))
		}
	}
	wantFault(t, verify(events, Head{Seq: 3, Hash: events[2].Hash}), 4)
	Seal(Head{}, "c", events)
	wantFault(t, verify(events, head), 4)
}

func TestATombstoneCoversOnlyWhatPrecedesIt(t *testing.T) {
	for i, fault := range []int64{0, 0, 3, 4} {
		events, head := sealed("a", KindTurn, KindTombstone, KindTurn)
		events[i].Payload, events[i].Salt = nil, nil
		if err := verify(events, head); fault != 0 {
			wantFault(t, err, fault)
		} else if err != nil {
			t.Error(err)
		}
	}
}

// Stored chains and exported bundles depend on this encoding.
func TestHashEncoding(t *testing.T) {
	e := Event{Conversation: "c", Seq: 2, Turn: 3, Kind: "k", Agent: "ag", At: time.UnixMicro(4), Digest: []byte("D")}
	want := sha256.Sum256([]byte("baton trail v1\x00" + "\x00\x00\x00\x01P" + "\x00\x00\x00\x01c" +
		"\x00\x00\x00\x00\x00\x00\x00\x02" + "\x00\x00\x00\x00\x00\x00\x00\x03" + "\x00\x00\x00\x01k" +
		"\x00\x00\x00\x02ag" + "\x00\x00\x00\x00\x00\x00\x00\x04" + "\x00\x00\x00\x01D"))
	if got := e.hash([]byte("P")); !bytes.Equal(got, want[:]) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestEqualPayloadsHaveDifferentDigests(t *testing.T) {
	events := make([]Event, 2)
	Seal(Head{}, "c", events)
	if bytes.Equal(events[0].Digest, events[1].Digest) {
		t.Error("the digests are not salted")
	}
}

func verify(events []Event, head Head) error {
	v := NewVerifier("c")
	for _, e := range events {
		if err := v.Add(e); err != nil {
			return err
		}
	}
	return v.Finish(head)
}
