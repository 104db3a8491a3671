package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is a JSON object whose members keep their order.
type Object []Member

// Member is a name, with its value as it was written.
type Member struct {
	Name  string
	Value json.RawMessage
}

// ReadObject refuses what two parsers could read differently: a name that comes twice, at any depth, and
// text that is not Unicode. No text, or null, is the empty object.
func ReadObject(data []byte) (object Object, _ error) {
	decoder := jsontext.NewDecoder(bytes.NewReader(data))
	if kind := decoder.PeekKind(); len(data) == 0 || kind == 'n' {
		return nil, nil
	} else if kind != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != '}' {
		var token jsontext.Token
		if token, err = decoder.ReadToken(); err == nil {
			member := Member{Name: token.String()}
			var value jsontext.Value
			value, err = decoder.ReadValue()
			member.Value = bytes.Clone(value)
			object = append(object, member)
		}
	}
	return object, err
}

// Has reports whether any member has that name, by [SameName].
func (o Object) Has(name string) bool {
	return slices.ContainsFunc(o, func(m Member) bool { return SameName(m.Name, name) })
}

// Without leaves out every member with that name, by [SameName].
func (o Object) Without(name string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return SameName(m.Name, name) })
}

// JSON is the object in compact form.
func (o Object) JSON() json.RawMessage {
	text := jsontext.Value("{")
	for i, member := range o {
		if i > 0 {
			text = append(text, ',')
		}
		text, _ = jsontext.AppendQuote(text, member.Name) // It was read as Unicode.
		text = append(append(text, ':'), member.Value...)
	}
	text = append(text, '}')
	_ = text.Compact() // Each value was read as JSON.
	return json.RawMessage(text)
}
