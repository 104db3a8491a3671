package turn

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
)

// message is the user's message, as the guards have left it.
func (t *turn) message() string { return cmp.Or(t.Rewritten, t.origin.Message) }

// screenMessage puts the message to the guards that have not had it: before routing to those that stand for all
// agents, and then on its way into each agent. It reports whether the turn goes on.
func (t *turn) screenMessage(ctx context.Context, receiver *roster.Agent) (bool, error) {
	name, guards := t.session.Active, t.guardsAt(abi.AtMessage)
	if receiver != nil {
		name, guards = receiver.Name, t.guardsAt(abi.AtMessage, receiver.Name)
	} else if first, _ := policy.First(t.agents.Config(), t.agents, t.origin.Agent, name); first != nil {
		name = first.Name
	}
	guards = slices.DeleteFunc(guards, func(guard config.Guard) bool { return slices.Contains(t.Screened, guard.Plugin) })
	input := abi.GuardInput{At: abi.AtMessage, Agent: name, Text: t.message(), Data: t.origin.Data, Attachments: t.origin.Attachments}
	p := passage{GuardInput: input, author: t.Rewriter, sources: t.RewrittenBy}
	stopped, err := t.screen(ctx, guards, &p)
	if err != nil {
		return false, err
	}
	for _, guard := range guards {
		t.Screened = append(slices.Clip(t.Screened), guard.Plugin)
	}
	if p.author != "" {
		t.Rewritten, t.Rewriter, t.RewrittenBy = p.Text, p.author, p.sources
	}
	if stopped == nil && receiver != nil {
		// The user's own words would get round the guard, so there is nothing to give it.
		if why := policy.Barred(receiver, t.RewrittenBy); why != "" {
			t.journal.defect(t.Rewriter, record.Defect{Problems: problem(abi.CodeFlowForbidden, "text", "%s", why), To: receiver.Name})
			stopped = &block{}
		}
	}
	if stopped != nil {
		t.unread = true
		t.endBlocked(stopped)
	}
	return stopped == nil, nil
}

// screenReply puts what an agent has to say to the guards, and returns what the user may hear. It reports whether
// the turn goes on.
func (t *turn) screenReply(ctx context.Context, v *visit, outcome abi.Outcome) (string, bool, error) {
	name, text := v.agent.Name, outcome.Text
	guards := t.guardsAt(abi.AtReply, name)
	if len(guards) == 0 || strings.TrimSpace(text) == "" && v.forUser == nil && (outcome.Kind != abi.KindTransfer || outcome.Data == nil) {
		return text, true, nil
	}
	p := passage{GuardInput: abi.GuardInput{At: abi.AtReply, Agent: name, Text: text, Data: outcome.Data, Attachments: v.forUser}, author: name, sources: v.carried()}
	stopped, err := t.screen(ctx, guards, &p)
	switch {
	case err != nil:
		return "", false, err
	case stopped != nil:
	case p.Text == text:
		return text, true, nil
	case policy.Barred(v.agent, p.sources) != "": // It would read that in its history, and its links would be allowed.
		t.journal.defect(p.author, record.Defect{Problems: problem(abi.CodeFlowForbidden, "text", "%s", policy.Barred(v.agent, p.sources)), To: name})
		stopped = &block{}
	default:
		t.transcript.carries(name, p.sources)
		return t.crossing(p.author, v.agent).Text(p.Text), true, nil
	}
	t.result.Agent = name
	t.endBlocked(stopped)
	return "", false, nil
}

// endBlocked ends the turn with a guard's words, or else the host's, and leaves the pointer where the turn found it.
func (t *turn) endBlocked(b *block) {
	session, before := &t.session, t.before
	session.Active, session.Envelope, session.EnvelopeSources = before.Active, before.Envelope, before.EnvelopeSources
	session.Inherited, session.InheritedSources = before.Inherited, before.InheritedSources
	if strings.TrimSpace(b.text) == "" {
		t.end(record.StatusBlocked, t.Config.Replies.Blocked)
		return
	}
	t.result.Status = record.StatusBlocked
	t.transcript.quote(b.author, b.text)
}

// screenEnvelope puts an envelope, which may be nil, to the guards of its sender and of its receiver. A block is a rejection.
func (t *turn) screenEnvelope(ctx context.Context, sender *visit, to string, envelope *abi.Envelope) (*rejection, error) {
	from := sender.agent.Name
	guards := t.guardsAt(abi.AtEnvelope, from, to)
	if envelope == nil || len(guards) == 0 {
		return nil, nil
	}
	input := abi.GuardInput{At: abi.AtEnvelope, Agent: from, To: to, Envelope: envelope}
	stopped, err := t.screen(ctx, guards, &passage{GuardInput: input, author: from, sources: sender.carried()})
	if stopped == nil {
		return nil, err
	}
	reason, carried := t.explainBlock(stopped, sender.agent)
	return &rejection{problem(abi.CodeHandoffRejected, "envelope", "%s", reason), carried}, nil
}

// screenCall puts a tool's or an HTTP request to an agent's guards, and returns what its refusal carries.
func (t *turn) screenCall(ctx context.Context, agent *roster.Agent, request any, sources record.Sources) (record.Sources, *abi.Error) {
	at := abi.AtHTTP
	call, isTool := request.(abi.ToolRequest)
	if isTool {
		at = abi.AtTool
	}
	guards := t.guardsAt(at, agent.Name)
	if len(guards) == 0 {
		return nil, nil
	}
	if _, err := policy.ReadObject(call.Arguments); err != nil { // A guard and the tool might each read it their own way.
		return nil, abi.Errorf(abi.CodeInvalid, "the arguments must be a JSON object with no name twice")
	}
	stopped, err := t.screen(ctx, guards, &passage{GuardInput: abi.GuardInput{At: at, Agent: agent.Name}, request: request, author: agent.Name, sources: sources})
	if err != nil {
		return nil, abi.Errorf(abi.CodeUnavailable, "the call was not made, because its guard cannot take it now")
	} else if stopped == nil {
		return nil, nil
	}
	reason, carried := t.explainBlock(stopped, agent)
	return carried, abi.Errorf(abi.CodeDenied, "%s", reason)
}
