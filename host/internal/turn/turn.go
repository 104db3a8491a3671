// Package turn runs the turns of conversations: it decides who answers, and holds every crossing
// between agents to the contract. Start with [Runner.Run], and read on at play.
package turn

import (
	"context"
	"errors"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
)

// maxRepairs is how often a sender is called again after a refusal.
const maxRepairs = 2

// move is a turn on its way into an agent.
type move struct {
	to  *roster.Agent
	via string
	// from held the conversation before, or gave the turn away.
	from string
	// role and envelope are set when from made a transfer.
	role     string
	envelope *abi.Envelope
	// sources is what the envelope, or the rejection, carries.
	sources record.Sources
	// rejection is set when a sender is called again because its transfer was not approved.
	rejection *abi.Rejection
	// again is set when the turn returns to an agent that has had it.
	again *visit
}

// play does what the turn is for. Most answer a user's message.
func (t *turn) play(ctx context.Context) error {
	t.noteStated()
	t.before = t.session
	if progress := t.origin.Progress; progress == nil || progress.Gathered == nil {
		t.transcript.say("", t.origin.Opening)
	}
	switch {
	case t.byHost != nil:
		t.byHost()
	case t.origin.Cause == record.CauseReply:
		t.reply()
	case t.origin.Cause == record.CauseHandBack:
		return t.handBack(ctx, *t.request.Staff.HandBack)
	case t.left.Tries > maxTries:
		t.giveUp()
	case t.origin.Progress != nil:
		return t.goOn(ctx, t.origin.Progress)
	case t.origin.Decision != nil:
		return t.afterDecision(ctx, *t.origin.Decision)
	case strings.TrimSpace(t.origin.Message) == ResetMessage:
		t.reset()
	case strings.TrimSpace(t.origin.Message) == ForgetMessage:
		t.forget()
	case t.session.Escalated:
		t.passToStaff()
	default:
		return t.answer(ctx)
	}
	return nil
}

func (t *turn) answer(ctx context.Context) error {
	t.clearStalePointer()
	t.before = t.session
	if passed, err := t.screenMessage(ctx, nil); !passed {
		return err
	}
	first, err := t.choose(ctx)
	if err != nil {
		return err
	}
	return t.follow(ctx, first)
}

// choose decides who runs first. It returns no move when it has ended the turn.
func (t *turn) choose(ctx context.Context) (*move, error) {
	switch first, via := policy.First(t.agents.Config(), t.agents, t.origin.Agent, t.session.Active); via {
	case record.ViaRouter:
		return t.route(ctx, t.session.Active)
	case record.ViaEntry:
		return t.moveTo(first, record.Route{Via: via}), nil
	default:
		return t.watched(ctx, first, via)
	}
}

