package server

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/audit/report"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

func init() {
	mount(
		route{method: http.MethodGet, path: "/v1/audit/events", roles: auditors, confined: true, handle: (*Server).auditLog},
		route{method: http.MethodPost, path: "/v1/audit/verify", roles: auditors, confined: true, handle: review((*Server).verify)},
		route{method: http.MethodGet, path: "/v1/audit/export", roles: auditors, confined: true, handle: review((*Server).export)},
		route{method: http.MethodGet, path: "/v1/agents/{name}/report", roles: auditors, confined: true, handle: review((*Server).reportOnAgent)},
		route{method: http.MethodPost, path: "/v1/conversations/{id}/replay", roles: auditors, confined: true, handle: review((*Server).replay)},
	)
}

func review(handle func(*Server, *call) error) func(*Server, *call) error {
	return func(s *Server, c *call) error {
		slot := s.limits.reviews.Open(ledger.AccountOf(c.ctx))
		defer slot.Release()
		if !slot.TryReserve(1) {
			return overloaded("%d reports, replays, verifications or exports, or searches or installs of plugins, are running; try again when one has ended", s.limits.reviews.Held())
		}
		err := handle(s, c)
		if fault, ok := errors.AsType[*trail.Fault](err); ok && !errors.Is(err, errCutShort) {
			return wire.Errorf(http.StatusConflict, "trail_broken", "the trail does not verify: %v", fault)
		}
		return err
	}
}

// period reads the query's since and until.
func (c *call) period() (period report.Period, err error) {
	for name, into := range map[string]*time.Time{"since": &period.Since, "until": &period.Until} {
		if text := c.query(name); text != "" {
			if *into, err = time.Parse(time.RFC3339, text); err != nil {
				return period, wire.Invalid("%s takes a time such as 2026-06-01T09:00:00Z", name)
			}
		}
	}
	return period, nil
}

func (s *Server) auditLog(c *call) error {
	limit, errLimit := c.limit()
	period, errPeriod := c.period()
	if err := errors.Join(errLimit, errPeriod); err != nil {
		return err
	}
	kinds := strings.FieldsFunc(c.query("kind"), func(r rune) bool { return r == ',' })
	if slices.ContainsFunc(kinds, func(kind string) bool { return !slices.Contains(record.Kinds(), kind) }) {
		return wire.Invalid("kind takes any of %s", strings.Join(record.Kinds(), ", "))
	}
	denied := c.query("denied")
	if denied != "" && denied != "true" && denied != "false" {
		return wire.Invalid("denied takes true or false")
	}
	entries, next, err := audit.Page(c.ctx, s.store, audit.LogFilter{Denied: denied == "true", EventFilter: store.EventFilter{
		Org: c.key.Org, Conversation: c.query("conversation"), Agent: c.query("agent"), Kinds: kinds,
		Since: period.Since, Until: period.Until, NewestFirst: true, Cursor: c.query("cursor"), Limit: limit,
	}})
	if err != nil {
		return err
	}
	return replyPage(c, "events", entries, next)
}

func (s *Server) verify(c *call) error {
	options, err := audit.Configured(s.config)
	if err != nil {
		return err
	}
	options.Org = c.key.Org
	return c.replyOrFail(audit.Verify(c.ctx, s.store, options))
}

func (s *Server) export(c *call) (err error) {
	options := audit.ExportOptions{Conversations: c.queries("conversation"), Agent: c.query("agent")}
	if options.Key, err = audit.SigningKey(s.config); err != nil {
		return err
	}
	if options.Verify, err = audit.Configured(s.config); err != nil {
		return err
	}
	options.Verify.Org = c.key.Org
	header := c.response.Header()
	header.Set("Content-Type", "application/zip")
	header.Set("Content-Disposition", `attachment; filename="baton-trail.zip"`)
	err = audit.Export(c.ctx, &c.response, s.store, options)
	if err != nil && c.response.status != 0 {
		return fmt.Errorf("%w: %w", errCutShort, err)
	}
	header.Del("Content-Disposition") // Too late to matter, unless an error is about to be sent.
	return err
}

func (s *Server) reportOnAgent(c *call) error {
	period, err := c.period()
	if err != nil {
		return err
	}
	agents, release, err := s.agents.PinFor(c.ctx, roster.Audience{Org: c.key.Org})
	if err != nil {
		return err
	}
	defer release()
	name := c.param("name")
	if c.key.Org != "" && agents.Loaded(name) == nil {
		return wire.Errorf(http.StatusNotFound, "not_found", "no agent of that name is serving this organisation; /v1/marketplace lists them")
	}
	records := report.Records{Config: agents.Config(), Store: s.store, Runtime: s.runtime, Agents: agents}
	return c.replyOrFail(records.Build(c.ctx, name, agents.Loaded(name), period))
}

func (s *Server) replay(c *call) error {
	found, err := s.conversation(c)
	if err != nil {
		return err
	}
	return c.replyOrFail(replay.Conversation(c.ctx, s.store, found.ID, replay.Options{Runtime: s.runtime}))
}
