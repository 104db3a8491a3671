package audit

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"errors"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

var fuzzKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// pack returns a soundly sealed and signed bundle of one chain, after edit has had its lines.
func pack(tb testing.TB, edit func([]byte) []byte, events ...trail.Event) []byte {
	manifest := Checkpoint{Format: formatBundle, Heads: heads{{Conversation: "c", Head: trail.Seal(trail.Head{}, "c", events)}}}
	manifest.sign(fuzzKey)
	var lines, out bytes.Buffer
	b := &bundleWriter{archive: zip.NewWriter(&out), digests: map[string]bool{}, files: map[string]bool{}, file: &lines}
	var err error
	for _, event := range events {
		err = errors.Join(err, b.writeEvent(event))
	}
	if err := errors.Join(err, b.writeFile(chainName(0), edit(lines.Bytes())), b.writeFile(manifestName, manifest.Encode()), b.archive.Close()); err != nil {
		tb.Fatal(err)
	}
	return out.Bytes()
}

// readAll does all that a reviewer can with a bundle, and reports whether it verifies.
func readAll(t *testing.T, data []byte) bool {
	bundle, err := readBundle(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return false
	}
	for entry, err := range Log(t.Context(), bundle, LogFilter{}) {
		if err != nil && !errors.As(err, new(*trail.Fault)) || len(entry.Summary) > 1000 || strings.ContainsAny(entry.Summary, "\n\x1b") {
			t.Errorf("the log gave %q, %v", entry.Summary, err)
		}
	}
	if _, err := TraceEnvelope(t.Context(), bundle, "", "e1"); err != nil && !errors.As(err, new(*trail.Fault)) && !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the trace gave %v", err)
	}
	verdict, err := bundle.Verify(t.Context(), VerifyOptions{Keys: []string{keyID(fuzzKey)}})
	if err != nil {
		t.Fatal(err)
	}
	return verdict.OK
}

func FuzzBundle(f *testing.F) {
	f.Add(pack(f, bytes.Clone, trail.Event{Kind: record.KindTurn}))
	f.Fuzz(func(t *testing.T, data []byte) { readAll(t, data) })
}

// FuzzChainLines puts other lines under a signed head, which their fresh salts can never match.
func FuzzChainLines(f *testing.F) {
	pack(f, func(lines []byte) []byte { f.Add(bytes.Clone(lines)); return lines }, trail.Event{Kind: record.KindTurn})
	f.Fuzz(func(t *testing.T, lines []byte) {
		if readAll(t, pack(t, func([]byte) []byte { return lines }, trail.Event{Kind: record.KindTurn})) {
			t.Error("it verifies")
		}
	})
}

// FuzzPayloads seals any bytes as every kind of event. They must come back exactly.
func FuzzPayloads(f *testing.F) {
	f.Add([]byte(`{"envelope":{"claims":[{"claim":"a"}],"constraints":["b"],"provenance":{"id":"e1","parent":"e1"}}}`))
	f.Add([]byte(`{"import":"http","request":{"url":"https://a.example/\u001b[2J"},"reply":"\n","problems":[{}]}`))
	f.Add([]byte("\xff not JSON"))
	f.Fuzz(func(t *testing.T, payload []byte) {
		var events []trail.Event
		for _, kind := range record.Kinds() {
			events = append(events, trail.Event{Kind: kind, Payload: payload})
		}
		// Only a call that names a module makes the bundle lack something.
		data := pack(t, bytes.Clone, events...)
		if _, runs := moduleOf(events[1]); readAll(t, data) == runs {
			t.Errorf("it verifies: %v", runs)
		}
	})
}

func FuzzCheckpoints(f *testing.F) {
	signed := Checkpoint{Format: formatCheckpoint, Number: 2, Previous: []byte("p"), At: now(), Heads: heads{{Conversation: "c"}}}
	signed.sign(fuzzKey)
	f.Add(signed.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = parseCheckpoints(bytes.NewReader(data), func(c *Checkpoint) bool {
			if signer, _ := c.Signer(); signer == keyID(fuzzKey) && (c.Number != 2 || len(c.Heads) != 1 || c.Heads[0].Conversation != "c") {
				t.Errorf("%+v passes as signed", c)
			}
			return true
		})
	})
}
