package labels

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/store"
)

// messageID is a turn's position and the start of its hash, so that a mistyped id names no other message.
func messageID(turn store.PlacedTurn) string {
	return fmt.Sprintf("m%s%.2x", strconv.FormatInt(turn.Position, 36), turn.Hash)
}

// proposalID names a message and the agent proposed for it, or nil for nobody. To accept it is therefore to accept
// what the operator read, whatever has been learnt or installed since.
func proposalID(turn store.PlacedTurn, agent *roster.Agent) string {
	namespace := ""
	if agent != nil {
		namespace = agent.Namespace()
	}
	digest := sha256.Sum256([]byte(string(turn.Hash) + namespace))
	return fmt.Sprintf("%s-%x", messageID(turn), digest[:3])
}

// proposedBy undoes proposalID.
func proposedBy(id string, turn store.PlacedTurn, agents *roster.Roster) (*roster.Agent, error) {
	if !strings.Contains(id, "-") {
		return nil, fmt.Errorf("%w: %s names a message and no proposal; accept an id from the review, or name the agent", store.ErrInvalid, id)
	}
	for _, agent := range append([]*roster.Agent{nil}, agents.Agents...) {
		if proposalID(turn, agent) == id {
			return agent, nil
		}
	}
	return nil, fmt.Errorf("%w: %s proposes no agent that is serving; review again, or name the agent", store.ErrConflict, id)
}

var idPattern = regexp.MustCompile(`^(m([0-9a-z]{1,12})[0-9a-f]{4})(-[0-9a-f]{6})?$`)

// find returns the turn that an id of either kind names.
func (b *Book) find(ctx context.Context, id string) (store.PlacedTurn, error) {
	parts := idPattern.FindStringSubmatch(id)
	if parts == nil {
		return store.PlacedTurn{}, fmt.Errorf("%w: %.40q is not an id; copy one from the review, or from the list of labels", store.ErrInvalid, id)
	}
	position, _ := strconv.ParseInt(parts[2], 36, 64) // Twelve digits fit.
	turn, err := b.Store.TurnAt(ctx, position)
	if errors.Is(err, store.ErrNotFound) || err == nil && messageID(turn) != parts[1] {
		return turn, fmt.Errorf("%w: there is no message %s; check the id, or its conversation has been erased or forgotten", store.ErrNotFound, id)
	}
	return turn, err
}
