package server

import (
	"bytes"
	"errors"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/turn"
)

func init() {
	mount(
		route{method: http.MethodGet, path: "/v1/conversations", roles: readers, confined: true, handle: (*Server).listConversations},
		route{method: http.MethodGet, path: "/v1/conversations/{id}", roles: followers, confined: true, handle: (*Server).showConversation},
		route{method: http.MethodGet, path: "/v1/conversations/{id}/events", roles: readers, confined: true, handle: (*Server).listEvents},
		route{method: http.MethodDelete, path: "/v1/conversations/{id}", roles: talkers, confined: true, handle: (*Server).eraseConversation},
		route{method: http.MethodDelete, path: "/v1/users/{user}", roles: talkers, confined: true, handle: (*Server).eraseUser},
	)
}

// errNoConversation is the same for another key's conversation as for none.
var errNoConversation = wire.Errorf(http.StatusNotFound, "not_found", "there is no such conversation for this key")

// conversation returns the one that the path names, if the caller may reach it.
func (s *Server) conversation(c *call) (store.Conversation, error) {
	found, err := s.anyConversation(c)
	if err == nil && !c.mayRead(found) {
		return store.Conversation{}, errNoConversation
	}
	return found, err
}

// anyConversation returns the one that the path names, whichever key of the caller's organisation began it.
func (s *Server) anyConversation(c *call) (store.Conversation, error) {
	id := c.param("id")
	if err := turn.CheckID("conversation", id); err != nil {
		return store.Conversation{}, err
	}
	found, err := s.store.Conversation(c.ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && !c.reaches(found.Org) {
		return store.Conversation{}, errNoConversation
	}
	return found, err
}

// within calls read for a conversation that the caller may reach, and returns it as it is afterwards.
// An erased id can be taken by another key, so it must still be the same conversation by then.
func (s *Server) within(c *call, read func(id string) error) (store.Conversation, error) {
	before, err := s.conversation(c)
	if err == nil {
		err = read(before.ID)
	}
	if err != nil {
		return store.Conversation{}, err
	}
	after, err := s.conversation(c)
	if err == nil && !bytes.Equal(before.Salt, after.Salt) {
		err = errNoConversation
	}
	return after, err
}

func (s *Server) transcript(c *call, after, limit int) (transcript view.Transcript, err error) {
	read := func(id string) (err error) {
		transcript.Turns, err = view.Turns(c.ctx, s.store, id, after, limit)
		return err
	}
	found, err := s.within(c, read)
	if err == nil && len(transcript.Turns) == 0 && found.Turns > after {
		found, err = s.within(c, read) // One arrived between the reads.
	}
	transcript.Conversation = view.Summarize(found)
	if c.key.Role == auth.Chat { // The names of the operator's keys are not an application's to know.
		for i := range transcript.Turns {
			transcript.Turns[i].Staff = ""
		}
	}
	return transcript, err
}

func (s *Server) showConversation(c *call) error {
	return c.replyOrFail(s.transcript(c, 0, maxTurnsPage))
}

func (s *Server) listConversations(c *call) error {
	limit, errLimit := c.limit()
	org, errOrg := s.orgAskedFor(c)
	if err := errors.Join(errLimit, errOrg); err != nil {
		return err
	}
	filter := store.ConversationFilter{
		Org: org, Owner: c.owner(), User: c.query("user"), Agent: c.query("agent"), Status: c.query("status"),
		Search: c.query("search"), Cursor: c.query("cursor"), Limit: limit,
	}
	page, next, err := view.Conversations(c.ctx, s.store, filter)
	if err != nil {
		return err
	}
	return replyPage(c, "conversations", page, next)
}

func (s *Server) listEvents(c *call) error {
	limit, errLimit := c.limit()
	number, errTurn := c.number("turn", 0, 1, math.MaxInt32)
	if err := errors.Join(errLimit, errTurn); err != nil {
		return err
	}
	filter := store.EventFilter{
		Org: c.key.Org, Agent: c.query("agent"), Kinds: strings.FieldsFunc(c.query("kind"), func(r rune) bool { return r == ',' }),
		Turn: number, Cursor: c.query("cursor"), Limit: limit,
	}
	var page []trail.Event
	var next string
	_, err := s.within(c, func(id string) (err error) {
		filter.Conversation = id
		page, next, err = s.store.Events(c.ctx, filter)
		return err
	})
	if err != nil {
		return err
	}
	if !c.oversees() {
		page = headersOnly(page)
	}
	return replyPage(c, "events", page, next)
}

// headersOnly takes away the payloads, which hold the operator's settings and the vendors' requests,
// and what is left of an earlier conversation with the same id.
func headersOnly(events []trail.Event) []trail.Event {
	events = slices.DeleteFunc(events, func(e trail.Event) bool { return e.Erased() || e.Kind == trail.KindTombstone })
	for i := range events {
		events[i].Payload, events[i].Salt = nil, nil
	}
	return events
}

func (s *Server) eraseConversation(c *call) error {
	found, err := s.conversation(c)
	if err == nil {
		err = s.store.Erase(c.ctx, found.ID, "asked for by "+c.by())
	}
	if err != nil {
		return err
	}
	return c.reply(object{"erased": 1})
}

func (s *Server) eraseUser(c *call) error {
	user, owner, reason := c.param("user"), c.owner(), "asked for by "+c.by()
	err := turn.CheckID("user", user)
	if err != nil {
		return err
	}
	var erased int
	if owner == "" {
		erased, err = s.store.EraseUserIn(c.ctx, c.key.Org, user, reason)
	} else if c.reaches(store.OrgOf(owner)) {
		erased, err = s.store.EraseUser(c.ctx, owner, user, reason)
	}
	if err != nil {
		return err
	}
	return c.reply(object{"erased": erased})
}
