package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/budget"
	"github.com/baton/baton/sandbox"
)

// maxQuoted bounds a guest's words within a defect, in characters.
const maxQuoted = 600

var errTurnTimeout = errors.New("the turn ran out of time")

// failure is a guest's fault, as opposed to the host's or the caller's.
type failure struct {
	problems []abi.Problem
	// culprit is set if another agent brought it about, and blameless if nobody can be said to have.
	culprit   string
	blameless bool
}

func failed(code abi.Code, field, format string, args ...any) *failure {
	return &failure{problems: problem(code, field, format, args...)}
}

func (f *failure) Error() string {
	first := f.problems[0]
	return strings.TrimSpace(fmt.Sprintf("%s: %s", first.Code, strings.TrimSpace(first.Field+" "+first.Reason)))
}

var failureCodes = map[string]abi.Code{
	sandbox.KindTimeout:        abi.CodeTimeout,
	sandbox.KindCancelled:      abi.CodeTimeout,
	sandbox.KindOutOfFuel:      abi.CodeOutOfFuel,
	sandbox.KindOutOfMemory:    abi.CodeOutOfMemory,
	sandbox.KindAnswerTooLarge: abi.CodeOutcomeInvalid,

	remote.KindUnavailable: abi.CodeUnavailable,
	remote.KindDenied:      abi.CodeDenied,
	remote.KindLimit:       abi.CodeLimit,
	remote.KindInvalid:     abi.CodeOutcomeInvalid,
	remote.KindAgentError:  abi.CodeAgentError,
}

// blame names a guest's failure, with the line in which its runtime said why.
func (t *turn) blame(ctx context.Context, agent *roster.Agent, stopped *sandbox.Failure, output string, took time.Duration) *failure {
	switch outer := outerAgent(ctx); {
	case stopped.Kind == remote.KindNotApproved:
		return &failure{problems: problem(abi.CodeApprovalDenied, "", "the request to %s was not approved", agent.Name), blameless: true}
	case stopped.Kind != sandbox.KindTimeout || ctx.Err() == nil:
	case outer != "": // Whoever called it chose how much time it had.
		if took < budget.TimeAllowance(min(agent.Settings.Limits.Timeout, t.Config.Turn.Timeout)) {
			f := failed(abi.CodeTimeout, "", "%s ran out of the little time that it was left under %s", agent.Name, outer)
			f.blameless = true
			return f
		}
	case errors.Is(context.Cause(ctx), errTurnTimeout):
		if slowest := t.budget.Slowest(agent.Name); slowest != agent.Name {
			f := failed(abi.CodeTimeout, "", "%s took most of the turn's %s (turn.timeout), and left too little for %s", slowest, t.Config.Turn.Timeout, agent.Name)
			f.culprit = slowest
			return f
		}
	}
	message := stopped.Message
	for line := range strings.Lines(output) {
		if strings.Contains(line, "panic") || strings.HasPrefix(line, "fatal error") || strings.HasPrefix(line, "abort") {
			message += " (" + strings.TrimSpace(line) + ")"
			break
		}
	}
	return failed(cmp.Or(failureCodes[stopped.Kind], abi.CodeTrap), "", "%s", validate.Shorten(message, maxQuoted))
}

// recordFailure counts a failure against whoever caused it.
func (t *turn) recordFailure(who record.Spender, f *failure) {
	if t.budget.OrgSpent() {
		t.journal.defect("", record.Defect{Problems: append(problem(abi.CodeLimit, "", "%s", budget.ErrOrgSpent.Message), f.problems...)})
	} else if f.blameless {
		t.journal.defect("", record.Defect{Problems: f.problems})
	} else if !t.budget.Starved(who) {
		agent := cmp.Or(f.culprit, who.Agent)
		t.journal.defect(agent, record.Defect{Problems: f.problems})
		t.journal.count(agent, failures)
	}
}

// recordOverruns gives a defect to each agent that has left another too little of a limit.
func (t *turn) recordOverruns() {
	for _, overrun := range t.budget.Overruns() {
		t.journal.defect(overrun.Agent, record.Defect{Problems: problem(abi.CodeLimit, "", "%s", overrun.Reason)})
	}
}
