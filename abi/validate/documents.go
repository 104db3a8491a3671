package validate

import (
	"embed"
	"encoding/json"
	"strings"
)

//go:embed schemas/*.json
var schemaFiles embed.FS

// SchemaJSON returns the JSON Schema of one of the ABI's documents, such as "envelope", "scope" or
// "http-request", or nil if there is none of that name. Each stands alone, in draft 2020-12.
//
// A schema describes what a writer should send, so it leaves out the nulls that a reader treats as
// absent. Nor can it state every rule: the functions of this package are the judge.
func SchemaJSON(name string) json.RawMessage {
	data, _ := schemaFiles.ReadFile("schemas/" + name + ".json")
	return data
}

// SchemaNames lists the names that [SchemaJSON] knows, sorted.
func SchemaNames() []string {
	entries, _ := schemaFiles.ReadDir("schemas") // embedded, so it is there
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".json")
	}
	return names
}
