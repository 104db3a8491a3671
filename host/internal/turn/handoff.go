package turn

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/prompt"
)

// transfer carries out a transfer outcome. It returns the problems if it refuses; otherwise the
// move into the receiver, or no move when the turn has ended without one.
func (t *turn) transfer(ctx context.Context, sender *visit, outcome abi.Outcome) (*move, []abi.Problem, error) {
	from, role := sender.agent, outcome.To
	target := t.agents.Resolve(from, role)
	if problems := t.checkTarget(sender, outcome, target); problems != nil {
		return nil, append(problems, prompt.Standing(sender.drafts.Transfer.Doubts, outcome.Envelope)...), nil
	}
	if problems := t.checkSubstance(sender, target, outcome); problems != nil {
		return nil, problems, nil
	}

	escalating := target == abi.TargetHuman && t.Config.HasPeople()
	var next *move
	var open *validate.Checked
	if receiver := t.serving(target); receiver != nil {
		next = &move{to: receiver, via: record.ViaTransfer, from: from.Name}
	} else {
		var problems []abi.Problem
		if open, problems = t.checkUnaddressed(outcome); problems != nil {
			return nil, problems, nil
		}
		var err error
		if !escalating {
			next, err = t.routeTransfer(ctx, sender, role, open)
		}
		if err != nil {
			return nil, nil, err
		}
	}

	if next == nil {
		return t.transferToNoAgent(ctx, sender, outcome, open, escalating)
	}
	if problems, err := t.handOver(ctx, sender, outcome, next); problems != nil || err != nil {
		return nil, problems, err
	}
	return next, nil, nil
}

// transferToNoAgent passes the conversation to a person, or deals with a transfer that nobody can take.
func (t *turn) transferToNoAgent(ctx context.Context, sender *visit, outcome abi.Outcome, open *validate.Checked, escalating bool) (*move, []abi.Problem, error) {
	from, to := sender.agent, ""
	if escalating {
		to = abi.TargetHuman
	}
	envelope := t.stamp(sender, outcome.To, to, open, false)
	if escalating || t.fallsBackToHuman() {
		if rejected, err := t.screenEnvelope(ctx, sender, abi.TargetHuman, envelope); err != nil {
			return nil, nil, err
		} else if rejected != nil {
			sender.sources = sender.sources.With(rejected.sources...)
			return nil, rejected.problems, nil
		}
	}
	if escalating {
		t.giveAway(sender, outcome)
		t.escalate(from.Name, "the agent asked for a person", envelope)
		return nil, nil, nil
	}
	// The sender's parting words promise a handoff that is not happening.
	t.transcript.transferred(from.Name, outcome.To)
	return t.unrouted(from.Name, envelope), nil, nil
}

func (t *turn) checkTarget(sender *visit, outcome abi.Outcome, target string) []abi.Problem {
	from, role := sender.agent, outcome.To
	if !from.MayTransferTo(role) {
		allowed := slices.Compact(slices.Sorted(slices.Values(append(from.Roles(), abi.TargetRouter, abi.TargetHuman))))
		return problem(abi.CodeTargetNotDeclared, "to", "%.60q is not in the transfer table of %s; use one of: %s",
			role, from.Name, strings.Join(allowed, ", "))
	}
	if most := t.Config.Handoff.MaxHops; t.Hops >= most {
		return problem(abi.CodeHandoffLoop, "to", "this turn has been handed on %d times (handoff.max_hops); answer the user", most)
	}
	return t.checkLoop(sender, outcome, target)
}

// checkSubstance refuses an envelope that keeps what its sender's model had no ground to write. Its
// other faults are named too, since repairs are few.
func (t *turn) checkSubstance(sender *visit, target string, outcome abi.Outcome) []abi.Problem {
	doubted := prompt.Standing(sender.drafts.Transfer.Doubts, outcome.Envelope)
	if doubted == nil {
		return nil
	}
	rules := validate.Rules{TokenBudget: t.Config.Handoff.TokenBudget}
	if receiver := t.serving(target); receiver != nil {
		rules = t.rulesFor(sender, receiver)
	}
	_, others := checkEnvelope(outcome.Envelope, rules)
	return append(others, doubted...)
}

// checkUnaddressed checks an envelope whose receiver is not known yet. There may be none.
func (t *turn) checkUnaddressed(outcome abi.Outcome) (*validate.Checked, []abi.Problem) {
	if omitsEnvelope(outcome) {
		return nil, nil
	}
	checked, problems := checkEnvelope(outcome.Envelope, validate.Rules{TokenBudget: t.Config.Handoff.TokenBudget})
	return &checked, problems
}

