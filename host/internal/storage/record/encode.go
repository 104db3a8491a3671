package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/abi/validate"
)

// Encode is json.Marshal without HTML escaping, which would alter the [Bytes] within.
func Encode(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Bytes is something that a guest read or wrote, kept exactly. A compact JSON object is stored as
// itself, other text as a string, and anything else as base64 in an array of one. It must be
// written with [Encode].
type Bytes []byte

// MarshalJSON implements json.Marshaler.
func (b Bytes) MarshalJSON() ([]byte, error) {
	switch {
	case !utf8.Valid(b):
		return json.Marshal([1][]byte{b})
	case isCompactObject(b):
		return b, nil
	}
	return Encode(string(b))
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bytes) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '{':
		*b = bytes.Clone(data)
		return nil
	case '"':
		var text string
		err := json.Unmarshal(data, &text)
		*b = Bytes(text)
		return err
	case '[':
		var wrapped [1][]byte
		err := json.Unmarshal(data, &wrapped)
		*b = wrapped[0]
		return err
	}
	return errors.New("recorded bytes must be an object, a string or an array")
}

// isCompactObject also keeps a payload well inside the nesting that JSON readers accept.
func isCompactObject(b []byte) bool {
	if len(b) == 0 || b[0] != '{' || validate.TooDeep(b) {
		return false
	}
	compacted := jsontext.Value(bytes.Clone(b))
	return compacted.Compact() == nil && bytes.Equal(compacted, b)
}
