// Package openai serves a marketplace through OpenAI's Chat Completions and Responses protocols.
//
// A chat has no conversations: a client resends the history. request.go reads it, position.go finds the
// stored turn that it ends with, and speech.go makes the text that the client will resend. A request for a
// response is read as a chat whose answers have ids, in input.go and ids.go. output.go has each protocol write
// the answer. The server has checked keys, origins, rates and the body's size before a handler here runs.
package openai

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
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
	body, err := decodeChat(r.Body)
	if err != nil {
		writeError(w, err, false)
		return
	}
	out := h.newOutput(w, r, body.Stream)
	defer out.close()
	out.protocol = newCompletionWriter(out, body)
	h.report(r, out, h.answer(r, owner, body, out))
}

// Responses serves POST /v1/responses for the API key owner.
func (h *Handler) Responses(w http.ResponseWriter, r *http.Request, owner string) {
	body, err := decodeResponse(r.Body)
	if err != nil {
		writeError(w, err, false)
		return
	}
	out := h.newOutput(w, r, body.Stream)
	defer out.close()
	out.protocol, out.usesIDs = &responseWriter{output: out, model: body.Model, previous: body.previous, created: time.Now()}, true
	h.report(r, out, aboutInput(h.answer(r, owner, body, out)))
}

// report tells the caller of an error, if there is one.
func (h *Handler) report(r *http.Request, out *output, err error) {
	if err == nil {
		return
	}
	if status, _ := wire.Status(err); status >= http.StatusInternalServerError {
		h.Log.ErrorContext(r.Context(), "a request in OpenAI's protocol failed", "error", err)
	}
	out.fail(err)
}

func (h *Handler) answer(r *http.Request, owner string, body *request, out *output) error {
	agent, err := h.agentOf(r.Context(), owner, body.Model)
	if err != nil {
		return err
	}
	if answer, ok := answerChore(r.Header, body); ok {
		out.id = h.newID(store.Resume{Conversation: turn.NewConversationID()})
		out.say("", answer)
		out.finish(r.Context(), ending{text: answer})
		return nil
	}
	chat, err := readChat(r.Header, body, int(h.Config.Turn.MessageSize))
	if err != nil {
		return err
	}
	if err := chat.openFiles(wire.UploadsOf(r.Context()), h.Config.Attachments.PerMessage); err != nil {
		return err
	}
	chat.owner, chat.agent = owner, agent
	retries, _ := strconv.Atoi(r.Header.Get("X-Stainless-Retry-Count"))
	chat.retry = retries > 0

	for attempt := 1; ; attempt++ {
		at, err := h.locate(r.Context(), chat, attempt >= maxAttempts)
		if err != nil {
			return err
		}
		err = h.take(r.Context(), chat, at, out)
		if !errors.Is(err, turn.ErrOvertaken) && (out.acted || out.begun() || !chat.dropEarlierFiles(err)) {
			return err
		}
	}
}

// take runs the chat's message as a turn at its position, and answers with it.
func (h *Handler) take(ctx context.Context, chat *chat, at position, out *output) error {
	if at.claimed {
		defer h.claimed.Delete(at.conversation)
	}
	said := h.newSpeech(out, at.missed)
	said.stops = chat.stops
	at.known.Conversation = at.conversation
	if at.answered != nil {
		var err error
		if out.id, err = h.repeatedID(ctx, at.answered.Result); err == nil {
			out.finish(ctx, said.repeat(at.answered.Result))
		}
		return err
	}
	at.ResumeKey = func(result record.Result) string { return chat.keyAfter(said.end(result)) }
	at.Shown = &chat.lastAnswer
	request := turn.Request{
		Conversation: at.conversation, Position: at.Position,
		Message: chat.message, User: chat.user, Owner: chat.owner, Context: chat.Context, Secrets: chat.Secrets,
		Data: chat.Data, Attachments: chat.files, Decision: chat.Decision, Approval: chat.Approval,
		Observer: turn.Observer{Text: said.say, Event: out.observe, Progress: out.toolProgress},
	}
	if at.opening {
		request.Agent = chat.agent
	}
	if out.usesIDs {
		out.id = h.newID(at.known)
		request.IdempotencyKey = out.id.idempotencyKey()
	}
	result, err := h.Turns.Run(ctx, request)
	if err != nil {
		return err
	}
	if result.Status == record.StatusWorking { // It is no stored turn, so nothing has ended the message.
		said.end(result)
	}
	end := said.ending(result)
	end.details.LeftOut = chat.leftOut
	out.finish(ctx, end)
	return nil
}
