package labels

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/router/review"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

const (
	// DefaultPeriod is how far back a review reads, and DefaultGroups how many groups it lists, unless it is told.
	DefaultPeriod = 30 * 24 * time.Hour
	DefaultGroups = 20
	MaxGroups     = 500

	// A review reads no more of the trail than this.
	maxTurns = 20_000
	maxBytes = 128 << 20
	// maxOrgs bounds the routers that one review may have to train.
	maxOrgs = 100
	// clockSkew is how far the times of turns may be out of the order in which they were stored.
	clockSkew = time.Minute
)

// Review is what the router could learn from a period's traffic.
type Review struct {
	Groups []Group `json:"groups"`
	// More counts the groups beyond the limit.
	More  int `json:"more"`
	Turns int `json:"turns"`
	// Since is how far back the trail was read. Partial is set if a limit left some of the period's messages out.
	Since   time.Time `json:"since"`
	Partial bool      `json:"partial"`
}

// Group is a message that stands for its copies and near copies.
type Group struct {
	ID           string `json:"id"`
	Text         string `json:"text"`
	Conversation string `json:"conversation"`
	// Org is the id of the organisation whose messages they are, or empty.
	Org string `json:"org,omitempty"`
	// Others are some of the other wordings, which a decision does not label.
	Others   []string `json:"others"`
	Messages int      `json:"messages"`
	Users    int      `json:"users"`
	// Verdict and Agent are the proposal.
	Verdict string `json:"verdict"`
	Agent   string `json:"agent,omitempty"`
	Why     string `json:"why"`
}

// Review lists at most limit groups of the messages since a time, the most instructive first: of one organisation, or
// of all if its id is empty. A zero time means [DefaultPeriod] ago.
func (b *Book) Review(ctx context.Context, org string, since time.Time, limit int) (*Review, error) {
	if limit < 1 || limit > MaxGroups {
		return nil, fmt.Errorf("%w: the limit is a number of groups from 1 to %d", store.ErrInvalid, MaxGroups)
	}
	if since.IsZero() {
		since = time.Now().Add(-DefaultPeriod).Truncate(time.Second)
	}
	agents, report := b.Agents.Roster(), &Review{Groups: []Group{}, Since: since.UTC()}
	byOrg, err := b.readMisses(ctx, org, agents, report)
	if err != nil {
		return nil, err
	}
	err = b.each(ctx, true, func(l store.Label, turn store.PlacedTurn, text string) {
		org := store.OrgOf(turn.Owner)
		if found := byOrg[org]; found != nil && !isOrphan(agents, l) && (l.Agent == "" || agents.Offers(org, l.Agent)) {
			found.decided = append(found.decided, b.words(text))
		}
	})
	if err != nil {
		return nil, err
	}
	// Every organisation's first group comes before any second.
	var byRank [][]Group
	for _, org := range slices.Sorted(maps.Keys(byOrg)) {
		own, err := b.Agents.For(ctx, org)
		if err != nil {
			return nil, err
		}
		groups, whole := byOrg[org].groups(own)
		report.Partial = report.Partial || !whole
		for rank, group := range groups {
			if rank == len(byRank) {
				byRank = append(byRank, nil)
			}
			byRank[rank] = append(byRank[rank], group)
		}
	}
	all := slices.Concat(byRank...)
	report.Groups, report.More = append(report.Groups, all[:min(limit, len(all))]...), max(len(all)-limit, 0)
	return report, nil
}

// misses are those of one organisation, with the texts that have been decided there.
type misses struct {
	messages []review.Message
	origins  []origin
	decided  []string
}

func (m *misses) groups(agents *roster.Roster) (shown []Group, whole bool) {
	groups, whole := review.Groups(agents.Router, m.messages, m.decided, func(name string) string {
		if agent := agents.Agent(name); agent != nil {
			return cmp.Or(agent.Origin.Signer, agent.Identity.Vendor, name)
		}
		return name
	})
	for _, g := range groups {
		// The router still knows an agent that was withdrawn a moment ago.
		if agent := agents.Agent(g.Agent); g.Agent == "" || agent != nil {
			shown = append(shown, show(g, agent, m.origins))
		}
	}
	return shown, whole
}

// origin is where a miss came from.
type origin struct {
	store.PlacedTurn
	text string
}

func show(g review.Group, proposed *roster.Agent, origins []origin) Group {
	from := origins[g.Shown]
	shown := Group{
		ID: proposalID(from.PlacedTurn, proposed), Text: from.text, Conversation: from.Conversation, Org: store.OrgOf(from.Owner), Others: []string{},
		Messages: g.Messages, Users: g.Users, Verdict: store.LabelNobody, Agent: g.Agent, Why: g.Why,
	}
	if proposed != nil {
		shown.Verdict = store.LabelAgent
	}
	for _, other := range g.Others {
		shown.Others = append(shown.Others, origins[other].text)
	}
	return shown
}

// readMisses goes back through the trail, and notes in report how far it came.
func (b *Book) readMisses(ctx context.Context, org string, agents *roster.Roster, report *Review) (map[string]*misses, error) {
	byOrg, forgotten, read, bytes := map[string]*misses{}, map[string]bool{}, 0, 0
	for stored, err := range b.Store.LatestTurns(ctx, org) {
		if err != nil {
			return nil, err
		}
		if stored.At.Before(report.Since.Add(-clockSkew)) {
			break
		}
		if read, bytes = read+1, bytes+len(stored.Record); read > maxTurns || bytes > maxBytes {
			report.Since, report.Partial = stored.At, true
			break
		}
		var turn record.Turn
		if stored.At.Before(report.Since) || json.Unmarshal(stored.Record, &turn) != nil { // An erased one is empty.
			continue
		}
		if report.Turns++; turn.Cause == record.CauseForget {
			forgotten[stored.Conversation] = true
		}
		miss, missed := review.MissIn(&turn)
		if !missed || forgotten[stored.Conversation] || miss.Answered != "" && agents.Holder(miss.Answered, turn.Session.Epochs[miss.Answered]) == nil {
			continue
		}
		from := store.OrgOf(stored.Owner)
		if miss.Answered != "" && !agents.Offers(from, miss.Answered) {
			continue
		}
		if byOrg[from] == nil {
			if from != "" && len(byOrg) >= maxOrgs {
				report.Partial = true
				continue
			}
			byOrg[from] = &misses{}
		}
		found, text := byOrg[from], b.text(turn.Message, turn.Screening)
		stored.Record = nil
		found.messages = append(found.messages, review.Message{Miss: miss, Words: b.words(text), User: stored.Owner + "\x00" + stored.User})
		found.origins = append(found.origins, origin{stored, text})
	}
	return byOrg, nil
}
