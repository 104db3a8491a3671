package turn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/host/internal/turn/budget"
)

const (
	// recentExchanges is how much of the conversation the router reads.
	recentExchanges = 3
	// An unrouted reply lists this many agents, each in one short line.
	maxOffers      = 12
	maxOfferLength = 160
)

// moveTo records the host's choice of an agent.
func (t *turn) moveTo(agent *roster.Agent, route record.Route) *move {
	if route.From == "" {
		route.From = t.session.Active
	}
	t.journal.Record(record.KindRoute, agent.Name, route)
	return &move{to: agent, via: route.Via, from: route.From}
}

// route has the router find an agent for the user's own words.
func (t *turn) route(ctx context.Context, from string) (*move, error) {
	routed, err := t.askRouter(ctx, from, "")
	if err != nil {
		return nil, err
	}
	if routed == nil {
		return t.unrouted(from, nil), nil
	}
	return routed, nil
}

// askRouter asks the router, and then the fallback. It returns no move if neither has an agent.
func (t *turn) askRouter(ctx context.Context, from, task string) (*move, error) {
	query, err := t.query(ctx, t.session.Active, t.forRouter)
	if err != nil {
		return nil, err
	}
	query.Message, query.Task = t.toRouter(query.Message, t.RewrittenBy), task
	query.Exclude = t.outOfPlay(from)
	if t.session.Active == "" && from == "" && t.origin.Parent > 0 {
		before, err := t.archive.turns(ctx, t.conversation, []int{t.origin.Parent})
		if err != nil {
			return nil, err
		}
		query.SecondTry = before[0].Result.Status == record.StatusUnrouted
	}
	if slices.Contains(query.Exclude, query.Current) {
		query.Current = ""
	}
	query.Meter = func(completer model.Completer) model.Completer {
		account := budget.Account{Agent: abi.TargetRouter, Owner: t.who.Owner, OrgTokensPerDay: t.agents.Organisation().TokensPerDay}
		return t.Services.Meter.Wrap(account, completer)
	}
	decision := t.agents.Router.Route(ctx, query)
	t.budget.SettleModelCall(record.Spender{Agent: abi.TargetRouter}, model.Usage(decision.Usage))
	t.result.Usage.RouterCalls++
	if decision.Usage.Calls > 0 {
		t.result.Usage.RouterModelCalls++
	}

	route := record.Route{Via: record.ViaRouter, From: from, Decision: &decision}
	agent := t.agents.Agent(decision.Agent)
	if fallback := t.agents.Config().Fallback; agent == nil && !slices.Contains(query.Exclude, fallback) {
		if agent = t.agents.Agent(fallback); agent != nil {
			route.Via = record.ViaFallback
		}
	}
	if agent == nil {
		t.journal.Record(record.KindRoute, "", route)
		return nil, nil
	}
	return t.moveTo(agent, route), nil
}

// outOfPlay lists the agents that the router may not choose: those that gave this turn away, or are
// doing so, those that said no to it, and those that have stopped serving since it began.
func (t *turn) outOfPlay(from string) []string {
	names := slices.Concat(t.GaveAway, t.SaidNo, t.agents.Withdrawn)
	if len(t.result.Path) > 0 {
		names = append(names, from)
	}
	if t.Agents.Roster() != t.agents.Whole() {
		for _, agent := range t.agents.Agents {
			if t.serving(agent.Name) == nil {
				names = append(names, agent.Name)
			}
		}
	}
	return names
}

// query is the message, with the recent exchanges as read gives them.
func (t *turn) query(ctx context.Context, current string, read func(*record.Turn) router.Exchange) (router.Query, error) {
	query := router.Query{Message: t.message(), Current: current}
	if t.session.Active == "" {
		return query, nil
	}
	numbers := t.session.Threads[record.Everyone].Turns
	recent, err := t.archive.turns(ctx, t.conversation, numbers[max(len(numbers)-recentExchanges, 0):])
	for _, past := range recent {
		query.Recent = append(query.Recent, read(past))
	}
	return query, err
}

// asShown is an exchange for the local tier, which sends nothing anywhere.
func asShown(past *record.Turn) router.Exchange {
	return router.Exchange{User: cmp.Or(past.Rewritten, past.Message), Agent: past.Result.Agent, Reply: past.Result.Text}
}

// forRouter is an exchange that may reach a model. To place a transfer, the router may not read all replies.
func (t *turn) forRouter(past *record.Turn) router.Exchange {
	exchange, placing := asShown(past), len(t.result.Path) > 0
	// What the user was shown has masked values in it, and the host's question has those that it binds.
	exchange.Reply = ""
	for _, part := range past.Parts {
		exchange.Reply = strings.TrimSpace(exchange.Reply + "\n\n" + part.Text)
	}
	for _, part := range past.Parts {
		carried := policy.Carried(t.agents, part.Agent, past.Sources[part.Agent])
		if placing && !policy.RouterReads(t.Config, t.agents, carried) || policy.RouterBarred(t.Config, carried) {
			exchange.Reply = ""
		}
	}
	exchange.User, exchange.Reply = t.toRouter(exchange.User, past.RewrittenBy), t.Masks.Blank(exchange.Reply)
	return exchange
}

// toRouter is what the router may have of a text that carries those sources.
func (t *turn) toRouter(text string, sources record.Sources) string {
	if policy.RouterBarred(t.Config, sources) {
		return ""
	}
	return t.Masks.Blank(text)
}

// unrouted deals with a message for which there is no further agent. It returns no move when it has
// ended the turn.
func (t *turn) unrouted(from string, envelope *abi.Envelope) *move {
	if t.fallsBackToHuman() {
		t.escalate(from, "no agent could take the message", envelope)
		return nil
	}
	if back := t.leaveWithOwner(from); back != nil {
		return back
	}
	// One vendor's line runs into the next, so none of them may link.
	t.end(record.StatusUnrouted, t.Config.Replies.Unrouted+t.withoutLinks("", offers(t.agents.Agents)))
	return nil
}

// offers lists what the agents do, by their descriptions or else their topics'. Their names are the operator's, and
// mean nothing to a user.
func offers(agents []*roster.Agent) string {
	var text strings.Builder
	var listed []string
	for i, agent := range agents {
		if len(listed) == maxOffers {
			fmt.Fprintf(&text, "\n- and %d more", len(agents)-i)
			break
		}
		var topics []string
		for _, topic := range agent.Scope.Topics {
			topics = append(topics, topic.Description)
		}
		offer := validate.Shorten(cmp.Or(terminal.Line(agent.Description()), terminal.Line(strings.Join(topics, "; "))), maxOfferLength)
		if offer != "" && !slices.Contains(listed, offer) {
			listed = append(listed, offer)
			text.WriteString("\n- " + offer)
		}
	}
	return text.String()
}
