package server

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

func init() {
	desk := []string{auth.Staff, auth.Admin}
	mount(
		route{method: http.MethodGet, path: "/v1/queue", roles: []string{auth.Staff, auth.Auditor, auth.Admin}, confined: true, handle: (*Server).listQueue},
		route{method: http.MethodPost, path: "/v1/conversations/{id}/replies", roles: desk, confined: true, handle: (*Server).takeReply, attachments: withAttachments},
		route{method: http.MethodPost, path: "/v1/conversations/{id}/hand-back", roles: desk, confined: true, handle: (*Server).handBack},
	)
}

func (s *Server) listQueue(c *call) error {
	limit, err := c.limit()
	if err != nil {
		return err
	}
	waiting := c.query("waiting")
	if waiting != "" && waiting != "true" {
		return wire.Invalid("waiting takes true, for only the users who wait for an answer; leave it out for all")
	}
	page, next, err := view.Queue(c.ctx, s.store, store.EscalationFilter{
		Org: c.key.Org, Waiting: waiting != "", Conversation: c.query("conversation"), Cursor: c.query("cursor"), Limit: limit,
	})
	if err != nil {
		return err
	}
	return replyPage(c, "queue", page, next)
}

func (s *Server) takeReply(c *call) error {
	var body struct {
		Text        string       `json:"text"`
		Attachments []attachment `json:"attachments"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	files, err := c.files(body.Attachments)
	if err != nil {
		return err
	}
	return s.runAsStaff(c, turn.Request{Message: body.Text, Attachments: files, Staff: &turn.Staff{}})
}

func (s *Server) handBack(c *call) error {
	var body struct {
		To       string          `json:"to"`
		Envelope json.RawMessage `json:"envelope"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	return s.runAsStaff(c, turn.Request{Staff: &turn.Staff{HandBack: &turn.HandBack{To: body.To, Envelope: body.Envelope}}})
}

// runAsStaff leaves it to the turn to find the conversation escalated, since only that holds its lease, and since
// the retry of a hand-back that was stored must still get its result.
func (s *Server) runAsStaff(c *call, request turn.Request) error {
	if _, err := s.anyConversation(c); err != nil {
		return err
	}
	request.Conversation, request.Org, request.Staff.Name = c.param("id"), c.key.Org, cmp.Or(c.key.Name, "http")
	request.IdempotencyKey = c.request.Header.Get("Idempotency-Key")
	return c.replyOrFail(s.turns.Run(c.ctx, request))
}
