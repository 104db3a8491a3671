package wire

import (
	"context"
	"slices"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// MaxMissed is how many turns are read for what the staff said while a client was away.
const MaxMissed = 100

// Conversation returns one that the key owner may reach. The operator, who is "", reaches all.
func (b Backend) Conversation(ctx context.Context, owner, id string) (store.Conversation, error) {
	conversation, err := b.Store.Conversation(ctx, id)
	if err == nil && owner != "" && conversation.Owner != owner {
		return store.Conversation{}, turn.ErrNotOwner
	}
	return conversation, err
}

// Turn returns a stored turn, or nil if there is none, as when it has just been erased.
func (b Backend) Turn(ctx context.Context, conversation string, number int) (*record.Turn, error) {
	if number < 1 {
		return nil, nil
	}
	stored, err := b.Store.Turns(ctx, conversation, []int{number})
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	return turn.Decode(stored[0])
}

// ByStaff reports whether a turn is a person's reply or hand-back.
func ByStaff(t *record.Turn) bool {
	return t != nil && (t.Cause == record.CauseReply || t.Cause == record.CauseHandBack)
}

// StaffAround returns the staff's turns that come straight before a turn, if step is -1, or after it, if step is 1.
// The earliest is first.
func (b Backend) StaffAround(ctx context.Context, conversation string, number, step int) (turns []*record.Turn, _ error) {
	for len(turns) < MaxMissed {
		number += step
		next, err := b.Turn(ctx, conversation, number)
		if err != nil {
			return nil, err
		} else if !ByStaff(next) {
			break
		}
		turns = append(turns, next)
	}
	if step < 0 {
		slices.Reverse(turns)
	}
	return turns, nil
}
