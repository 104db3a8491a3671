package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/turn/prompt/toolschema"
)

// The names of the host's tools.
const (
	transferPrefix = "transfer_to_"
	finishTool     = "finish"
	resultTool     = "return_result"
	wayOutTool     = transferPrefix + abi.TargetRouter
)

// maxWayOutRoles bounds the names in the way out, in tokens, so that it stays small beside any table.
const maxWayOutRoles = 24

const (
	fieldInputs     = "inputs"
	fieldDecisions  = "decisions"
	fieldClaims     = "claims"
	fieldNotChecked = "not_checked"

	stringList = `{"type":"array","items":{"type":"string"}}`
)

// optionalFields have no descriptions: these would be paid for in each tool, and the system text
// explains the fields once.
var optionalFields = []struct{ name, schema string }{
	{fieldDecisions, `{"type":"array","items":{"type":"object","properties":{"decision":{"type":"string"},"reason":{"type":"string"}},"required":["decision","reason"]}}`},
	{fieldClaims, `{"type":"array","items":{"type":"object","properties":{"claim":{"type":"string"},"basis":{"type":"string","enum":["observed","inferred"]},` +
		`"confidence":{"type":"number","maximum":1},"source":{"type":"string"},"checked_at":{"type":"string","format":"date-time"},"caveats":` + stringList +
		`},"required":["claim","basis","confidence","source","checked_at","caveats"]}}`},
	{fieldNotChecked, stringList},
}

func isHostTool(name string) bool {
	return strings.HasPrefix(name, transferPrefix) || name == finishTool || name == resultTool
}

// otherwise is never empty, so that an agent with a faulty table still has a way out.
func (b Briefing) otherwise() string { return cmp.Or(b.Transfers.Otherwise, abi.TargetRouter) }

// targets lists the roles of the table once each, in its order.
func (b Briefing) targets() []string {
	var roles []string
	for _, row := range append(slices.Clip(b.Transfers.Transfers), abi.Transfer{To: b.otherwise()}) {
		if !slices.Contains(roles, row.To) {
			roles = append(roles, row.To)
		}
	}
	return roles
}

func needsNoEnvelope(role string) bool { return role == abi.TargetRouter || role == abi.TargetHuman }

// hostTools returns the tools on offer that end the agent's part, and quotes what other vendors
// wrote in the schemas behind them.
func (q *question) hostTools() (tools []abi.Tool, notes string) {
	switch {
	case q.Turn.Delegated:
		return q.resultTools()
	case q.offer.kind == wayOut:
		return []abi.Tool{q.wayOut()}, ""
	case q.offer.kind == oneTransfer:
		return q.transferTools([]string{q.offer.role})
	case q.offer.kind == everything:
		tools, notes = q.transferTools(q.targets())
		tools = append(tools, function(finishTool, "End your part, with your last words to the user.",
			`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`))
	}
	return tools, notes
}

func (q *question) transferTools(roles []string) (tools []abi.Tool, notes string) {
	var quotes []string
	for _, role := range roles {
		schema, words := q.transferSchema(role, q.hasEvidence() && role != abi.TargetRouter)
		if len(words) > 0 {
			quotes = append(quotes, quote("notes on "+transferPrefix+label(role), role, words))
		}
		tools = append(tools, function(transferPrefix+role, "Hand the conversation to "+role+".", schema))
	}
	return tools, strings.Join(quotes, "\n")
}

func (q *question) transferSchema(role string, offerOptional bool) (schema string, notes []string) {
	target := q.Turn.Targets[role]
	inputs, notes := toolschema.Foreign(target.Accepts, fieldInputs, true)
	return envelopeSchema(inputs, target.Require, offerOptional), notes
}

// wayOut needs no envelope. It names the table's roles, since an agent's own work may end in a
// handoff; a model that picks one is asked again, with that transfer on offer.
func (q *question) wayOut() abi.Tool {
	var roles []string
	for _, role := range q.targets() {
		if more := append(roles, role); role != abi.TargetRouter && validate.Tokens(encode(more)) <= maxWayOutRoles {
			roles = more
		}
	}
	var properties string
	if len(roles) > 0 {
		properties = `"to":{"type":"string","enum":` + encode(roles) + `}`
	}
	return function(wayOutTool, "Only if another agent must take over.", `{"type":"object","properties":{`+properties+`}}`)
}

// tookWayOut reports whether a call is of the way out, and returns the role that it picks.
func (q *question) tookWayOut(call abi.FunctionCall) (role string, took bool) {
	fields, _ := decodeObject(call.Arguments)
	// The offer may have moved on since the call, so it is known by its arguments.
	if q.Advice.Verdict != abi.VerdictMine || call.Name != wayOutTool || present(fields["done_criteria"]) || len(fields["constraints"]) > len("[]") {
		return "", false
	}
	if json.Unmarshal(fields["to"], &role) == nil && (role == abi.TargetHuman || slices.Contains(q.targets(), role) && !q.LastCall) {
		return role, true
	}
	return abi.TargetRouter, true
}

// chosenRole returns the role that the first transfer among calls picks through the way out, if that
// role needs an envelope.
func (q *question) chosenRole(calls []abi.ToolCall) string {
	if i := slices.IndexFunc(calls, func(call abi.ToolCall) bool { return strings.HasPrefix(call.Function.Name, transferPrefix) }); i >= 0 {
		if role, took := q.tookWayOut(calls[i].Function); took && !needsNoEnvelope(role) {
			return role
		}
	}
	return ""
}

// hasEvidence reports whether the agent has anything to put in an envelope's optional fields: a tool's
// answer, or such fields from its sender. Without that a weak model invents claims to fill them, and
// they double the size of each tool.
func (q *question) hasEvidence() bool {
	e := q.Turn.Envelope
	return len(q.loop()) > 0 || e != nil && len(e.Decisions)+len(e.Claims)+len(e.NotChecked) > 0
}

func envelopeSchema(inputs string, require []string, offerOptional bool) string {
	var optional, required string
	for _, field := range optionalFields {
		needed := slices.Contains(require, field.name)
		if needed {
			required += `,"` + field.name + `"`
		}
		if needed || offerOptional {
			optional += `,"` + field.name + `":` + field.schema
		}
	}
	return fmt.Sprintf(`{"type":"object","properties":{"task":{"type":"string"},"inputs":%s,"constraints":%s,`+
		`"done_criteria":{"type":"array","items":{"type":"string"},"minItems":1}%s},"required":["task","inputs","constraints","done_criteria"%s]}`,
		inputs, stringList, optional, required)
}

func (q *question) resultTools() (tools []abi.Tool, notes string) {
	var format json.RawMessage
	if q.Turn.Envelope != nil {
		format = q.Turn.Envelope.ReturnFormat
	}
	value, words := toolschema.Foreign(format, "value", false)
	if len(words) > 0 {
		notes = quote("notes on "+resultTool, sender(q.Turn.Envelope), words)
	}
	// A delegate that is stuck has no value of that shape, so its reason gets a field of its own.
	schema := fmt.Sprintf(`{"type":"object","properties":{"status":{"type":"string","enum":["done","blocked","needs_decision"]},`+
		`"value":%s,"reason":{"type":"string"},"changed":%[2]s,"unverified":%[2]s},"required":["status","changed","unverified"]}`, value, stringList)
	return []abi.Tool{function(resultTool, "Return the task's result, with what you changed and what you could not verify ([] if nothing).", schema)}, notes
}

func function(name, description, parameters string) abi.Tool {
	return abi.Tool{Type: toolTypeDefault, Function: abi.Function{Name: name, Description: description, Parameters: json.RawMessage(parameters)}}
}
