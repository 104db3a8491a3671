package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/text/phrase"
)

// Bound returns the arguments of a tool that the host sets, each with its origin. A pattern with * binds
// only those that the tool has, and gives way to the tool's own name.
func Bound(server config.MCPServer, tool string, has func(argument string) bool) map[string]string {
	bound := map[string]string{}
	for _, pattern := range slices.Sorted(maps.Keys(server.Bind)) {
		for argument, origin := range server.Bind[pattern] {
			if pattern != tool && config.Matches(pattern, tool) && has(argument) {
				bound[argument] = origin
			}
		}
	}
	maps.Copy(bound, server.Bind[tool])
	return bound
}

// SameName reports whether some server would take two names for one, as it may customer_id and CustomerID.
func SameName(a, b string) bool {
	return a == b || strings.Join(phrase.Words(a), "") == strings.Join(phrase.Words(b), "")
}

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

// Unoffer takes arguments out of a tool's JSON Schema. One that it cannot read is left as it is, since
// the host sets the arguments anyway.
func Unoffer(schema json.RawMessage, arguments []string) json.RawMessage {
	keywords, err := ReadObject(schema)
	if err != nil || len(keywords) == 0 {
		return schema
	}
	for i, keyword := range keywords {
		var required []string
		if properties, err := ReadObject(keyword.Value); keyword.Name == "properties" && err == nil {
			for _, argument := range arguments {
				properties = properties.Without(argument)
			}
			keywords[i].Value = properties.JSON()
		} else if keyword.Name == "required" && json.Unmarshal(keyword.Value, &required) == nil {
			keywords[i].Value, _ = json.Marshal(slices.DeleteFunc(required, func(name string) bool {
				return slices.ContainsFunc(arguments, func(argument string) bool { return SameName(name, argument) })
			}))
		}
	}
	return keywords.JSON()
}
