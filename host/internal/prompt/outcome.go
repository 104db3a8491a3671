package prompt

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/model"
)

// read decides what the model's message means, once all of it has arrived.
func (q *question) read(answer model.Reply) (abi.ModelReply, *abi.Error) {
	message := answer.Message
	var own, stray []abi.ToolCall
	forGuest := false
	for _, call := range message.ToolCalls {
		if isHostTool(call.Function.Name) {
			own = append(own, call)
		} else {
			stray = append(stray, call)
			forGuest = forGuest || offers(q.request.Tools, call.Function.Name)
		}
	}
	// A guest that has tools also has a loop, in which it can tell the model of a mistaken name.
	if forGuest || len(stray) > 0 && len(own) == 0 && len(q.request.Tools) > 0 {
		if answer.Truncated {
			return abi.ModelReply{}, refuse(abi.CodeLimit, "the model ran out of tokens in the middle of a tool call; raise its max_tokens")
		}
		return abi.ModelReply{Message: message}, nil
	}
	if len(own) > 0 {
		return abi.ModelReply{Message: message, Outcome: q.conclude(message.Content, own, nil)}, nil
	}
	switch {
	case len(stray) > 0:
		return abi.ModelReply{}, refuse(abi.CodeUnavailable, "the model called %.64q, which is not a tool on offer; try again, or use a stronger model", stray[0].Function.Name)
	case blank(message.Content) && answer.Truncated:
		return abi.ModelReply{}, refuse(abi.CodeLimit, "the model's answer is empty: it ran out of tokens first; raise its max_tokens")
	case blank(message.Content):
		return abi.ModelReply{}, refuse(abi.CodeUnavailable, "the model's answer is empty: it wrote no text and called no tool; try again, or use a stronger model")
	case q.format != nil:
		message.Content = unfence(message.Content)
		if refusal := q.checkFormat(message.Content); refusal != nil {
			return abi.ModelReply{}, refusal
		}
	}
	return abi.ModelReply{Message: message, Outcome: &abi.Outcome{Kind: abi.KindReply, Text: q.unsaid(message.Content)}}, nil
}

// resume carries out a call of the host's tools that was waiting for the guest's own, in the same
// message. A guest that answers such a call itself has overruled it.
func (q *question) resume() (abi.ModelReply, bool) {
	at := len(q.written) - 1
	for at >= 0 && q.written[at].Role == abi.RoleTool {
		at--
	}
	if at < 0 {
		return abi.ModelReply{}, false
	}
	message, answers := q.written[at], q.written[at+1:]
	var waiting []abi.ToolCall
	var results []toolResult
	for _, call := range message.ToolCalls {
		i := slices.IndexFunc(answers, func(answer abi.ChatMessage) bool { return answer.ToolCallID == call.ID })
		if i < 0 {
			waiting = append(waiting, call)
		} else if !isHostTool(call.Function.Name) {
			results = append(results, toolResult{call.Function, answers[i].Content})
		}
	}
	if len(waiting) == 0 {
		return abi.ModelReply{}, false
	}
	outcome := q.conclude(message.Content, waiting, results)
	// With nothing to tell the user yet, the model had better see what its tools returned.
	silent := outcome.Kind == abi.KindDone && outcome.Text == "" && blank(message.Content)
	return abi.ModelReply{Message: message, Outcome: outcome}, !silent
}

// conclude turns calls of the host's tools into an outcome. A result or a transfer outranks finish.
func (q *question) conclude(text string, calls []abi.ToolCall, results []toolResult) *abi.Outcome {
	outcome := &abi.Outcome{Kind: abi.KindDone, Text: q.unsaid(text)}
	var transfers, returns []abi.FunctionCall
	for _, call := range calls {
		switch call.Function.Name {
		case resultTool:
			returns = append(returns, call.Function)
		case finishTool:
			if last := lastWords(call.Function.Arguments); !strings.Contains(text, last) {
				outcome.Text, text = q.follow(text, outcome.Text, last), paragraphs(text, last)
			}
		default:
			transfers = append(transfers, call.Function)
		}
	}
	switch {
	case len(returns) > 0 && (q.Turn.Delegated || len(transfers) == 0):
		return &abi.Outcome{Kind: abi.KindResult, Result: result(returns[0].Arguments)}
	case len(transfers) > 0:
		outcome.Kind, outcome.To = abi.KindTransfer, q.role(transfers[0].Name)
		outcome.Envelope = q.envelope(outcome.To, transfers[0].Arguments, transfers[1:], results)
	}
	return outcome
}

// unsaid is the part of the model's text that the user has not seen.
func (q *question) unsaid(text string) string {
	if q.streamed {
		return ""
	}
	return strings.TrimSpace(text)
}

// follow adds more to the unsaid part of a text, as a new paragraph even if all before it was streamed.
func (q *question) follow(text, unsaid, more string) string {
	if unsaid == "" && q.streamed && (!blank(text) || q.spokeEarlier()) {
		return "\n\n" + more
	}
	return paragraphs(unsaid, more)
}

// spokeEarlier reports whether the user was streamed text in an earlier round of this tool loop.
func (q *question) spokeEarlier() bool {
	for _, message := range slices.Backward(q.written) {
		if message.Role == abi.RoleUser {
			break
		}
		if len(message.ToolCalls) > 0 && !blank(message.Content) {
			return q.streamed
		}
	}
	return false
}

// lastWords reads the text of a call to finish. Models rename a lone argument freely.
func lastWords(arguments string) string {
	fields, _ := decodeObject(arguments)
	var text string
	for name, value := range fields {
		if name == "text" || len(fields) == 1 {
			_ = json.Unmarshal(value, &text) // anything but a string is no text
		}
	}
	return strings.TrimSpace(text)
}

// unfence takes JSON out of the Markdown code block in which models like to put it.
func unfence(text string) string {
	text = strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, "```"); ok && strings.HasSuffix(inner, "```") {
		return strings.TrimSpace(strings.TrimPrefix(strings.TrimSuffix(inner, "```"), "json"))
	}
	return text
}

func (q *question) checkFormat(text string) *abi.Error {
	const shown = 5
	var value any
	if err := validate.Decode([]byte(text), &value); err != nil {
		return refuse(abi.CodeInvalid, "the model's answer is not the JSON that response_schema asks for: %v", err)
	}
	problems := q.format.Check(json.RawMessage(text), "answer")
	if len(problems) == 0 {
		return nil
	}
	var faults []string
	for _, problem := range problems[:min(len(problems), shown)] {
		faults = append(faults, problem.Field+" "+problem.Reason)
	}
	return refuse(abi.CodeInvalid, "the model's answer does not fit response_schema: %s", strings.Join(faults, "; "))
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
