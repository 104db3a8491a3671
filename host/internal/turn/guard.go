package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/host/internal/turn/mask"
)

// passage is something that is about to pass the guards, as its author wrote it.
type passage struct {
	abi.GuardInput
	// request is an abi.ToolRequest or an abi.HTTPRequest.
	request any
	// author is empty for the user. A guard that rewrites the text becomes its author.
	author  string
	sources record.Sources
}

// block is a guard's no. Its words are its author's, which is nobody if the guard failed.
type block struct {
	guard, author, reason, text string
	sources                     record.Sources
}

// guardsAt lists the guards that stand at a place, for any of those agents.
func (t *turn) guardsAt(at string, agents ...string) (guards []config.Guard) {
	for _, guard := range t.Config.Guards {
		if guard.Covers(at, agents...) {
			guards = append(guards, guard)
		}
	}
	return guards
}

// screen puts a passage to each guard in turn, and changes it as they rewrite it. It returns the first block.
// Delegates call it side by side.
func (t *turn) screen(ctx context.Context, guards []config.Guard, p *passage) (*block, error) {
	for _, guard := range guards {
		answer, carried, err := t.askGuard(ctx, guard.Plugin, p)
		event := record.Guard{Guard: guard.Plugin, At: p.At, Verdict: answer.Verdict, Reason: answer.Reason}
		failed, isFailure := errors.AsType[*failure](err)
		switch {
		case isFailure:
			who := record.Spender{Agent: guard.Plugin}
			// An agent that has used up the turn's time or budget must not get past a guard that way.
			event.Allowed = guard.OnFailure == config.OnFailureAllow && ctx.Err() == nil && !t.budget.Exhausted(who)
			event.Verdict, event.Reason = record.VerdictFailed, failed.Error()
			t.recordFailure(who, failed)
		case err != nil:
			return nil, err
		case answer.Verdict == abi.VerdictAllow:
			continue
		}
		t.journal.Record(record.KindGuard, p.Agent, event)
		switch {
		case event.Verdict == abi.VerdictRewrite:
			p.Text, p.author, p.sources = answer.Text, guard.Plugin, carried
		case event.Verdict == abi.VerdictBlock:
			return &block{guard: guard.Plugin, author: guard.Plugin, reason: answer.Reason, text: answer.Text, sources: carried}, nil
		case !event.Allowed:
			return &block{guard: guard.Plugin}, nil
		}
	}
	return nil, nil
}

// askGuard calls baton_guard, and returns what its words carry. The error is a *failure if it gave no verdict.
func (t *turn) askGuard(ctx context.Context, name string, p *passage) (none abi.GuardAnswer, _ record.Sources, _ error) {
	guard := t.agents.Plugin(name)
	switch {
	case guard == nil:
		return none, nil, failed(abi.CodeUnavailable, "", "the guard %s is not serving; install it, or take it out of guards", name)
	case guard.Guard == nil:
		return none, nil, failed(abi.CodeUnavailable, "", "%s does not export %s; take it out of guards", name, abi.ExportGuard)
	}
	if why := policy.Barred(guard, p.sources); why != "" {
		return none, nil, failed(abi.CodeFlowForbidden, "", "the guard may not read this %s, since %s", p.At, why)
	}
	input, err := p.shown(t.crossing(p.author, guard))
	if err != nil {
		return none, nil, err
	}
	if input.Data != nil { // A guard that rewrites the text is not the author of the data.
		writer := p.Agent
		if p.At == abi.AtMessage {
			writer = ""
		}
		input.Data = t.crossing(writer, guard).JSON("", input.Data)
	}
	input.Config, input.Attached, input.Attachments = guard.Config, len(p.Attachments), t.files.Readable(guard, p.Attachments)
	input.Can = slices.DeleteFunc(hostcall.Can(guard, nil), func(name string) bool { return name == abi.ImportDelegate })
	encoded, err := record.Encode(input)
	if err != nil {
		return none, nil, err
	}

	v := &visit{agent: guard}
	caller := t.caller(guard)
	caller.Judging, caller.Frame, caller.Trail = &input, &record.Frame{Sources: withoutSelf(guard, p.sources)}, aside{&t.journal}
	caller.Turn = &abi.Turn{ID: opaque(t.conversation.Salt, "guard", guard.Namespace(), strconv.Itoa(t.result.Turn), string(encoded))}
	caller.Await = func(_ *record.Gate, needs []policy.Need, _ *record.HeldCall) *abi.Error {
		if len(needs) == 0 {
			return nil
		}
		return abi.Errorf(abi.CodeDenied, "it needs approval, and a guard's call cannot wait for that")
	}
	t.journal.count(name, turns)
	t.budget.Ask(caller.Spender)
	answer, err := t.call(ctx, caller, guestInput{handler: guard.Guard, export: abi.ExportGuard, recorded: encoded, whole: encoded, visit: v, author: p.author})
	if err != nil {
		return none, nil, err
	}
	verdict, problems := validate.GuardAnswer(answer, p.At)
	most := maxText
	if p.At == abi.AtMessage && verdict.Verdict == abi.VerdictRewrite {
		most = int(t.Config.Turn.MessageSize)
	}
	switch {
	case len(problems) > 0:
		return none, nil, &failure{problems: problems}
	case len(verdict.Text) > most && verdict.Verdict == abi.VerdictRewrite:
		return none, nil, failed(abi.CodeOutcomeInvalid, "text", "has %d bytes, and a %s may have %d", len(verdict.Text), p.At, most)
	case len(verdict.Text) > most:
		verdict.Text = ""
	}
	return verdict, v.carried(), nil
}

