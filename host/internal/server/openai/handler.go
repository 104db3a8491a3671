// Package openai serves a marketplace through OpenAI's Chat Completions protocol.
//
// The protocol has no conversations: a client resends the history. request.go reads it, position.go
// finds the stored turn that it ends with, and speech.go makes the text that the client will resend.
// The server has checked keys, origins, rates and the body's size before a handler here runs.
package openai

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"

	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// maxAttempts bounds how often a request looks for its position again after another turn took it.
const maxAttempts = 4

// Handler is safe for concurrent use.
type Handler struct {
	wire.Backend
	// claimed holds the conversations that requests in flight chose among look-alikes. It only saves
	// waiting: the conversation's lease decides, across replicas too.
	claimed sync.Map
}

// New returns a Handler.
func New(backend wire.Backend) *Handler { return &Handler{Backend: backend} }

// Completions serves POST /v1/chat/completions for the API key owner.
func (h *Handler) Completions(w http.ResponseWriter, r *http.Request, owner string) {
	body, err := decode(r.Body)
	if err != nil {
		writeError(w, err, false)
		return
	}
	out := newResponse(w, body)
	defer out.close()
	if err := h.complete(r, owner, body, out); err != nil {
		if status, _ := wire.Status(err); status >= http.StatusInternalServerError {
			h.Log.ErrorContext(r.Context(), "a chat completion failed", "error", err)
		}
		out.fail(err)
	}
}

func (h *Handler) complete(r *http.Request, owner string, body *request, out *response) error {
	agent, err := h.agentOf(body.Model)
	if err != nil {
		return err
	}
	if answer, ok := answerChore(r.Header, body); ok {
		out.say("", answer)
		out.finish(nil)
		return nil
	}
	chat, err := readChat(r.Header, body, int(h.Config.Turn.MessageSize))
	if err != nil {
		return err
	}
	chat.owner, chat.agent = owner, agent
	retries, _ := strconv.Atoi(r.Header.Get("X-Stainless-Retry-Count"))
	chat.retry = retries > 0

	for attempt := 1; ; attempt++ {
		at, err := h.locate(r.Context(), chat, attempt == maxAttempts)
		if err != nil {
			return err
		}
		if err = h.take(r.Context(), chat, at, out); !errors.Is(err, turn.ErrOvertaken) {
			return err
		}
	}
}

// take runs the chat's message as a turn at its position, and answers with it.
func (h *Handler) take(ctx context.Context, chat *chat, at position, out *response) error {
	if at.claimed {
		defer h.claimed.Delete(at.conversation)
	}
	said := &speech{stops: chat.stops, missed: at.missed, replies: h.Config.Replies, out: out.say}
	if at.answered != nil {
		said.say(at.answered.Agent, at.answered.Text)
		said.end(*at.answered)
		out.finish(at.answered)
		return nil
	}
	at.ResumeKey = func(result record.Result) string { return chat.keyAfter(said.end(result)) }
	at.Shown = &chat.lastAnswer
	request := turn.Request{
		Conversation: at.conversation, Position: at.Position,
		Message: chat.message, User: chat.user, Owner: chat.owner, Context: chat.Context, Secrets: chat.Secrets,
		Decision: chat.Decision, Approval: chat.Approval,
		Observer: turn.Observer{Text: said.say, Event: out.observe, Progress: out.toolProgress},
	}
	if at.opening {
		request.Agent = chat.agent
	}
	result, err := h.Turns.Run(ctx, request)
	if err != nil {
		return err
	}
	if result.Status == record.StatusWorking { // It is no stored turn, so nothing has ended the message.
		said.end(result)
	}
	out.finish(&result)
	return nil
}
