package prompt

import (
	"encoding/json"

	"github.com/baton/baton/host/internal/prompt/toolschema"
)

// foreignSchema splits another vendor's JSON Schema into a shape for a tool, and notes to quote.
func foreignSchema(raw json.RawMessage, path string, object bool) (schema string, notes []string) {
	return toolschema.Foreign(raw, path, object)
}

// portableSchema brings the parameters of the agent's own tool into the form that providers take.
func portableSchema(raw json.RawMessage) json.RawMessage { return toolschema.Portable(raw) }

// decodeNested decodes JSON that a model wrote inside a string, where the schema wants no string.
func decodeNested(value, schema json.RawMessage) json.RawMessage {
	return toolschema.DecodeNested(value, schema)
}
