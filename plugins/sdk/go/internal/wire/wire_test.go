package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/vectors"
)

type vector struct {
	Name, Text, Import string
	Expect             json.RawMessage
}

func load(tb testing.TB, file string) (cases []vector) {
	data, err := vectors.Files.ReadFile(file)
	if err = errors.Join(err, json.Unmarshal(data, &cases)); err != nil || len(cases) == 0 {
		tb.Fatalf("%s: %d cases, %v", file, len(cases), err)
	}
	return cases
}

// sameJSON compares two values as JSON, and not as bytes.
func sameJSON(t *testing.T, got, want any) {
	t.Helper()
	var values [2]any
	for i, v := range []any{got, want} {
		data, err := json.Marshal(v)
		if err = errors.Join(err, json.Unmarshal(data, &values[i])); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(values[0], values[1]) {
		t.Errorf("got  %v\nwant %v", values[0], values[1])
	}
}

func TestTurnVectors(t *testing.T) {
	for _, v := range load(t, "turns.json") {
		t.Run(v.Name, func(t *testing.T) {
			var got, want abi.Turn
			if err := errors.Join(DecodeTurn([]byte(v.Text), &got), json.Unmarshal(v.Expect, &want)); err != nil {
				t.Fatal(err)
			}
			sameJSON(t, got, want)
		})
	}
}

// TestEveryField fails when the ABI gains a field that the hand-written code does not know.
func TestEveryField(t *testing.T) {
	var want, got abi.Turn
	fill(reflect.ValueOf(&want).Elem())
	data, _ := json.Marshal(want)
	if err := DecodeTurn(data, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("turn: %v\ngot  %+v\nwant %+v", err, got, want)
	}
	var match abi.MatchReply
	fill(reflect.ValueOf(&match).Elem())
	data, _ = json.Marshal(match)
	if got, err := DecodeMatch(data); err != nil || got != match {
		t.Errorf("match: got %+v, %v; want %+v", got, err, match)
	}
	var reply abi.ModelReply
	fill(reflect.ValueOf(&reply).Elem())
	data, _ = json.Marshal(reply)
	if got, err := DecodeModelReply(data); err != nil || !reflect.DeepEqual(got, reply) {
		t.Errorf("model: got %+v, %v; want %+v", got, err, reply)
	}
	var request abi.ModelRequest
	fill(reflect.ValueOf(&request).Elem())
	sameJSON(t, json.RawMessage(EncodeModelRequest(&request)), request)
	var outcome abi.Outcome
	fill(reflect.ValueOf(&outcome).Elem())
	sameJSON(t, json.RawMessage(EncodeOutcome(&outcome)), outcome)
	var kv struct {
		Request abi.KVRequest
		Reply   abi.KVReply
	}
	fill(reflect.ValueOf(&kv).Elem())
	sameJSON(t, json.RawMessage(EncodeKVRequest(&kv.Request)), kv.Request)
	data, _ = json.Marshal(kv.Reply)
	if got, err := DecodeKVReply(data); err != nil || !reflect.DeepEqual(got, kv.Reply) {
		t.Errorf("kv: got %+v, %v; want %+v", got, err, kv.Reply)
	}
	envelope := want.Envelope
	envelope.Inputs, envelope.Provenance = json.RawMessage(`{"a":1,"b":[]}`), nil
	data, _ = EncodeEnvelope(envelope, map[string]json.RawMessage{"b": json.RawMessage("[]"), "a": json.RawMessage("1")})
	sameJSON(t, json.RawMessage(data), envelope)
}

// FuzzScalars holds the readers of numbers and times to encoding/json.
func FuzzScalars(f *testing.F) {
	for _, seed := range []string{
		`1`, `0.95`, `9.123456789`, `0.1e1`, `-0.5`, `"2026-06-02T09:00:00Z"`, `"2024-02-29T23:59:59.000001Z"`, `"2026-02-29T00:00:00Z"`,
		`"2026-06-02T09:00:00.123456789Z"`, `"2026-06-02T09:00:00.Z"`, `"2026-06-02T24:00:00Z"`, `"2026-06-02T09:00:00+02:00"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !json.Valid(data) || bytes.Contains(data, []byte("null")) {
			return
		}
		var number float64
		r := &reader{data: data}
		if got, err := r.float(), json.Unmarshal(data, &number); (r.finish() == nil) != (err == nil) || err == nil && got != number {
			t.Errorf("%s: got %v, %v; want %v, %v", data, got, r.err, number, err)
		}
		var when time.Time
		r = &reader{data: data}
		if got, err := r.time(), json.Unmarshal(data, &when); (r.finish() == nil) != (err == nil) || err == nil && !got.Equal(when) {
			t.Errorf("%s: got %v, %v; want %v, %v", data, got, r.err, when, err)
		}
	})
}

func fill(v reflect.Value) {
	if u, ok := v.Addr().Interface().(json.Unmarshaler); ok { // A time, or raw JSON.
		_ = u.UnmarshalJSON([]byte(`"2026-06-02T09:00:00Z"`))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0))
		fill(v.Index(1))
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fill(item)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), item)
	case reflect.String:
		v.SetString(v.Type().Name() + "\n")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}

func TestMalformedInput(t *testing.T) {
	for _, text := range []string{
		``, `[]`, `{`, `{"id"}`, `{"id":1}`, `{"id":"a`, `{"id":"a\"}`, `{"id":"\x"}`, `{"id":"\u12"}`, `{"id":"a",}`, `{} x`,
		`{"history":{}}`, `{"history_omitted":1.5}`, `{"delegated":1}`, `{"state":}`, `{"state":[1}`, `{"rejection":3}`,
		`{"envelope":{"claims":[{"checked_at":"today"}]}}`,
	} {
		if err := DecodeTurn([]byte(text), new(abi.Turn)); err == nil {
			t.Errorf("%s was read as a turn", text)
		}
	}
	if _, err := DecodeReply([]byte(`{}`)); err == nil {
		t.Error("an empty object was read as a reply")
	}
}

// FuzzDecodeTurn checks that no input panics, and that whatever a host can write is read as
// encoding/json reads it.
func FuzzDecodeTurn(f *testing.F) {
	for _, v := range load(f, "turns.json") {
		if len(v.Text) < 4096 {
			f.Add([]byte(v.Text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = DecodeTurn(data, new(abi.Turn))
		_, _ = DecodeReply(data)
		_, _ = DecodeMatch(data)
		_, _ = DecodeModelReply(data)
		var turn, got, want abi.Turn
		if json.Unmarshal(data, &turn) != nil {
			return
		}
		written, err := json.MarshalIndent(turn, "", " ")
		if err != nil || bytes.Contains(written, []byte(": null")) { // Null is absent here, and raw there.
			return
		}
		if err := errors.Join(DecodeTurn(written, &got), json.Unmarshal(written, &want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v\ngot  %+v\nwant %+v", written, err, got, want)
		}
	})
}

func FuzzStrings(f *testing.F) {
	for _, seed := range []string{"plain", `\ud83d\ude00 \ud83d \ude00\ud83d\u0041`, `\"\\\/\b\f\n\r\t\\`, "\x00\x1f\x7f\xff\xed\xa0\x80é\ufffd"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		sameJSON(t, json.RawMessage(EncodeText(text)), abi.EmitRequest{Text: text})

		// The same text again, as the inside of a JSON string.
		quoted := bytes.ToValidUTF8([]byte(`"`+text+`"`), nil)
		var want string
		if json.Unmarshal(quoted, &want) != nil {
			return
		}
		r := &reader{data: quoted}
		if got := r.string(); got != want || r.finish() != nil {
			t.Errorf("%s: got %q, %v; want %q", quoted, got, r.err, want)
		}
	})
}
