package server

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

const (
	maxTurnsPage   = 100
	maxWaitSeconds = 60
)

func init() {
	mount(
		route{method: http.MethodPost, path: "/v1/conversations/{id}/turns", roles: talkers, confined: true, handle: (*Server).takeTurn, attachments: withAttachments},
		route{method: http.MethodGet, path: "/v1/conversations/{id}/turns", roles: followers, confined: true, handle: (*Server).listTurns},
		route{method: http.MethodPost, path: "/v1/conversations/{id}/reset", roles: talkers, confined: true, handle: (*Server).reset},
	)
}

func (s *Server) takeTurn(c *call) error {
	var body struct {
		Message     string                     `json:"message"`
		Data        json.RawMessage            `json:"data"`
		Attachments []attachment               `json:"attachments"`
		User        string                     `json:"user"`
		Agent       string                     `json:"agent"`
		Context     map[string]json.RawMessage `json:"context"`
		Secrets     map[string]string          `json:"secrets"`
		Decision    policy.Answer              `json:"decision"`
		Approval    string                     `json:"approval"`
		delivery
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	if string(body.Data) == "null" {
		body.Data = nil
	}
	if body.Decision != "" && (body.Message != "" || body.Agent != "" || body.Data != nil || len(body.Attachments) > 0) {
		return wire.Invalid("a decision is a turn of its own; send the message, its data and attachments, or name the agent, in the next")
	}
	files, err := c.files(body.Attachments)
	if err != nil {
		return err
	}
	return c.answer(body.delivery, func(observer turn.Observer) (record.Result, error) {
		return s.run(c, turn.Request{
			Message: body.Message, Data: body.Data, Attachments: files, User: body.User, Agent: body.Agent, Context: body.Context, Secrets: body.Secrets,
			Decision: body.Decision, Approval: body.Approval, Background: body.Background, Observer: observer,
		})
	})
}

func (s *Server) reset(c *call) error {
	var body struct {
		User string `json:"user"`
	}
	if err := c.decodeKnown(&body); err != nil {
		return err
	}
	if _, err := s.conversation(c); err != nil {
		return err
	}
	return c.answer(delivery{}, func(turn.Observer) (record.Result, error) {
		return s.run(c, turn.Request{Message: turn.ResetMessage, User: body.User})
	})
}

// run takes a turn as the caller, in the conversation that the path names.
func (s *Server) run(c *call, request turn.Request) (record.Result, error) {
	request.Conversation, request.Owner = c.param("id"), c.key.Owner
	request.IdempotencyKey = c.request.Header.Get("Idempotency-Key")
	result, err := s.turns.Run(c.ctx, request)
	if !errors.Is(err, turn.ErrNotOwner) {
		return result, err
	}
	if c.key.Role != auth.Admin {
		return result, errNoConversation
	}
	// An admin owns what it begins, and reaches the rest of its organisation as the operator does.
	request.Owner, request.Org = "", c.key.Org
	if result, err = s.turns.Run(c.ctx, request); errors.Is(err, turn.ErrNotOwner) {
		err = errNoConversation
	}
	return result, err
}

func (s *Server) listTurns(c *call) error {
	after, errAfter := c.number("after", 0, 0, math.MaxInt32)
	limit, errLimit := c.number("limit", maxTurnsPage, 1, maxTurnsPage)
	wait, errWait := c.number("wait", 0, 0, maxWaitSeconds)
	if err := errors.Join(errAfter, errLimit, errWait); err != nil {
		return err
	}
	patience := time.NewTimer(time.Duration(wait) * time.Second)
	defer patience.Stop()
	for waiting := wait > 0; ; {
		transcript, err := s.transcript(c, after, limit)
		if err != nil {
			return err
		}
		if len(transcript.Turns) > 0 || !waiting {
			return c.reply(object{"turns": transcript.Turns, "last_turn": transcript.LastTurn})
		}
		changed, done := s.arrivals.after(transcript.ID, transcript.LastTurn)
		select {
		case <-changed:
		case <-patience.C:
			waiting = false
		case <-s.stopping:
			waiting = false
		case <-c.ctx.Done():
		}
		done()
		// The key may have been revoked meanwhile.
		if err := errors.Join(c.ctx.Err(), s.identify(c, false)); err != nil {
			return err
		}
	}
}
