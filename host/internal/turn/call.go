package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/slots"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/sandbox"
)

// smallAnswer is the size of an answer that even an agent with no room left on the trail may give.
const smallAnswer = 16 << 10

// guestInput is a handler's input, whole and as the trail keeps it.
type guestInput struct {
	handler  roster.Handler
	export   string
	whole    []byte
	recorded []byte
	history  *record.HistoryRef
	// visit, which is nil for baton_accept, is told what the call has read.
	visit *visit
	// author is set if the input is another plugin's words, for a guard to judge.
	author string
}

// caller gives a plugin's host calls what they need of the turn, in any export.
func (t *turn) caller(plugin *roster.Agent) hostcall.Caller {
	caller := hostcall.Caller{
		Agent: plugin, Spender: record.Spender{Agent: plugin.Name}, Trail: &t.journal, Agents: t.agents, Who: t.who, Vault: t.vault, Files: &t.files,
		Identity: mcp.Caller{Owner: t.who.Owner, Org: t.agents.Org, Conversation: t.conversation.ID}, Context: t.origin.Context, Secrets: t.request.Secrets,
	}
	if t.userIsNamed() {
		caller.Identity.User = t.who.User
	}
	return caller
}

// outerAgent names the agent that holds the turn, if ctx is that of a call in progress, as a delegate's is.
func outerAgent(ctx context.Context) string {
	outer := ledger.AccountOf(ctx)
	return cmp.Or(outer.For, outer.Agent)
}

// errSuspended takes the place of the answer of a call that waits for a decision.
var errSuspended = errors.New("the call waits")

// call runs one of an agent's handlers, serves its host calls, and records all that a replay needs. The error is a
// *failure when the guest is at fault.
func (t *turn) call(ctx context.Context, caller hostcall.Caller, input guestInput) ([]byte, error) {
	agent, limits := caller.Agent, caller.Agent.Settings.Limits
	// A turn that nobody can send again waits where another would be refused.
	inSlot, slot, err := t.Slots.Enter(ctx, slots.Claim{
		Account:     ledger.Account{Agent: agent.Name, Key: t.who.Owner, For: outerAgent(ctx)},
		Concurrency: limits.Concurrency, Timeout: limits.Timeout, Patient: t.mustEnd(),
	})
	if err != nil {
		return nil, fmt.Errorf("calling %s: %w", agent.Name, err)
	}
	leave := sync.OnceValue(func() error { return t.leaveSlot(slot) })
	defer leave() //nolint:errcheck // The call has ended in a panic, or has not begun.
	if !t.Agents.Roster().Allows(agent) {
		return nil, errWithdrawn
	}
	inSlot, span := tracer.Start(inSlot, "guest call")
	defer span.End()

	caller.ID, caller.Budget, caller.Slot = t.journal.nextCallID(), &t.budget, slot
	slot.Keep(len(input.whole))
	t.cohorts.join(stage{agent.Name, input.export})
	dispatcher := t.Services.Open(caller)
	began := time.Now()
	result, err := input.handler(inSlot, roster.Call{Input: input.whole, World: dispatcher, Share: slot, Limits: limits})
	took := time.Since(began)
	slot.Keep(len(result.Answer))
	cutShort := leave()
	t.cohorts.join(stage{work: "answer"})
	stopped, isFailure := errors.AsType[*sandbox.Failure](err)
	if !isFailure || stopped.Kind != sandbox.KindTimeout && stopped.Kind != sandbox.KindCancelled {
		cutShort = nil // It had ended by itself.
	} else if hungUp(ctx) {
		cutShort = ctx.Err()
	}
	if err != nil && !isFailure || cutShort != nil && stopped.Stop != nil && stopped.Stop.Step == 0 {
		return nil, fmt.Errorf("calling %s: %w", agent.Name, cmp.Or(cutShort, err))
	}

	// The clock may have ended the call at the same moment.
	dispatcher.Suspended = dispatcher.Suspended && isFailure && stopped.Kind == sandbox.KindTrap
	entry := t.recordCall(ctx, dispatcher, input, result, stopped, took)
	if span.IsRecording() {
		span.SetAttributes(attribute.String("baton.agent", agent.Name), attribute.String("baton.export", input.export), attribute.Int64("baton.fuel", int64(result.Fuel)))
	}

	switch {
	case cutShort != nil:
		return nil, fmt.Errorf("calling %s: %w", agent.Name, cutShort)
	case dispatcher.Suspended:
		return nil, errSuspended
	case !isFailure && dispatcher.Behind():
		return nil, failed(abi.CodeTrap, "", "it returned before the point at which the turn had stopped")
	case isFailure:
		span.SetStatus(codes.Error, stopped.Kind)
		return nil, t.blame(ctx, agent, stopped, entry.Output, took)
	case !result.Answered:
		return nil, failed(abi.CodeOutcomeInvalid, "", "%s returned without writing an answer", input.export)
	case entry.AnswerOmitted != nil:
		return nil, failed(abi.CodeLimit, "", "its answer has %d bytes, but %s", len(result.Answer), hostcall.OverQuota(agent))
	}
	return result.Answer, nil
}

// recordCall puts a call that has ended on the trail and in the books.
func (t *turn) recordCall(ctx context.Context, d *hostcall.Dispatcher, input guestInput, result roster.Answer, stopped *sandbox.Failure, took time.Duration) record.Call {
	if input.visit != nil {
		input.visit.sources, input.visit.drafts = d.Sources, d.Drafts
	}
	entry := record.Call{
		ID: d.ID, Export: input.export, Digest: d.Agent.Digest, Sandbox: result.Sandbox,
		Input: input.recorded, History: input.history, Senses: d.Record,
		Answer: result.Answer, Answered: result.Answered, Failure: record.FailureOf(stopped), Fuel: result.Fuel,
		Micros: took.Microseconds(), Output: d.Close(ctx), Sources: d.Sources.Names(), Earlier: d.Earlier,
	}
	if d.Suspended {
		entry.Suspended, entry.Failure = true, nil
	}
	if size := len(result.Answer); size > smallAnswer && t.journal.Room(ctx, d.Agent, size) < size {
		entry.Answer, entry.AnswerOmitted = nil, record.Omit(result.Answer)
	}
	t.journal.Record(record.KindCall, d.Agent.Name, entry)
	if input.visit != nil {
		t.journal.discount(d.Agent.Name, input.visit.storedOnce)
	}
	if t.agents.Plugin(input.author) != nil {
		t.journal.moveStored(d.Agent.Name, input.author, len(t.journal.encode(entry.Input)))
	}
	t.journal.count(d.Agent.Name, func(u *store.Usage) {
		u.Fuel += result.Fuel
		u.Denials += int64(d.Denials)
		u.Micros += entry.Micros
	})
	if d.Spender.For == "" {
		t.budget.SettleTime(d.Agent.Name, took)
	}
	t.recordOverruns()
	return entry
}

// leaveSlot returns why the host cut the call short, if it did.
func (t *turn) leaveSlot(slot *slots.Slot) error {
	cause := slot.Leave()
	if slot.Keeps() {
		slot.OnEvict(t.stop)
		t.journal.Change(func() { t.kept = append(t.kept, slot) })
	}
	return cause
}

func (t *turn) releaseMemory() {
	for _, slot := range t.kept {
		slot.Release()
	}
}
