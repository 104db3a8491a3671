package prompt

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/outbound/model"
)

// read decides what the model's message means, once all of it has arrived.
func (q *question) read(reply model.Reply) (Answer, *abi.Error) {
	message, written := reply.Message, reply.Message.ToolCalls
	message.ToolCalls = q.worthRunning(written)
	own := slices.DeleteFunc(slices.Clone(message.ToolCalls), isGuests)
	forGuest := slices.ContainsFunc(message.ToolCalls, func(call abi.ToolCall) bool { return offers(q.request.Tools, call.Function.Name) })
	switch {
	case forGuest || len(own) == 0 && len(message.ToolCalls) > 0:
		if reply.Truncated {
			return Answer{}, abi.Errorf(abi.CodeLimit, "the model ran out of tokens in the middle of a tool call; raise its max_tokens")
		}
		return Answer{ModelReply: abi.ModelReply{Message: message}, Loop: append(slices.Clip(q.loop()), message)}, nil
	case len(own) > 0:
		return q.conclude(message, own, false), nil
	case !blank(message.Content):
	case len(written) > 0 && len(q.request.Tools) > 0:
		return Answer{}, abi.Errorf(abi.CodeUnavailable, "the model keeps repeating its call of %.64q; try again, or use a stronger model", written[0].Function.Name)
	case len(written) > 0:
		return Answer{}, abi.Errorf(abi.CodeUnavailable, "the model called %.64q, which is not a tool on offer; try again, or use a stronger model", written[0].Function.Name)
	case reply.Truncated:
		return Answer{}, abi.Errorf(abi.CodeLimit, "the model's answer is empty: it ran out of tokens first; raise its max_tokens")
	default:
		return Answer{}, abi.Errorf(abi.CodeUnavailable, "the model's answer is empty: it wrote no text and called no tool; try again, or use a stronger model")
	}
	if q.format != nil {
		message.Content = unfence(message.Content)
		if refusal := q.checkFormat(message.Content); refusal != nil {
			return Answer{}, refusal
		}
	}
	outcome := &abi.Outcome{Kind: abi.KindReply, Text: q.unsaid(message.Content)}
	return Answer{ModelReply: abi.ModelReply{Message: message, Outcome: outcome}, CutOff: reply.Truncated}, nil
}

// resume carries out a call of the host's tools that was waiting for the guest's own, in the same
// message. A guest that answers such a call itself has overruled it.
func (q *question) resume() (Answer, bool) {
	at := len(q.written) - 1
	for at >= 0 && q.written[at].Role == abi.RoleTool {
		at--
	}
	if at < 0 || len(q.Unfinished) > 0 {
		return Answer{}, false
	}
	message, answers := q.written[at], q.written[at+1:]
	var waiting []abi.ToolCall
	for _, call := range message.ToolCalls {
		if !slices.ContainsFunc(answers, func(answer abi.ChatMessage) bool { return answer.ToolCallID == call.ID }) {
			waiting = append(waiting, call)
		}
	}
	if len(waiting) == 0 {
		return Answer{}, false
	}
	if role := q.chosenRole(waiting); role != "" {
		q.offer = offer{kind: oneTransfer, role: role}
		return Answer{}, false
	}
	answer := q.conclude(message, waiting, slices.ContainsFunc(message.ToolCalls, isGuests))
	// With nothing to tell the user yet, the model had better see what its tools returned.
	silent := answer.Outcome.Kind == abi.KindDone && answer.Outcome.Text == "" && blank(message.Content)
	return answer, !silent
}

// conclude turns calls of the host's tools into an outcome. A result or a transfer outranks finish.
func (q *question) conclude(message abi.ChatMessage, calls []abi.ToolCall, ranTools bool) Answer {
	text := message.Content
	outcome := &abi.Outcome{Kind: abi.KindDone, Text: q.unsaid(text)}
	answer := Answer{ModelReply: abi.ModelReply{Message: message, Outcome: outcome}, Loop: q.loop()}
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
		*outcome = abi.Outcome{Kind: abi.KindResult, Result: q.result(returns[0].Arguments)}
	case len(transfers) > 0:
		outcome.Kind = abi.KindTransfer
		var took bool
		if outcome.To, took = q.tookWayOut(transfers[0]); !took {
			outcome.To = q.role(transfers[0].Name)
			outcome.Envelope, answer.Doubts = q.envelope(outcome.To, transfers[0].Arguments, transfers[1:], ranTools)
		}
	}
	return answer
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
	if unsaid == "" && q.streamed && (!blank(text) || q.spoke) {
		return "\n\n" + more
	}
	return paragraphs(unsaid, more)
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
		return abi.Errorf(abi.CodeInvalid, "the model's answer is not the JSON that response_schema asks for: %v", err)
	}
	problems := q.format.Check(json.RawMessage(text), "answer")
	if len(problems) == 0 {
		return nil
	}
	var faults []string
	for _, problem := range problems[:min(len(problems), shown)] {
		faults = append(faults, problem.Field+" "+problem.Reason)
	}
	return abi.Errorf(abi.CodeInvalid, "the model's answer does not fit response_schema: %s", strings.Join(faults, "; "))
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
