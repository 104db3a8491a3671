package view

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// Escalation is a conversation in the staff's queue.
type Escalation struct {
	Conversation string `json:"conversation"`
	User         string `json:"user"`
	Owner        string `json:"owner"`
	// Since is when it passed to the staff.
	Since time.Time `json:"since"`
	// Waiting is set while no reply follows the user's last message.
	Waiting     bool    `json:"waiting"`
	LastTurn    int     `json:"last_turn"`
	LastMessage Message `json:"last_message"`
	// Ticket is nil if an earlier release escalated it.
	Ticket *record.Ticket `json:"ticket,omitempty"`
}

// Message is what a user sent in one turn.
type Message struct {
	Turn        int              `json:"turn"`
	At          time.Time        `json:"at"`
	Text        string           `json:"text"`
	Data        json.RawMessage  `json:"data,omitempty"`
	Attachments []abi.Attachment `json:"attachments,omitempty"`
}

// Queue reads one page of the escalated conversations, as [store.Store.Escalations] does.
func Queue(ctx context.Context, stored *store.Store, filter store.EscalationFilter) (page []Escalation, next string, err error) {
	rows, next, err := stored.Escalations(ctx, filter)
	page = make([]Escalation, len(rows))
	for i, row := range rows {
		latest, errLatest := turn.Decode(row.Latest)
		asked, errAsked := turn.Decode(row.Asked)
		if err := cmp.Or(errLatest, errAsked); err != nil {
			return nil, "", err
		}
		page[i] = Escalation{
			Conversation: row.Conversation, User: row.User, Owner: row.Owner, Since: row.Since, Ticket: latest.Session.Ticket,
			Waiting: row.Asked.Number == row.Latest.Number, LastTurn: row.Latest.Number,
			LastMessage: Message{Turn: row.Asked.Number, At: asked.At, Text: asked.Message, Data: asked.Data, Attachments: asked.Attachments},
		}
	}
	return page, next, err
}
