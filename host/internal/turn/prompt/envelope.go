package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/prompt/toolschema"
)

const maxMalformedBytes = 2 << 10

// unreadTools warns a receiver that the envelope may be out of date. What the tools said stays with the sender.
const unreadTools = "The sender ran tools as it wrote this, and had not read what they answered."

// role returns the target that a tool's name stands for, forgiving the case and _ for -. A name
// that matches nothing is passed on, for the host to refuse by name.
func (q *question) role(tool string) string {
	named := strings.TrimPrefix(tool, transferPrefix)
	roles := append(q.targets(), abi.TargetRouter, abi.TargetHuman)
	if slices.Contains(roles, named) {
		return named
	}
	for _, role := range roles {
		if strings.EqualFold(strings.ReplaceAll(named, "_", "-"), role) {
			return role
		}
	}
	return label(cmp.Or(named, tool))
}

// envelope makes an envelope of a transfer's arguments, with their faults left in. The message's
// other transfers go along, since the receiver sees nothing else of it.
func (q *question) envelope(role, arguments string, others []abi.FunctionCall, ranTools bool) (json.RawMessage, []record.Doubt) {
	schema, _ := q.transferSchema(role, true)
	fields, ok := decodeObject(string(toolschema.DecodeNested(json.RawMessage(arguments), json.RawMessage(schema))))
	if !ok {
		return malformed(arguments), nil
	}
	if len(fields) == 0 && needsNoEnvelope(role) {
		return nil, nil
	}
	if !present(fields["version"]) {
		fields["version"] = json.RawMessage(encode(abi.EnvelopeVersion))
	}
	add := func(field string, item any) {
		var list []json.RawMessage
		if present(fields[field]) && json.Unmarshal(fields[field], &list) != nil {
			return
		}
		// What the operator requires of the sender, the host does not supply for it.
		if list != nil || !slices.Contains(q.Turn.Targets[role].Require, field) {
			fields[field] = json.RawMessage(encode(append(list, json.RawMessage(encode(item)))))
		}
	}
	seen := []abi.FunctionCall{{Name: role, Arguments: arguments}}
	for _, other := range others {
		if other.Name = q.role(other.Name); !slices.Contains(seen, other) {
			seen = append(seen, other)
			add(fieldNotChecked, openTask(other.Name, other.Arguments))
		}
	}
	if ranTools {
		add(fieldNotChecked, unreadTools)
	}
	// A model that stands by a value after a repair would lose the whole envelope over it, constraints
	// included. So the receiver is warned instead, and gets no input that identifies the wrong thing.
	var doubts []record.Doubt
	decoded := decodeAny(json.RawMessage(encode(fields)))
	for _, doubt := range q.doubts(role, decoded) {
		switch {
		case doubt.Code != abi.CodeEnvelopeUnfounded || !q.wasUnfounded(doubt.Field):
			doubts = append(doubts, doubt.Doubt)
		case doubt.remove != nil:
			doubt.remove()
			fields[fieldInputs] = json.RawMessage(encode(decoded[fieldInputs]))
			add(fieldNotChecked, doubt.Field+" is left out, since the sender's model had no source for it.")
		default:
			add(fieldNotChecked, doubt.Field+" has a value that is in nothing that the sender's model read.")
		}
	}
	return json.RawMessage(encode(fields)), doubts
}

// openTask describes a transfer that was not taken. Its inputs were meant for another vendor.
func openTask(role, arguments string) string {
	var other struct {
		Task        string   `json:"task"`
		Constraints []string `json:"constraints"`
	}
	_ = json.Unmarshal([]byte(arguments), &other) // keep whatever can be read
	text := fmt.Sprintf("Still open, meant for %s: %s", role, cmp.Or(other.Task, "another part of the user's message"))
	if len(other.Constraints) > 0 {
		text += " (constraints: " + strings.Join(other.Constraints, "; ") + ")"
	}
	return text
}

// result makes a delegate's result of the arguments of return_result, with their faults left in.
func (q *question) result(arguments string) json.RawMessage {
	tools, _ := q.resultTools()
	fields, ok := decodeObject(string(toolschema.DecodeNested(json.RawMessage(arguments), tools[0].Function.Parameters)))
	if !ok {
		return malformed(arguments)
	}
	var status, reason string
	_, _ = json.Unmarshal(fields["status"], &status), json.Unmarshal(fields["reason"], &reason)
	if status != abi.StatusDone && !blank(reason) {
		fields["value"] = fields["reason"]
	}
	delete(fields, "reason")
	return json.RawMessage(encode(fields))
}

// decodeObject reads a tool's arguments. Blank or null ones are an empty object.
func decodeObject(arguments string) (map[string]json.RawMessage, bool) {
	fields := map[string]json.RawMessage{}
	if arguments = strings.TrimSpace(arguments); arguments == "" || arguments == "null" {
		return fields, true
	}
	if validate.Decode([]byte(arguments), &fields) != nil {
		return nil, false
	}
	return fields, true
}

// malformed wraps arguments that are not a JSON object in a string. That passes through a guest as
// valid JSON, and the host refuses it with a named defect.
func malformed(arguments string) json.RawMessage {
	return json.RawMessage(encode(clip(arguments, maxMalformedBytes)))
}
