package store

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

// The events of a turn repeat each other: its message, envelope and answer are each in several. So the payloads of one
// write are compressed together, into a pack. Hashes, bundles and every reader still have each payload whole.

const (
	// A reader of one event decompresses all its pack, so a pack is kept to these, unless it has only that event.
	packEvents, packBytes = 32, 32 << 10
	// A payload that would make a larger pack than this, or any that would make a smaller one than that, is stored as it is.
	maxPacked, minPacked = 512 << 10, 256

	// JSON has neither of these bytes. One comes between a pack's payloads, and the other stands for a repeated value.
	payloadEnd, repeatMark = "\x00", "\x01"

	// SQL looks for the first in host calls, and for the second near the start of turns, so those are stored as they are.
	denialText, forgetText = `"denied"`, `"cause":"forget"`
	forgetWithin           = 100
)

// These fail only for an invalid option.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderDictRaw(1, []byte(packDictionary)), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(maxPacked))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderDictRaw(1, []byte(packDictionary)), zstd.WithDecoderMaxMemory(2*maxPacked))
		return decoder
	})
)

// packing is how one event's payload is stored. The zero value stores it as it is.
type packing struct {
	// ahead is how many events further on the pack is, which packed is in that event.
	ahead  *int64
	packed []byte
	// repeats lists the values that were cut out of the payload.
	repeats []*repeatedValue
}

func mustStayPlain(kind string, payload []byte) bool {
	return kind == trail.KindTombstone ||
		kind == record.KindHostCall && bytes.Contains(payload, []byte(denialText)) ||
		kind == trail.KindTurn && bytes.Contains(payload[:min(len(payload), forgetWithin)], []byte(forgetText)) ||
		bytes.Contains(payload, []byte(payloadEnd)) || bytes.Contains(payload, []byte(repeatMark))
}

// pack works out how to store events, from which it cuts the repeated values.
func pack(events []trail.Event, repeated []*repeatedValue) []packing {
	packings := make([]packing, len(events))
	var members []int
	var content []byte
	cut := false
	closePack := func() {
		if len(content) >= minPacked || cut {
			last := members[len(members)-1]
			for _, i := range members {
				packings[i].ahead = new(int64(last - i))
			}
			packings[last].packed = packer().EncodeAll(content, make([]byte, 0, len(content)/4))
		}
		members, content, cut = members[:0], content[:0], false
	}
	for i := range events {
		if mustStayPlain(events[i].Kind, events[i].Payload) {
			continue
		}
		payload, repeats := withoutRepeats(&events[i], repeated)
		if len(payload) > maxPacked {
			continue
		}
		if len(members) > 0 && (i-members[0] >= packEvents || len(content)+len(payload) > packBytes) {
			closePack()
		}
		if len(members) > 0 { // Each plain event in between has an empty place.
			content = append(content, bytes.Repeat([]byte(payloadEnd), i-members[len(members)-1])...)
		}
		members, content, cut = append(members, i), append(content, payload...), cut || repeats != nil
		packings[i].repeats = repeats
	}
	closePack()
	return packings
}

// payloadColumns selects what [wholePayload] needs of the event that has this alias.
func payloadColumns(q session, e string) string {
	return e + `.kind, ` + e + `.payload, ` + e + `.pack, CASE WHEN ` + e + `.pack > 0 THEN (SELECT p.packed FROM events p WHERE p.chain = ` +
		e + `.chain AND p.seq = ` + e + `.seq + ` + e + `.pack) ELSE ` + e + `.packed END, ` + repeatsColumn(q, e)
}

// wholePayload is a scanner's target for [payloadColumns].
type wholePayload struct {
	into *json.RawMessage

	kind                   string
	plain, packed, repeats []byte
	ahead                  *int64
}

func whole(into *json.RawMessage) *wholePayload { return &wholePayload{into: into} }

// damagedPayload stands for one that cannot be unpacked. It matches no digest, so verifying the trail names its event.
var damagedPayload = []byte(`"this payload is damaged"`)

// openPack is the pack that a query read last, which its next rows are likely to be in.
type openPack struct {
	packed   []byte
	payloads [][]byte
}

func (o *openPack) payload(row *wholePayload) []byte {
	if row.ahead == nil {
		return row.plain
	}
	if !bytes.Equal(row.packed, o.packed) {
		o.packed, o.payloads = row.packed, nil
		if content, err := unpacker().DecodeAll(row.packed, nil); err == nil {
			o.payloads = bytes.SplitN(content, []byte(payloadEnd), packEvents)
		}
	}
	if *row.ahead < 0 || *row.ahead >= int64(len(o.payloads)) || row.plain == nil || len(row.plain) > 0 {
		return damagedPayload
	}
	payload, ok := withRepeats(o.payloads[len(o.payloads)-1-int(*row.ahead)], row.repeats)
	// To pack what must stay plain would hide it from the queries that look for it.
	if !ok || len(payload) == 0 || mustStayPlain(row.kind, payload) {
		return damagedPayload
	}
	return payload
}
