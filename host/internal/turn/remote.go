package turn

import (
	"maps"

	"github.com/baton/baton/host/internal/storage/record"
)

// leaveRemoteContexts gives a branch new contexts with remote agents, whose servers cannot go back to an earlier turn.
func (t *turn) leaveRemoteContexts() {
	if t.origin.Parent == t.conversation.Turns {
		return
	}
	maps.DeleteFunc(t.session.States, func(name string, _ record.State) bool {
		agent := t.agents.Agent(name)
		return agent != nil && agent.Remote != nil
	})
}

// endUnsent ends a turn whose request to a remote agent was not approved. Nobody has failed.
func (t *turn) endUnsent() {
	t.clearPointer()
	t.end(record.StatusOK, t.Config.Replies.NotApproved)
}
