package wire

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/baton/baton/abi"
)

// EncodeOutcome writes the answer of baton_handle. Raw values go out as they are, for the host to
// judge.
func EncodeOutcome(o *abi.Outcome) []byte {
	out := make([]byte, 0, 128+len(o.Text)+len(o.Data)+len(o.Envelope)+len(o.Result)+len(o.Message)+len(o.State))
	out = appendString(append(out, `{"kind":`...), string(o.Kind))
	out = appendText(out, `,"text":`, o.Text)
	out = appendRaw(out, `,"data":`, o.Data)
	out = appendText(out, `,"to":`, o.To)
	out = appendRaw(out, `,"envelope":`, o.Envelope)
	out = appendRaw(out, `,"result":`, o.Result)
	out = appendText(out, `,"message":`, o.Message)
	out = appendRaw(out, `,"state":`, o.State)
	if len(o.Share) > 0 {
		out = appendShare(out, o.Share)
	}
	if len(o.Attachments) > 0 {
		out = appendList(out, `,"attachments":`, o.Attachments, appendString)
	}
	return append(out, '}')
}

// appendShare writes facts in the order of their keys. An empty value is null, which withdraws its fact.
func appendShare(out []byte, facts map[string]json.RawMessage) []byte {
	out = append(out, `,"share":{`...)
	for i, key := range slices.Sorted(maps.Keys(facts)) {
		if i > 0 {
			out = append(out, ',')
		}
		value := facts[key]
		if len(value) == 0 {
			value = json.RawMessage("null")
		}
		out = appendRaw(appendString(out, key), ":", value)
	}
	return append(out, '}')
}

// EncodeText writes the request of match or emit.
func EncodeText(text string) []byte {
	out := append(make([]byte, 0, 32+len(text)), `{"text":`...)
	return append(appendString(out, text), '}')
}

func appendText(out []byte, key, text string) []byte {
	if text == "" {
		return out
	}
	return appendString(append(out, key...), text)
}

func appendRaw(out []byte, key string, value []byte) []byte {
	if len(value) == 0 {
		return out
	}
	return append(append(out, key...), value...)
}

// appendString quotes s. Like encoding/json, it replaces each byte that is not UTF-8.
func appendString(out []byte, s string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	start := 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\' {
			continue
		}
		if _, size := utf8.DecodeRuneInString(s[i:]); size > 1 {
			i += size - 1
			continue
		}
		out = append(out, s[start:i]...)
		start = i + 1
		switch n := strings.IndexByte("\"\\\n\r\t", c); {
		case n >= 0:
			out = append(out, '\\', `"\nrt`[n])
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		default:
			out = append(out, `\ufffd`...)
		}
	}
	return append(append(out, s[start:]...), '"')
}

// appendList writes a key and its list, unless that is nil.
func appendList[T any](out []byte, key string, items []T, appendItem func([]byte, T) []byte) []byte {
	if items == nil {
		return out
	}
	out = append(append(out, key...), '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendItem(out, item)
	}
	return append(out, ']')
}

// Marshal is json.Marshal, with a short way for a string, which most inputs of an envelope are.
func Marshal(v any) ([]byte, error) {
	if text, ok := v.(string); ok {
		return appendString(make([]byte, 0, len(text)+8), text), nil
	}
	return json.Marshal(v)
}