// shown is the passage as one guard may see it.
func (p *passage) shown(crossing mask.Crossing) (input abi.GuardInput, err error) {
	input = p.GuardInput
	input.Text, input.Envelope = crossing.Text(p.Text), crossing.Envelope(p.Envelope)
	switch request := p.request.(type) {
	case abi.ToolRequest:
		request.Arguments = crossing.JSON("", request.Arguments)
		input.Request, err = record.Encode(request)
	case abi.HTTPRequest:
		input.Request, err = record.Encode(crossing.HTTPRequest(request))
	}
	return input, err
}

// explainBlock words a block for the agent whose envelope or call it stopped, and returns what those words carry.
func (t *turn) explainBlock(b *block, reader *roster.Agent) (string, record.Sources) {
	// A reason that was cut short may end in a part of a value, which no mask finds.
	cut := strings.HasSuffix(b.reason, "…") && t.Masks.ReadsAny(b.author)
	switch {
	case b.author == "":
		return fmt.Sprintf("the guard %s could not judge it", b.guard), nil
	case b.reason == "" || cut || policy.Barred(reader, b.sources) != "":
		return fmt.Sprintf("the guard %s blocked it", b.guard), nil
	}
	return fmt.Sprintf("the guard %s blocked it: %s", b.guard, t.crossing(b.author, reader).Text(b.reason)), b.sources
}

// TryGuard runs one guard on one input, in a conversation of its own that has a trail and no turn. It is for a
// vendor's tests. The error says why the guard gave no verdict.
func (r *Runner) TryGuard(ctx context.Context, guard string, input abi.GuardInput, files ...media.File) (abi.GuardAnswer, error) {
	request := Request{Conversation: NewConversationID(), Attachments: files}
	if err := request.checkAttachments(r.Config.Attachments); err != nil {
		return abi.GuardAnswer{}, err
	}
	c, err := r.claim(ctx, request.Conversation, r.Services.Store.Acquire)
	if err != nil {
		return abi.GuardAnswer{}, err
	}
	defer c.release()
	t, err := r.begin(ctx, c, request)
	if err != nil {
		return abi.GuardAnswer{}, err
	}
	defer t.releaseMemory()
	defer t.abandon(ctx)
	if input.Attachments, err = t.admitAttachments(ctx); err != nil {
		return abi.GuardAnswer{}, err
	}
	bounded, cancel := t.bound(ctx)
	defer cancel()
	answer, _, err := t.askGuard(bounded, guard, &passage{GuardInput: input})
	return answer, err
}
