package turn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/slots"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/sandbox"
)

// maxQuoted bounds a guest's words within a defect, in characters.
const maxQuoted = 600

// failure is a guest's fault, as opposed to the host's or the caller's.
type failure struct{ problems []abi.Problem }

func failed(code abi.Code, field, format string, args ...any) *failure {
	return &failure{problems: problem(code, field, format, args...)}
}

func (f *failure) Error() string {
	first := f.problems[0]
	return strings.TrimSpace(fmt.Sprintf("%s: %s", first.Code, strings.TrimSpace(first.Field+" "+first.Reason)))
}

// guestInput is a handler's input, whole and as the trail keeps it.
type guestInput struct {
	handler  roster.Handler
	export   string
	whole    []byte
	recorded []byte
	history  *record.HistoryRef
	// visit, which is nil for baton_accept, is told what the call has read.
	visit *visit
}

// caller gives a plugin's host calls what they need of the turn, in any export.
func (t *turn) caller(plugin *roster.Agent) hostcall.Caller {
	caller := hostcall.Caller{
		Agent: plugin, Trail: &t.journal, Agents: t.agents, Who: t.who, Vault: t.vault,
		Identity: mcp.Caller{Owner: t.who.Owner, Conversation: t.conversation.ID}, Context: t.origin.Context, Secrets: t.request.Secrets,
	}
	if t.userIsNamed() {
		caller.Identity.User = t.who.User
	}
	return caller
}

// errSuspended takes the place of the answer of a call that waits for a decision.
var errSuspended = errors.New("the call waits")

// call runs one of an agent's handlers, serves its host calls, and records all that a replay needs. The error is a
// *failure when the guest is at fault.
func (t *turn) call(ctx context.Context, caller hostcall.Caller, input guestInput) ([]byte, error) {
	agent, limits := caller.Agent, caller.Agent.Settings.Limits
	// A turn that nobody can send again waits where another would be refused.
	slot, err := t.slots.Enter(ctx, slots.Claim{
		Agent: agent.Name, Concurrency: limits.Concurrency, Timeout: limits.Timeout, Patient: t.mustEnd(),
	})
	if err != nil {
		return nil, fmt.Errorf("calling %s: %w", agent.Name, err)
	}
	defer slot.Leave()
	if !t.Agents.Roster().Allows(agent) {
		return nil, errWithdrawn
	}
	ctx, span := tracer.Start(ctx, "guest call")
	defer span.End()

	caller.ID, caller.Budget, caller.Slot = t.journal.nextCallID(), &t.budget, slot
	t.cohorts.join(stage{agent.Name, input.export})
	dispatcher := t.Services.Open(caller)
	began := time.Now()
	result, err := input.handler(ctx, roster.Call{Input: input.whole, World: dispatcher, Limits: limits})
	took := time.Since(began)
	t.cohorts.join(stage{work: "answer"})
	stopped, isFailure := errors.AsType[*sandbox.Failure](err)
	if err != nil && !isFailure {
		return nil, fmt.Errorf("calling %s: %w", agent.Name, err)
	}

	// The clock may have ended the call at the same moment.
	dispatcher.Suspended = dispatcher.Suspended && isFailure && stopped.Kind == sandbox.KindTrap
	if input.visit != nil {
		input.visit.sources, input.visit.drafts = dispatcher.Sources, dispatcher.Drafts
	}

	entry := record.Call{
		ID: caller.ID, Export: input.export, Digest: agent.Digest, Sandbox: result.Sandbox,
		Input: input.recorded, History: input.history, Senses: dispatcher.Record,
		Answer: result.Answer, Answered: result.Answered, Failure: record.FailureOf(stopped), Fuel: result.Fuel,
		Micros: took.Microseconds(), Output: dispatcher.Close(ctx), Sources: dispatcher.Sources.Names(), Earlier: dispatcher.Earlier,
	}
	if dispatcher.Suspended {
		entry.Suspended, entry.Failure = true, nil
	}
	t.journal.Record(record.KindCall, agent.Name, entry)
	t.journal.count(agent.Name, func(u *store.Usage) {
		u.Fuel += result.Fuel
		u.Denials += int64(dispatcher.Denials)
	})
	if span.IsRecording() {
		span.SetAttributes(attribute.String("baton.agent", agent.Name), attribute.String("baton.export", input.export), attribute.Int64("baton.fuel", int64(result.Fuel)))
	}

	switch {
	case dispatcher.Suspended:
		return nil, errSuspended
	case !isFailure && dispatcher.Behind():
		return nil, failed(abi.CodeTrap, "", "it returned before the point at which the turn had stopped")
	case isFailure:
		span.SetStatus(codes.Error, stopped.Kind)
		return nil, explain(stopped, entry.Output)
	case !result.Answered:
		return nil, failed(abi.CodeOutcomeInvalid, "", "%s returned without writing an answer", input.export)
	}
	return result.Answer, nil
}

var failureCodes = map[string]abi.Code{
	sandbox.KindTimeout:        abi.CodeTimeout,
	sandbox.KindCancelled:      abi.CodeTimeout,
	sandbox.KindOutOfFuel:      abi.CodeOutOfFuel,
	sandbox.KindOutOfMemory:    abi.CodeOutOfMemory,
	sandbox.KindAnswerTooLarge: abi.CodeOutcomeInvalid,
}

// explain names a guest's failure, with the line in which its runtime said why.
func explain(stopped *sandbox.Failure, output string) *failure {
	code, ok := failureCodes[stopped.Kind]
	if !ok {
		code = abi.CodeTrap
	}
	message := stopped.Message
	for line := range strings.Lines(output) {
		if strings.Contains(line, "panic") || strings.HasPrefix(line, "fatal error") || strings.HasPrefix(line, "abort") {
			message += " (" + strings.TrimSpace(line) + ")"
			break
		}
	}
	return failed(code, "", "%s", validate.Shorten(message, maxQuoted))
}
