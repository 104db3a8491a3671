package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
)

// The names of the host's tools.
const (
	transferPrefix = "transfer_to_"
	finishTool     = "finish"
	resultTool     = "return_result"
)

const (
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

// hostTools returns the tools that end the agent's part, and quotes what other vendors wrote in
// the schemas behind them.
func (q *question) hostTools() (tools []abi.Tool, notes string) {
	if q.Turn.Delegated {
		return q.resultTools()
	}
	var quotes []string
	for _, role := range q.targets() {
		target := q.Turn.Targets[role]
		inputs, words := foreignSchema(target.Accepts, "inputs", true)
		if len(words) > 0 {
			quotes = append(quotes, quote("notes on "+transferPrefix+label(role), role, words))
		}
		tools = append(tools, function(transferPrefix+role, "Hand the conversation to "+role+".", envelopeSchema(inputs, target.Require, q.hasEvidence() && role != abi.TargetRouter)))
	}
	tools = append(tools, function(finishTool, "End your part, with your last words to the user.",
		`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`))
	return tools, strings.Join(quotes, "\n")
}

// hasEvidence reports whether the agent has anything to put in an envelope's optional fields: tools
// of its own, or such fields from its sender. Without that a weak model invents claims to fill
// them, and they double the size of each tool.
func (q *question) hasEvidence() bool {
	e := q.Turn.Envelope
	return len(q.request.Tools) > 0 || e != nil && len(e.Decisions)+len(e.Claims)+len(e.NotChecked) > 0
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
	value, words := foreignSchema(format, "value", false)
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