// follow runs one agent after another, until one keeps the turn or the host ends it.
func (t *turn) follow(ctx context.Context, next *move) error {
	for next != nil {
		passed, err := t.screenMessage(ctx, next.to)
		if !passed || t.hold(next) {
			return err
		}
		if next, err = t.run(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

// run gives the turn to one agent, and returns the move by which it leaves that agent, if any.
func (t *turn) run(ctx context.Context, m *move) (*move, error) {
	if t.serving(m.to.Name) == nil {
		return t.goOnWithout(ctx, m.to)
	}
	return t.stay(ctx, t.enter(m))
}

// stay calls the agent that holds the turn, and again for each repair.
func (t *turn) stay(ctx context.Context, visit *visit) (*move, error) {
	for t.holder = visit; ; visit.attempt++ {
		outcome, err := t.handle(ctx, visit)
		waits := errors.Is(err, errSuspended)
		if errors.Is(err, errWithdrawn) {
			return t.goOnWithout(ctx, visit.agent)
		}
		if failed, ok := errors.AsType[*failure](err); ok {
			t.fail(visit.agent, failed)
			return nil, nil
		} else if err != nil && !waits {
			return nil, err
		}
		var passed bool
		if outcome.Text, passed, err = t.screenReply(ctx, visit, outcome); !passed {
			return nil, err
		}
		if waits {
			t.transcript.say(visit.agent.Name, outcome.Text)
			t.suspend(visit)
			return nil, nil
		}
		t.judge(visit, outcome)
		if outcome.Kind != abi.KindTransfer {
			t.conclude(visit, outcome)
			return nil, nil
		}

		if next, repair, err := t.leave(ctx, visit, outcome); !repair {
			return next, err
		}
	}
}

// leave carries out a transfer outcome. If that is refused, it reports whether the sender gets to repair it.
func (t *turn) leave(ctx context.Context, sender *visit, outcome abi.Outcome) (_ *move, repair bool, _ error) {
	next, problems, err := t.transfer(ctx, sender, outcome)
	if len(problems) == 0 {
		return next, false, err
	}
	t.refuseCrossing(sender.agent, outcome.To, sender.attempt, outcome.Envelope, problems)
	if isLoop(problems) && sender.modelTransferred() {
		if back := t.leaveWithLikeliest(sender.agent.Name); back != nil {
			return back, false, nil
		}
		sender.duty.MustAnswer = true
	}
	if sender.attempt > maxRepairs {
		next, err := t.afterDefect(ctx, sender.agent)
		return next, false, err
	}
	sender.rejection = &abi.Rejection{To: outcome.To, Attempt: sender.attempt, Envelope: outcome.Envelope, Problems: problems}
	return nil, true, nil
}

// conclude ends the turn with an agent's reply, or its word that it is done.
func (t *turn) conclude(v *visit, outcome abi.Outcome) {
	agent := v.agent
	if v.cutOff() {
		t.journal.defect(agent.Name, record.Defect{Problems: problem(abi.CodeAnswerCutOff, "text", "the model ran out of tokens before its answer ended; raise its max_tokens")})
	}
	t.tellUser(v, outcome)
	t.result.Status, t.result.Agent = record.StatusOK, agent.Name
	if !t.transcript.spoke(agent.Name) {
		t.transcript.say("", t.Config.Replies.Done)
	}
	if outcome.Kind == abi.KindReply {
		t.pointAt(agent.Name)
		return
	}
	delete(t.session.States, agent.Name)
	t.clearPointer()
}

// tellUser passes on what an outcome has for the user, and for their application.
func (t *turn) tellUser(v *visit, outcome abi.Outcome) {
	t.transcript.say(v.agent.Name, outcome.Text)
	t.result.Attachments = append(t.result.Attachments, v.forUser...)
	if len(outcome.Data) == 0 {
		return
	}
	if t.result.Data = outcome.Data; outcome.Kind == abi.KindTransfer {
		t.result.TransferData = with(t.result.TransferData, v.agent.Name, outcome.Data)
	}
}

// fail ends the turn with an agent's failure.
func (t *turn) fail(agent *roster.Agent, failed *failure) {
	if failed != nil && failed.problems[0].Code == abi.CodeApprovalDenied {
		t.endUnsent()
		return
	}
	if failed != nil {
		t.recordFailure(record.Spender{Agent: agent.Name}, failed)
	} else if !t.budget.OrgSpent() {
		t.journal.count(agent.Name, failures)
	}
	delete(t.session.States, agent.Name)
	t.clearPointer()
	t.result.Agent = agent.Name
	t.end(record.StatusFailed, t.Config.Replies.Failed)
}

// failAsHost ends the turn with a failure for which no agent is counted.
func (t *turn) failAsHost(cause string) {
	t.journal.defect("", record.Defect{Problems: problem(abi.CodeUnavailable, "", "%s", cause)})
	t.clearPointer()
	t.end(record.StatusFailed, t.Config.Replies.Failed)
}

// end ends the turn with the host's own words.
func (t *turn) end(status, text string) {
	t.result.Status = status
	t.transcript.say("", text)
}
