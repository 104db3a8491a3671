package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

// minRepeated is the size from which a value takes more room than a reference to it.
const minRepeated = 256

type repeatedValue struct {
	value  []byte
	digest string
}

// StoreOnce names a value that the calls and the record of one turn after another would repeat. The lease's writes
// then store it once for the conversation. It reports false for a value that is too small to gain by that.
func (l *Lease) StoreOnce(value []byte) bool {
	if len(value) < minRepeated {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.ContainsFunc(l.repeated, func(r *repeatedValue) bool { return bytes.Equal(r.value, value) }) {
		digest := sha256.Sum256(value)
		l.repeated = append(l.repeated, &repeatedValue{value, base64.RawStdEncoding.EncodeToString(digest[:])})
	}
	return true
}

// withoutRepeats returns an event's payload with a mark in place of each repeated value, and those values in order.
func withoutRepeats(e *trail.Event, repeated []*repeatedValue) (payload []byte, repeats []*repeatedValue) {
	if e.Kind != record.KindCall && e.Kind != trail.KindTurn {
		return e.Payload, nil
	}
	return cutOut(e.Payload, repeated)
}

func cutOut(text []byte, values []*repeatedValue) (rest []byte, repeats []*repeatedValue) {
	for n, r := range values {
		parts := bytes.Split(text, r.value)
		if len(parts) == 1 {
			continue
		}
		for i := range parts {
			if i > 0 {
				repeats = append(repeats, r)
			}
			var within []*repeatedValue
			parts[i], within = cutOut(parts[i], values[n+1:])
			repeats = append(repeats, within...)
		}
		return bytes.Join(parts, []byte(repeatMark)), repeats
	}
	return text, nil
}

// withRepeats returns a copy of a payload with its values put back, which [repeatsColumn] has joined.
func withRepeats(payload, joined []byte) (_ []byte, ok bool) {
	restored := make([]byte, 0, len(payload)+len(joined))
	for len(joined) > 0 {
		before, after, found := bytes.Cut(payload, []byte(repeatMark))
		if !found {
			return nil, false
		}
		var value []byte
		value, joined, _ = bytes.Cut(joined, []byte(repeatMark))
		restored, payload = append(append(restored, before...), value...), after
	}
	return append(restored, payload...), true
}

// repeatsColumn selects the values that were cut out of the event that has this alias.
func repeatsColumn(q session, e string) string {
	value := `(SELECT v.value FROM repeated_values v WHERE v.chain = ` + e + `.chain AND v.digest = r.value)`
	return `CASE WHEN ` + q.pick(
		`json_valid(`+e+`.repeats) THEN (SELECT group_concat(`+value+`, char(1) ORDER BY r.key) FROM json_each(`+e+`.repeats) r)`,
		e+`.repeats IS NOT NULL THEN (SELECT string_agg(`+value+`, '\x01'::bytea ORDER BY r.key)
			FROM unnest(string_to_array(translate(`+e+`.repeats, '["]', ''), ',')) WITH ORDINALITY r (value, key))`) + ` END`
}

// digestsOf returns what an event's column "repeats" holds.
func digestsOf(repeats []*repeatedValue) any {
	if repeats == nil {
		return nil
	}
	digests := make([]string, len(repeats))
	for i, r := range repeats {
		digests[i] = r.digest
	}
	list, _ := json.Marshal(digests) // Strings always encode.
	return string(list)
}

func insertRepeatedValues(q session, chain int64, packings []packing) error {
	var done []*repeatedValue
	for _, p := range packings {
		for _, r := range p.repeats {
			if slices.Contains(done, r) {
				continue
			}
			done = append(done, r)
			err := q.exec(`INSERT INTO repeated_values (chain, digest, value) VALUES ($1, $2, $3) ON CONFLICT (chain, digest) DO NOTHING`, chain, r.digest, r.value)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
