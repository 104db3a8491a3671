package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/textfile"
	"github.com/baton/baton/host/internal/turn"
)

const scriptedConversation = "script"

// play runs a scripted conversation up to its first turn at fault, after which the rest would prove nothing.
func (s *subject) play(ctx context.Context, c conversation) (Result, error) {
	result := Result{Name: c.Name, File: c.file, Status: Failed}
	scriptedModel := slices.ContainsFunc(c.Turns, func(t scriptedTurn) bool { return t.Model != nil })
	st, err := s.openStage(ctx, c.setting, scriptedModel)
	if refused, ok := errors.AsType[refusal](err); ok {
		result.Message, result.Fix = c.at("config", refused.Error()), "Give the conversation a `config` that suits the plugin."
		return result, nil
	} else if err != nil {
		return result, err
	}
	defer st.close()
	if err := st.shareFacts(ctx, scriptedConversation); err != nil {
		return result, err
	}

	for i, t := range c.Turns {
		path := fmt.Sprintf("turns[%d]", i)
		seen, err := st.take(ctx, t)
		if turn.IsCallersFault(err) {
			result.Message, result.Fix = c.at(path, err.Error()), "Mend the script."
			return result, nil
		} else if err != nil {
			return result, err
		}

		var faults []string
		fail := func(key, format string, args ...any) {
			faults = append(faults, c.at(path+"."+key, fmt.Sprintf(format, args...)))
		}
		input := "user"
		if t.Guard != nil {
			input = "guard"
		}
		st.world.check(seen, input, fail)
		t.Expect.check(seen, st.world.prompts.String(), func(key, format string, args ...any) { fail("expect."+key, format, args...) })
		if blocked := st.obstacleTo(seen); blocked.model && !scriptedModel {
			result.Status, result.Message = Skipped, blocked.reason
			result.Fix = "Script the model's replies under `model`, or test without one with `deny: [model]`, or configure one in baton.yaml."
			return result, nil
		}
		if len(faults) > 0 {
			result.Message, result.Details = faults[0], slices.Concat(some(faults[1:]), seen.toolCrash, seen.crash)
			result.Fix = fmt.Sprintf("Change the plugin's answer to %s, or the script if that is what is wrong.", t.summary())
			return result, nil
		}
	}
	result.Status, result.Message = Passed, fmt.Sprintf("%d of %[1]d turns went as scripted", len(c.Turns))
	return result, nil
}

// take plays one turn, against its own replies.
func (st *stage) take(ctx context.Context, t scriptedTurn) (*witness, error) {
	st.world.load(t.replies)
	if t.Guard != nil {
		files, err := loadAll(t.Guard.Attachments)
		if err != nil {
			return nil, err
		}
		return st.judge(ctx, t.Guard.ready, files...)
	}
	files, err := loadAll(t.Attachments)
	if err != nil {
		return nil, err
	}
	request := turn.Request{Conversation: scriptedConversation, Message: t.User, Data: t.Data, Attachments: files}
	if t.Envelope == nil {
		return st.say(ctx, request, nil)
	}
	envelope, err := filledEnvelope(t.Envelope)
	if err != nil {
		return nil, err
	}
	return st.say(ctx, request, envelope)
}

func (t scriptedTurn) summary() string {
	switch {
	case t.Guard == nil && t.User == "":
		return "this turn"
	case t.Guard == nil:
		return quote(t.User)
	case t.Guard.Text != "":
		return quote(t.Guard.Text)
	}
	return "this " + keyByPlace[t.Guard.At]
}

// at words a fault with the file and line of a key of the conversation.
func (c conversation) at(key, message string) string {
	return (&textfile.Fault{File: c.file, Line: c.document.Line(c.path + "." + key), Path: key, Message: message}).Error()
}

// check reports the calls that had no reply, and the replies that no call asked for. input is the key of
// what the plugin was given.
func (w *world) check(seen *witness, input string, fail complain) {
	for _, call := range w.unscripted {
		fail(input, "the script has no reply to %s", call)
	}
	unused := func(key, importName, reply string) {
		if refusal := seen.refusals[importName]; refusal != nil && refusal.Code != abi.CodeUnavailable {
			fail(key, "the host refused the plugin's call: %v", refusal)
		} else {
			fail(key, "the plugin never asked for %s", reply)
		}
	}
	if len(w.left.Model) > 0 {
		unused("model", abi.ImportModel, fmt.Sprint("model reply ", w.modelCalls+1))
	}
	for _, reply := range w.left.HTTP {
		unused("http", abi.ImportHTTP, quote(reply.URL))
	}
	for _, reply := range w.left.Tools {
		unused("tools", abi.ImportTool, quote(reply.Name))
	}
}
