package model

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/baton/baton/abi"
)

const (
	// maxAnswerBytes bounds the text and tool calls of one answer.
	maxAnswerBytes = 512 << 10
	maxToolCalls   = 64
	// maxReportedTokens keeps a provider's absurd count from overflowing a budget.
	maxReportedTokens = 1 << 24
)

// answer gathers a model's message from the pieces of one attempt.
type answer struct {
	onText func(string)
	// shown is set once text has gone to onText, after which there is no second attempt.
	shown bool
	// Text goes through these three in turn, unless it is verbatim.
	unopened  unopenedFilter
	thoughts  thoughtFilter
	textCalls callFilter
	verbatim  bool

	reasoning reasoning
	origin    string
	text      strings.Builder
	calls     []*partialCall
	size      int
	finish    finish
	in, out   int
}

type partialCall struct {
	abi.ToolCall
	index     *int
	arguments strings.Builder
}

func (c *Client) newAnswer(request Request, onText func(string)) *answer {
	a := &answer{onText: onText, origin: c.origin}
	tags := tagsFor(request.Messages)
	a.unopened.tags, a.unopened.expected = tags, c.expectsUnopened(request.Agent)
	a.thoughts.tags = tags
	a.textCalls.tools = request.Tools
	return a
}

func (a *answer) grow(n int) error {
	if a.size += n; a.size > maxAnswerBytes {
		return tooLarge(maxAnswerBytes)
	}
	return nil
}

func (a *answer) addText(text string) error {
	if text == "" {
		return nil
	}
	if a.size == 0 {
		a.begin(text)
	}
	if err := a.grow(len(text)); err != nil {
		return err
	}
	if !a.verbatim {
		text = a.textCalls.pass(a.thoughts.pass(a.unopened.pass(text)))
	}
	a.show(text)
	return nil
}

// begin decides from the first piece of text, which without a stream is all of it, whether the
// answer may start inside a thought.
func (a *answer) begin(text string) {
	// In JSON, any tag is inside a string.
	a.verbatim = strings.HasPrefix(text, `{`) && strings.Contains(text, `"`) && json.Valid([]byte(text))
	if a.reasoning.size > 0 { // the server takes thoughts out
		a.unopened.expected = false
	}
	_, at := firstClosing(a.unopened.tags, text, 0)
	a.unopened.wary = a.unopened.expected || at >= 0
}

func (a *answer) show(text string) {
	if text == "" {
		return
	}
	a.text.WriteString(text)
	if a.onText != nil {
		a.shown = true
		a.onText(text)
	}
}

// addCall joins a fragment to its tool call.
func (a *answer) addCall(index *int, part abi.ToolCall) error {
	if err := a.grow(len(part.ID) + len(part.Function.Name) + len(part.Function.Arguments) + len(part.ExtraContent)); err != nil {
		return err
	}
	call := a.continued(index, part)
	if call == nil {
		if len(a.calls) == maxToolCalls {
			return &Error{Cause: ErrTooLarge, Detail: fmt.Sprintf("over %d tool calls", maxToolCalls)}
		}
		call = &partialCall{index: index}
		a.calls = append(a.calls, call)
	}
	if call.ID == "" {
		call.ID = part.ID
	}
	if call.Function.Name == "" {
		call.Function.Name = part.Function.Name
	}
	if present(part.ExtraContent) {
		call.ExtraContent = part.ExtraContent
	}
	call.arguments.WriteString(part.Function.Arguments)
	return nil
}

// continued finds the call that a fragment belongs to: the latest with its index, or without an
// index the latest with its id, or else the very latest. A new id starts a new call, and so does a
// name where there is no id to go by.
func (a *answer) continued(index *int, part abi.ToolCall) *partialCall {
	for i := len(a.calls) - 1; i >= 0; i-- {
		call := a.calls[i]
		if index != nil && (call.index == nil || *call.index != *index) {
			continue
		}
		if part.ID != "" && call.ID != "" && part.ID != call.ID {
			continue
		}
		if part.ID == "" && part.Function.Name != "" && call.Function.Name != "" &&
			(index == nil || call.ID == "" || part.Function.Name != call.Function.Name) {
			return nil
		}
		return call
	}
	return nil
}

// count keeps the latest usage, not the sum: some providers repeat it in each chunk.
func (a *answer) count(in, out int) {
	if in > 0 || out > 0 {
		a.in, a.out = min(max(in, 0), maxReportedTokens), min(max(out, 0), maxReportedTokens)
	}
}

// close ends an answer that arrived whole.
func (a *answer) close() error {
	switch a.finish {
	case finishFiltered:
		return &Error{Cause: ErrFiltered}
	case finishError:
		return &Error{Cause: ErrCutShort, Detail: "the provider ended it with an error"}
	}
	held := a.thoughts.pass(a.unopened.flush(a.finish == finishLength))
	a.show(a.textCalls.pass(held + a.thoughts.flush()))
	if err := a.closeTextCalls(); err != nil {
		return err
	}
	switch {
	case a.finish == finishLength:
	case len(a.calls) == 0 && a.text.Len() == 0:
		return &Error{Cause: errEmpty, passing: true}
	case a.finish == finishGarbled:
		return &Error{Cause: ErrGarbled, passing: true}
	}
	return nil
}

// closeTextCalls adds the calls that were left in the text, unless the server has parsed them too.
func (a *answer) closeTextCalls() error {
	words, calls, ok := a.textCalls.flush()
	if len(a.calls) > 0 {
		calls, ok = nil, true
	}
	if !ok && a.finish != finishLength {
		a.finish = finishGarbled
		return nil
	}
	for i, call := range calls {
		a.size -= len(call.Name) + len(call.Arguments) // counted as text already
		if err := a.addCall(&i, abi.ToolCall{Function: call}); err != nil {
			return err
		}
	}
	a.show(words)
	return nil
}

// message returns the answer, with an id on each call that no other call in the request has.
func (a *answer) message(request Request) abi.ChatMessage {
	message := abi.ChatMessage{Role: abi.RoleAssistant, Content: a.text.String()}
	if len(a.calls) == 0 {
		return message
	}
	taken := map[string]bool{"": true}
	for _, earlier := range request.Messages {
		taken[earlier.ToolCallID] = true
	}
	for _, partial := range a.calls {
		call := partial.ToolCall
		call.Type = "function"
		if call.Function.Arguments = partial.arguments.String(); strings.TrimSpace(call.Function.Arguments) == "" {
			call.Function.Arguments = "{}"
		}
		for n := len(taken); taken[call.ID]; n++ {
			// Nine letters and digits, which is all that Mistral's templates accept.
			call.ID = fmt.Sprintf("c%08x", crc32.ChecksumIEEE(fmt.Append(nil, n, call.Function.Name)))
		}
		taken[call.ID] = true
		message.ToolCalls = append(message.ToolCalls, call)
	}
	first := &message.ToolCalls[0]
	first.ExtraContent = a.reasoning.carry(a.origin, first.ExtraContent)
	return message
}

// usage is what the provider reported, or else an estimate, and says which. An attempt that is not
// billed costs nothing, unless the model had begun.
func (a *answer) usage(request Request, billed bool) (usage Usage, estimated bool) {
	usage = Usage{In: a.in, Out: a.out}
	if usage.Out == 0 {
		usage.Out = tokensIn(a.size + a.reasoning.textSize)
	}
	if estimated = usage.In == 0 && (billed || usage.Out > 0); estimated {
		usage.In = request.Tokens()
	}
	return usage, estimated
}
