package turn

import (
	"context"
	"hash/fnv"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/store"
)

// pin gives the turn its agents, for as long as the claim lasts. The conversation decides which, whoever asks for the turn.
func (t *turn) pin(ctx context.Context, c *claim) error {
	audience := roster.Audience{Org: store.OrgOf(t.who.Owner), Trials: t.latest.Trials}
	if fork := t.request.Position.Fork; t.conversation.Turns == 0 && fork != nil {
		audience.Trials = fork.Session.Trials
	} else if t.conversation.Turns == 0 {
		audience.Trials = t.Agents.Roster().Draw(audience.Org, t.lot)
	}
	agents, unpin, err := t.Agents.PinFor(ctx, audience)
	if err != nil {
		return err
	}
	c.also(unpin)
	t.agents, t.trials = agents, agents.StillOnTrial(audience.Trials)
	return nil
}

// lot is the same for a first turn that is tried again, on any replica, and no caller can foresee it.
func (t *turn) lot(version *roster.Agent) int {
	hash := fnv.New32a()
	hash.Write([]byte(opaque(t.Secret, "trial", version.Name, version.Digest, t.conversation.ID)))
	return int(hash.Sum32() % 100)
}