func omitsEnvelope(outcome abi.Outcome) bool {
	return len(outcome.Envelope) == 0 && (outcome.To == abi.TargetRouter || outcome.To == abi.TargetHuman)
}

// routeTransfer has the router find the receiver. A repair goes to the receiver that it was made
// for, and the sender is told what that one accepts.
func (t *turn) routeTransfer(ctx context.Context, sender *visit, role string, open *validate.Checked) (*move, error) {
	if earlier := sender.routed[role]; earlier != nil {
		return earlier, nil
	}
	task := ""
	if open != nil && policy.RouterReads(t.Config, t.agents, sender.carried()) {
		task = t.toRouter(open.Envelope.Task, sender.carried())
	}
	next, err := t.askRouter(ctx, sender.agent.Name, task)
	if next == nil {
		return nil, err
	}
	if sender.routed == nil {
		sender.routed, sender.targets = map[string]*move{}, maps.Clone(sender.targets)
	}
	sender.routed[role], sender.targets[role] = next, next.to.AsTarget()
	return next, nil
}

// handOver completes next with an acknowledged envelope, or refuses the crossing.
func (t *turn) handOver(ctx context.Context, sender *visit, outcome abi.Outcome, next *move) ([]abi.Problem, error) {
	receiver := next.to
	if t.NotApproved != nil && t.NotApproved.To == receiver.Name {
		return t.NotApproved.Problems, nil
	}
	bare := omitsEnvelope(outcome)
	if forbidden := checkFlow(sender, receiver); forbidden != nil && !bare && t.Config.Handoff.OnDefect == config.OnDefectRoute && !slices.Contains(t.SaidNo, receiver.Name) {
		// No repair can take a source out of the sender, so the receiver gets the user's own words at once.
		t.refuseCrossing(sender.agent, outcome.To, sender.attempt, outcome.Envelope, forbidden)
		bare = true
	}
	if bare {
		if slices.Contains(t.SaidNo, receiver.Name) {
			return problem(abi.CodeHandoffRejected, "envelope", "%s has said no to this turn; send a repaired envelope", receiver.Name), nil
		}
		t.journal.Record(record.KindAck, receiver.Name, record.Ack{From: sender.agent.Name, By: record.AckByHost})
	} else {
		envelope, rejected, err := t.cross(ctx, sender, crossing{role: outcome.To, to: receiver, raw: outcome.Envelope})
		if err != nil {
			return nil, err
		} else if rejected != nil {
			if sender.sources = sender.sources.With(rejected.sources...); rejected.problems[0].Code == abi.CodeHandoffRejected {
				t.SaidNo = append(t.SaidNo, receiver.Name)
			}
			return rejected.problems, nil
		}
		next.envelope, next.sources = envelope.Envelope, sender.carried()
	}
	next.role = outcome.To
	t.noteHandoff(sender.agent.Name, receiver.Name)
	t.giveAway(sender, outcome)
	return nil, nil
}

func (t *turn) giveAway(sender *visit, outcome abi.Outcome) {
	t.noteLeaving(sender.agent.Name, t.hasAnswered(sender, outcome))
	t.tellUser(sender, outcome)
	t.transcript.transferred(sender.agent.Name, outcome.To)
}

// afterDefect follows handoff.on_defect, once a sender has used up its repairs.
func (t *turn) afterDefect(ctx context.Context, sender *roster.Agent) (*move, error) {
	t.noteLeaving(sender.Name, false)
	switch onDefect := t.Config.Handoff.OnDefect; {
	case t.NotApproved != nil:
		t.end(record.StatusOK, t.Config.Replies.NotApproved)
	case onDefect == config.OnDefectFail:
		t.fail(sender, nil)
	case onDefect == config.OnDefectHuman && t.Config.HasPeople():
		t.escalate(sender.Name, "its transfer was refused, and it did not repair it", nil)
	case t.Hops > t.Config.Handoff.MaxHops+1:
		return t.unrouted(sender.Name, nil), nil
	default:
		return t.route(ctx, sender.Name)
	}
	return nil, nil
}

// maxRefusedCopy bounds the copy of an envelope in its defect; the sender's call has the whole.
const maxRefusedCopy = 64 << 10

func (t *turn) refuseCrossing(sender *roster.Agent, role string, attempt int, envelope []byte, problems []abi.Problem) {
	defect := record.Defect{Problems: problems, To: validate.Shorten(role, maxQuoted), Attempt: attempt}
	if len(envelope) <= maxRefusedCopy {
		defect.Refused = envelope
	}
	t.journal.defect(sender.Name, defect)
}

func problem(code abi.Code, field, format string, args ...any) []abi.Problem {
	return []abi.Problem{{Code: code, Field: field, Reason: fmt.Sprintf(format, args...)}}
}
