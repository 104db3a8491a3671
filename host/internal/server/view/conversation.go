// Package view gives stored records the shapes in which the commands and the HTTP API report them.
package view

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// Conversation is where a conversation stands.
type Conversation struct {
	ID   string `json:"id"`
	User string `json:"user"`
	// Owner is that of the API key which began it, or empty for the operator.
	Owner     string    `json:"owner"`
	Active    string    `json:"active"`
	Status    string    `json:"status"`
	LastTurn  int       `json:"last_turn"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// Working is set while its next turn runs in the background.
	Working bool `json:"working,omitempty"`
}

// Transcript is a conversation with its turns.
type Transcript struct {
	Conversation
	Turns []TranscriptTurn `json:"turns"`
}

// TranscriptTurn is what was said in a turn. The agents' states and envelopes are left to the trail.
type TranscriptTurn struct {
	record.Result
	Parent  int           `json:"parent"`
	At      time.Time     `json:"at"`
	Cause   string        `json:"cause"`
	Message string        `json:"message"`
	Parts   []record.Part `json:"parts,omitempty"`
	// Answer is what the user said to decide the approval that started the turn.
	Answer string `json:"answer,omitempty"`
	// MessageData and MessageAttachments came with the message. The result's are the answer's.
	MessageData        json.RawMessage  `json:"message_data,omitempty"`
	MessageAttachments []abi.Attachment `json:"message_attachments,omitempty"`
	// Staff names who replied or handed back, in a turn with the cause "reply" or "hand_back".
	Staff string `json:"staff,omitempty"`
}

// Summarize leaves out what is the store's alone.
func Summarize(c store.Conversation) Conversation {
	return Conversation{
		ID: c.ID, User: c.User, Owner: c.Owner, Active: c.Active, Status: c.Status,
		LastTurn: c.Turns, CreatedAt: c.CreatedAt, UpdatedAt: c.UpdatedAt, Working: c.Unfinished == store.SavedBackground,
	}
}

// Listed is a conversation in a listing. It has a snippet if a search found its words. A snippet is cut from
// what a [Transcript] has, so it is for those who may read that.
type Listed struct {
	Conversation
	Snippet *store.Snippet `json:"snippet,omitempty"`
}

// Conversations reads one page of a listing, as [store.Store.Conversations] does. It forgives capitals
// and spaces around the agent's name, which has neither.
func Conversations(ctx context.Context, stored *store.Store, filter store.ConversationFilter) (page []Listed, next string, err error) {
	filter.Agent = strings.ToLower(strings.TrimSpace(filter.Agent))
	rows, next, err := stored.Conversations(ctx, filter)
	page = make([]Listed, len(rows))
	for i, row := range rows {
		page[i] = Listed{Summarize(row.Conversation), row.Snippet}
	}
	return page, next, err
}

// Turns reads the turns that follow number after: limit of them at most, or all if limit is 0.
func Turns(ctx context.Context, stored *store.Store, id string, after, limit int) ([]TranscriptTurn, error) {
	rows, err := stored.TurnsAfter(ctx, id, after, limit)
	if err != nil {
		return nil, err
	}
	turns := make([]TranscriptTurn, len(rows))
	for i, row := range rows {
		t, err := turn.Decode(row)
		if err != nil {
			return nil, err
		}
		turns[i] = TranscriptTurn{
			Result: t.Result, Parent: t.Parent, At: t.At, Cause: t.Cause, Message: t.Message, Parts: t.Parts, Answer: t.Answer,
			MessageData: t.Data, MessageAttachments: t.Attachments, Staff: t.Staff,
		}
	}
	return turns, nil
}

// ReadTranscript reads a whole conversation.
func ReadTranscript(ctx context.Context, stored *store.Store, id string) (Transcript, error) {
	found, err := stored.Conversation(ctx, id)
	if err != nil {
		return Transcript{}, err
	}
	turns, err := Turns(ctx, stored, id, 0, 0)
	return Transcript{Conversation: Summarize(found), Turns: turns}, err
}
