package view

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
)

// Usage is what the agents used in a period, and how turns moved between them.
type Usage struct {
	Agents  []Spent `json:"agents"`
	Vendors []Spent `json:"vendors"`
	// Lines is the bill, summed by what the query names.
	Lines []Spent `json:"lines,omitzero"`
	Total Amounts `json:"total"`
	Edges []Edge  `json:"edges"`
	// Since and Until are the first and last day, if the lines are by day. A day on which nothing was used has no line.
	Since string `json:"since,omitempty"`
	Until string `json:"until,omitempty"`
	// IncompleteUntil is the day up to which one owner's sums lack what an earlier release counted.
	IncompleteUntil string `json:"incomplete_until,omitempty"`
}

// Spent is a line of the sums.
type Spent struct {
	Heading
	// StatedVendor is what an agent calls its vendor. Nothing is summed by it.
	StatedVendor string `json:"stated_vendor,omitempty"`
	Amounts
}

// Amounts counts a turn once for each agent that took part in it.
type Amounts struct {
	Turns      int64  `json:"turns"`
	ModelCalls int64  `json:"model_calls"`
	ToolCalls  int64  `json:"tool_calls"`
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
	a.ToolCalls += u.ToolCalls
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

// maxDays bounds the period of sums by day.
const maxDays = 366

// UsageQuery asks for sums. What it leaves empty is no bound.
type UsageQuery struct {
	// Owner is that of the conversations, and Org the id of their organisation.
	Owner, Org string
	// Since and Until are UTC days, both included: a date, or a number of days ago such as "7d".
	Since, Until string
	// By is what [Usage.Lines] are summed by.
	By Grouping
}

// ReadUsage answers a query. One that cannot be read is store.ErrInvalid.
func ReadUsage(ctx context.Context, stored *store.Store, query UsageQuery) (*Usage, error) {
	from, err := parseDay("since", query.Since)
	if err != nil {
		return nil, err
	}
	to, err := parseDay("until", query.Until)
	if err != nil {
		return nil, err
	}
	if query.By.day && to.IsZero() {
		to = daysAgo(0)
	}
	if !to.IsZero() {
		if to.Before(from) {
			return nil, fmt.Errorf("%w: until is before since", store.ErrInvalid)
		} else if query.By.day && to.After(from.AddDate(0, 0, maxDays-1)) {
			return nil, fmt.Errorf("%w: sums by day cover %d days at most; give a since that is later", store.ErrInvalid, maxDays)
		}
		to = to.Add(time.Nanosecond)
	}
	filter := store.UsageFilter{Owner: query.Owner, Org: query.Org, Since: from, Until: to}
	rows, err := stored.UsageOf(ctx, filter, query.By.org && !query.By.day)
	if err != nil {
		return nil, err
	}
	edges, err := stored.Edges(ctx, filter)
	if err != nil {
		return nil, err
	}
	market, err := stored.Market(ctx)
	if err != nil {
		return nil, err
	}
	usage := &Usage{Agents: ByAgent.sum(rows, market), Vendors: BySigner.sum(rows, market), Edges: make([]Edge, len(edges))}
	if query.By.day {
		daily, err := stored.DailyUsage(ctx, filter, query.By.org, query.By.signer)
		if err != nil {
			return nil, err
		}
		usage.Lines, usage.Since, usage.Until = query.By.sum(daily, market), from.Format(time.DateOnly), to.Format(time.DateOnly)
	} else if query.By != (Grouping{}) {
		usage.Lines = query.By.sum(rows, market)
	}
	for _, row := range rows {
		usage.Total.add(row.Usage)
	}
	for i, edge := range edges {
		usage.Edges[i] = Edge(edge)
	}
	if query.Owner == "" || query.Org != "" { // No organisation is that old.
		return usage, nil
	}
	last, err := stored.LastDayWithoutOwners(ctx)
	if !last.IsZero() && !last.Before(from) {
		usage.IncompleteUntil = last.Format(time.DateOnly)
	}
	return usage, err
}

func daysAgo(days int) time.Time { return time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -days) }

func parseDay(what, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil {
			return daysAgo(int(days)), nil
		}
	}
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return day, fmt.Errorf("%w: %s takes a date such as 2026-06-01, or days ago such as 7d, not %.40q", store.ErrInvalid, what, text)
	}
	return day, nil
}
