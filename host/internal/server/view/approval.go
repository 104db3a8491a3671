package view

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// Approval is an approval with what the trail adds to it.
type Approval struct {
	store.Approval
	// Caller is nil for a move, and if the trail does not have the call.
	Caller *Caller `json:"caller,omitempty"`
}

// Caller is what had reached an agent when it made a call that waits. If several of its calls wait side by side, it covers them all.
type Caller struct {
	Sources []string `json:"sources"`
	// Influencers are the agents among them whom it does not trust.
	Influencers []string `json:"influencers"`
}

// ApprovalIn returns one approval of an organisation, or of any if org is empty.
func ApprovalIn(ctx context.Context, stored *store.Store, org, id string) (Approval, error) {
	approval, err := stored.ApprovalIn(ctx, org, id)
	shown := Approval{Approval: approval}
	if err != nil || approval.Call == nil {
		return shown, err
	}
	var caller Caller
	for event, err := range stored.Select(ctx, store.EventFilter{
		Conversation: approval.Conversation, Turn: approval.Turn, Agent: approval.To, Kinds: []string{record.KindCall, record.KindHostCall},
	}) {
		if err != nil {
			return shown, err
		}
		var call struct {
			Caller
			Suspended bool
			Ended     string
		}
		if json.Unmarshal(event.Payload, &call) != nil {
			continue // It has been erased.
		}
		if call.Suspended || call.Ended != "" {
			caller = Caller{union(caller.Sources, call.Sources), union(caller.Influencers, call.Influencers)}
		}
		if call.Suspended {
			shown.Caller = &caller
		}
	}
	return shown, nil
}

// union is sorted, and never nil.
func union(a, b []string) []string {
	all := append(append([]string{}, a...), b...)
	slices.Sort(all)
	return slices.Compact(all)
}
