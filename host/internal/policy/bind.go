package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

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
