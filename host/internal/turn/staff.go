package turn

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
)

// Staff is a reply, whose words and files are the request's Message and Attachments, or else a hand-back.
type Staff struct {
	// Name says who it is, for the trail.
	Name     string
	HandBack *HandBack
}

// HandBack ends an escalation. To is an agent or a role, which gets the envelope and the user's next message.
// With "router" or no name, that message is routed, and there is no envelope.
type HandBack struct {
	To       string
	Envelope json.RawMessage
}

// RefusedError is the ErrInvalid of a hand-back that cannot cross.
type RefusedError struct{ Problems []abi.Problem }

func (e *RefusedError) Error() string {
	reasons := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		reasons[i] = strings.TrimSpace(p.Field+" "+p.Reason) + " (" + string(p.Code) + ")"
	}
	return "the hand-back was refused: " + strings.Join(reasons, "; ")
}

func (e *RefusedError) Unwrap() error { return ErrInvalid }

// subject tells one request of the staff's from another, and from a user's.
func (s *Staff) subject() []string {
	switch {
	case s == nil:
		return nil
	case s.HandBack == nil:
		return []string{record.CauseReply}
	}
	return []string{record.CauseHandBack, s.HandBack.To, string(s.HandBack.Envelope)}
}

// person stands for the staff where the rules of a crossing ask for a sender.
var person = &roster.Agent{Entry: roster.Entry{Name: abi.TargetHuman}}

// receiveStaff makes this a person's turn. It has no message, and enters no agent's history.
func (t *turn) receiveStaff(ctx context.Context) (err error) {
	if !t.latest.Escalated {
		return fmt.Errorf("%w: this conversation is not with the staff; it was never escalated, or has been handed back or reset", ErrConflict)
	}
	t.followLatest()
	t.origin.Cause, t.origin.Message, t.result.Agent = record.CauseReply, "", abi.TargetHuman
	if t.request.Staff.HandBack != nil {
		t.origin.Cause = record.CauseHandBack
	}
	t.result.Attachments, err = t.admitAttachments(ctx)
	return err
}

// reply gives the user a person's words. No link is taken out of them, as none is out of the host's.
func (t *turn) reply() {
	ticket := record.Ticket{Turn: t.origin.Parent, At: t.previousAt}
	if t.session.Ticket != nil {
		ticket = *t.session.Ticket
	}
	ticket.Staff, t.session.Ticket = t.request.Staff.name(), &ticket
	t.end(record.StatusEscalated, t.request.Message)
}

func (s *Staff) name() string {
	switch {
	case s == nil:
		return ""
	case s.Name == "":
		return "operator"
	}
	return s.Name
}

// handBack ends an escalation. No agent answers, since the person has dealt with all that the user said.
func (t *turn) handBack(ctx context.Context, back HandBack) error {
	if len(back.Envelope) > 0 && string(back.Envelope) != "null" || back.To != "" && back.To != abi.TargetRouter {
		switch problems, err := t.crossFromStaff(ctx, back); {
		case err != nil:
			return err
		case problems != nil:
			return &RefusedError{problems}
		}
	}
	t.endEscalation("it was handed back")
	t.end(record.StatusOK, t.Config.Replies.HandedBack)
	return nil
}

// crossFromStaff points the conversation at the receiver of a person's envelope, unless that is refused.
func (t *turn) crossFromStaff(ctx context.Context, back HandBack) ([]abi.Problem, error) {
	receiver, problems := t.receiverOf(back)
	if problems != nil {
		return problems, nil
	}
	sender := &visit{agent: person}
	envelope, rejected, err := t.cross(ctx, sender, crossing{role: back.To, to: receiver, raw: back.Envelope})
	if err != nil {
		return nil, err
	} else if rejected != nil {
		return rejected.problems, nil
	}
	if rule, why := policy.Approval(t.agents.Config(), person.Name, receiver.Name, envelope.Envelope, t.at); rule != nil {
		return problem(abi.CodeApprovalRequired, "to", "%s; hand back to another agent, or to router with no envelope", why), nil
	}
	t.noteEpoch(receiver)
	t.journal.edge(person.Name, receiver.Name, record.ViaTransfer)
	t.deliver(&move{to: receiver, from: person.Name, envelope: envelope.Envelope, sources: sender.carried()})
	return nil, nil
}

// receiverOf finds the agent that a hand-back names. For the router, that is the one whose scope fits the envelope's task.
func (t *turn) receiverOf(back HandBack) (*roster.Agent, []abi.Problem) {
	name, why := t.agents.Resolve(person, back.To), fmt.Sprintf("%.60q is no agent that is serving", back.To)
	if back.To == "" || back.To == abi.TargetRouter {
		checked, problems := checkEnvelope(back.Envelope, validate.Rules{TokenBudget: t.Config.Handoff.TokenBudget})
		if problems != nil {
			return nil, problems
		}
		name, why = t.agents.Router.RouteLocally(checked.Envelope.Task).Agent, "the router has no agent for the envelope's task"
	}
	if receiver := t.serving(name); receiver != nil {
		return receiver, nil
	}
	return nil, problem(abi.CodeTargetNotDeclared, "to", "%s; use one of: %s", why, strings.Join(t.agents.Names(), ", "))
}
