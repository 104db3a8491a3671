package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
)

// Usage is what the agents used in a period, and how turns moved between them.
type Usage struct {
	Agents  []Spent `json:"agents"`
	Vendors []Spent `json:"vendors"`
	Total   Amounts `json:"total"`
	Edges   []Edge  `json:"edges"`
	// IncompleteUntil is the day up to which one owner's sums lack what an earlier release counted.
	IncompleteUntil string `json:"incomplete_until,omitempty"`
}

// Spent is what one agent used, or one vendor's agents.
type Spent struct {
	Agent  string `json:"agent,omitempty"`
	Vendor string `json:"vendor"`
	Amounts
}

// Amounts counts a turn once for each agent that took part in it.
type Amounts struct {
	Turns      int64  `json:"turns"`
	ModelCalls int64  `json:"model_calls"`
	TokensIn   int64  `json:"tokens_in"`
	TokensOut  int64  `json:"tokens_out"`
	Fuel       uint64 `json:"fuel"`
	Defects    int64  `json:"defects"`
	Failures   int64  `json:"failures"`
	Breaches   int64  `json:"breaches"`
	Denials    int64  `json:"denials"`
	// TokensEstimated is the part of the tokens that no provider reported.
	TokensEstimated int64 `json:"tokens_estimated"`
	StoredBytes     int64 `json:"stored_bytes"`
}

// Edge counts the moves from one agent, or from none, to another.
type Edge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Via   string `json:"via"`
	Count int64  `json:"count"`
}

func (a *Amounts) add(u store.Usage) {
	a.Turns += u.Turns
	a.ModelCalls += u.ModelCalls
	a.TokensIn += u.TokensIn
	a.TokensOut += u.TokensOut
	a.Fuel += u.Fuel
	a.Defects += u.Defects
	a.Failures += u.Failures
	a.Breaches += u.Breaches
	a.Denials += u.Denials
	a.TokensEstimated += u.TokensEstimated
	a.StoredBytes += u.StoredBytes
}

// ReadUsage sums the UTC days from since to until, both included. Each is empty for no bound, a
// date, or a number of days ago such as "7d". Anything else is store.ErrInvalid. An empty owner is everyone.
func ReadUsage(ctx context.Context, stored *store.Store, owner, since, until string) (*Usage, error) {
	from, err := parseDay("since", since)
	if err != nil {
		return nil, err
	}
	to, err := parseDay("until", until)
	if err != nil {
		return nil, err
	}
	if !to.IsZero() {
		if to.Before(from) {
			return nil, fmt.Errorf("%w: until is before since", store.ErrInvalid)
		}
		to = to.Add(time.Nanosecond)
	}
	rows, err := stored.UsageOf(ctx, owner, from, to)
	if err != nil {
		return nil, err
	}
	edges, err := stored.Edges(ctx, owner, from, to)
	if err != nil {
		return nil, err
	}
	usage := sum(rows, edges)
	if owner == "" {
		return usage, nil
	}
	last, err := stored.LastDayWithoutOwners(ctx)
	if !last.IsZero() && !last.Before(from) {
		usage.IncompleteUntil = last.Format(time.DateOnly)
	}
	return usage, err
}

func sum(rows []store.Usage, edges []store.Edge) *Usage {
	usage := &Usage{Agents: make([]Spent, len(rows)), Vendors: []Spent{}, Edges: make([]Edge, len(edges))}
	for i, row := range rows {
		usage.Agents[i] = Spent{Agent: row.Agent, Vendor: row.Vendor}
		at, found := slices.BinarySearchFunc(usage.Vendors, row.Vendor, func(s Spent, vendor string) int { return cmp.Compare(s.Vendor, vendor) })
		if !found {
			usage.Vendors = slices.Insert(usage.Vendors, at, Spent{Vendor: row.Vendor})
		}
		usage.Agents[i].add(row)
		usage.Vendors[at].add(row)
		usage.Total.add(row)
	}
	for i, edge := range edges {
		usage.Edges[i] = Edge(edge)
	}
	return usage
}

func parseDay(what, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil {
			return time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -int(days)), nil
		}
	}
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return day, fmt.Errorf("%w: %s takes a date such as 2026-06-01, or days ago such as 7d, not %.40q", store.ErrInvalid, what, text)
	}
	return day, nil
}
