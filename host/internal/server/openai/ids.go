package openai

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// The ids of a response and of its message differ only in these.
const (
	responsePrefix = "resp_"
	messagePrefix  = "msg_"
)

// answerID names an answer. A stream gives it before the turn has a number, so the turn is found by its
// idempotency key. Nothing else is stored, and the id dies with its conversation.
type answerID struct {
	nonce, conversation string
	// known is the last turn that the client knew. It stands in for an answer that was stopped, or took no turn.
	// stamp is of its time, since an erased conversation's id may be used again.
	known int
	stamp string
}

const (
	nonceSize, stampSize = 12, 6
	// repeatedNonce is in the id of an answer that was given again, and is the known turn's own.
	repeatedNonce = "000000000000"
)

var idPattern = regexp.MustCompile(`^(?:resp|msg)_([a-z0-9]{12})([a-f0-9]{6})(\d{1,9})_(c_[a-z0-9]{1,40})$`)

func (h *Handler) newID(from store.Resume) answerID {
	return answerID{strings.ToLower(rand.Text()[:nonceSize]), from.Conversation, from.Turn, h.stamp(from.At)}
}

// repeatedID names a stored turn, whatever id it was first given under.
func (h *Handler) repeatedID(ctx context.Context, result record.Result) (answerID, error) {
	rows, err := h.Store.Turns(ctx, result.Conversation, []int{result.Turn})
	if err != nil || len(rows) == 0 {
		return answerID{}, cmp.Or(err, store.ErrNotFound)
	}
	return answerID{repeatedNonce, result.Conversation, result.Turn, h.stamp(rows[0].At)}, nil
}

func (h *Handler) stamp(at time.Time) string {
	return h.Turns.Opaque("response", strconv.FormatInt(at.UnixMicro(), 10))[:stampSize]
}

func (id answerID) String() string {
	return fmt.Sprintf("%s%s%d_%s", id.nonce, id.stamp, id.known, id.conversation)
}

func (id answerID) idempotencyKey() string { return responsePrefix + id.nonce }

// named is the stored turn that an id stands for.
type named struct {
	id           answerID
	conversation store.Conversation
	row          store.TurnRow
	// own is set if that is the answer's turn, and not the one before it.
	own bool
}

func (n *named) resume() store.Resume {
	return store.Resume{Conversation: n.conversation.ID, Turn: n.row.Number, At: n.row.At, Latest: n.conversation.Turns}
}

// lookUp returns nil if the id names nothing of the key owner's, or of that user's if there is one.
func (h *Handler) lookUp(ctx context.Context, owner, user, text string) (*named, error) {
	parts := idPattern.FindStringSubmatch(text)
	if parts == nil {
		return nil, nil
	}
	known, _ := strconv.Atoi(parts[3])
	n := &named{id: answerID{parts[1], parts[4], known, parts[2]}, own: true}
	var errTurn, errOwner error
	if n.row, errTurn = h.Store.TurnByIdempotencyKey(ctx, n.id.conversation, n.id.idempotencyKey()); errors.Is(errTurn, store.ErrNotFound) {
		n.own = n.id.nonce == repeatedNonce
		n.row, errTurn = h.knownTurn(ctx, n.id)
	}
	// Read last, so that its latest turn is no earlier than the one that was found.
	n.conversation, errOwner = h.Conversation(ctx, owner, n.id.conversation)
	switch err := cmp.Or(errTurn, errOwner); {
	case errors.Is(err, store.ErrNotFound) || errors.Is(err, turn.ErrNotOwner):
		return nil, nil
	case err != nil || user != "" && user != n.conversation.User:
		return nil, err
	}
	return n, nil
}

func (h *Handler) knownTurn(ctx context.Context, id answerID) (store.TurnRow, error) {
	rows, err := h.Store.Turns(ctx, id.conversation, []int{id.known})
	if err != nil || len(rows) == 0 || h.stamp(rows[0].At) != id.stamp {
		return store.TurnRow{}, cmp.Or(err, store.ErrNotFound)
	}
	return rows[0], nil
}
