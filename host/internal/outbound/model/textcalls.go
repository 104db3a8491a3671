package model

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/baton/baton/abi"
)

const (
	callOpen  = "<tool_call>"
	callClose = "</tool_call>"
)

// callStart tells a call that was never closed from a sentence that mentions the tag.
var callStart = regexp.MustCompile(`^\s*($|[{\[<]|[\w-]+\s*($|[<{(]))`)

// callFilter holds back an answer from its first <tool_call> on. Models write calls so, and a server
// without the right parser leaves them in the text.
type callFilter struct {
	tools   []abi.Tool
	partial string // may begin the tag
	held    strings.Builder
	// fenced is set within a Markdown code block, where a call is an example. ticks counts the latest backticks.
	fenced bool
	ticks  int
}

// pass returns as much of the text so far as is known to come before any call.
func (f *callFilter) pass(text string) string {
	if f.held.Len() > 0 {
		f.held.WriteString(text)
		return ""
	}
	text, f.partial = f.partial+text, ""
	for at := range len(text) {
		if f.ticks++; text[at] != '`' {
			f.ticks = 0
		}
		switch rest := text[at:]; {
		case f.ticks == len("```"):
			f.fenced = !f.fenced
		case f.fenced:
		case strings.HasPrefix(rest, callOpen):
			f.held.WriteString(rest)
			return text[:at]
		case strings.HasPrefix(callOpen, rest):
			f.partial = rest
			return text[:at]
		}
	}
	return text
}

// flush returns the calls in what was held, and the words around them. It stops at a call that
// cannot be read.
func (f *callFilter) flush() (words string, calls []abi.FunctionCall, ok bool) {
	var text strings.Builder
	rest := f.partial + f.held.String()
	lastClose := strings.LastIndex(rest, callClose)
	for size := len(rest); ; {
		before, after, found := strings.Cut(rest, callOpen)
		text.WriteString(before)
		if !found {
			return text.String(), calls, true
		}
		body := strings.TrimLeft(after, blanks)
		closed := size-len(after) <= lastClose
		quoted := strings.HasPrefix(after, "`") && !strings.HasPrefix(after, "```")
		if quoted || !closed && !callStart.MatchString(after) {
			text.WriteString(callOpen) // only a mention of the tag
			rest = after
			continue
		}
		more, after, ok := readJSONCalls(body)
		if !ok {
			more, after, ok = readTaggedCall(body, f.tools)
		}
		if calls = append(calls, more...); !ok || len(calls) > maxToolCalls {
			return text.String(), calls, ok
		}
		// Servers drop the closing tag if it is a stop word.
		rest = strings.TrimLeft(strings.TrimPrefix(after, callClose), blanks)
	}
}

// readJSONCalls reads objects and lists of them, as Hermes and Qwen write.
func readJSONCalls(text string) (calls []abi.FunctionCall, rest string, ok bool) {
	type written struct {
		Name                  string
		Arguments, Parameters jsonText
		Function              *written
	}
	for strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		list := make([]written, 1)
		var target any = &list[0]
		if text[0] == '[' {
			target = &list
		}
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.Decode(target) != nil {
			return nil, "", false
		}
		for _, call := range list {
			if call = *cmp.Or(call.Function, &call); call.Name == "" {
				return nil, "", false
			}
			calls = append(calls, abi.FunctionCall{Name: call.Name, Arguments: string(cmp.Or(call.Arguments, call.Parameters))})
		}
		text, ok = strings.TrimLeft(text[decoder.InputOffset():], blanks+","), true
	}
	return calls, text, ok
}
