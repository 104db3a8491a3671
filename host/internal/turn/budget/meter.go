package budget

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/sandbox"
)

const (
	// A call's greatest cost is a token for each byte, promptMargin for what the provider adds, and the cap on its
	// answer. longAnswer stands in for a cap that nobody has set.
	promptMargin = 1024
	longAnswer   = 32 << 10
	// tokensPoll is how often the first call in an agent's queue looks whether the others have settled.
	tokensPoll = 20 * time.Millisecond
)

// Meter bills every call to a model or a tool to its agent, in the store: as an estimate before it is sent, and at its cost
// afterwards. It is safe for concurrent use.
type Meter struct {
	Store *store.Store

	// agents has a *payer by name, and orgs a *ledger.Pool by id, which is a queue like a payer's.
	agents, orgs sync.Map
	mu           sync.Mutex
	// owed has the costs that the store could not take.
	owed []owed
}

type owed struct {
	charge store.Charge
	cost   store.Usage
}

// ErrOrgSpent refuses a model call in an organisation that has no tokens left. No agent is to blame for what follows.
var ErrOrgSpent = &abi.Error{Code: abi.CodeLimit, Message: "the organisation has spent its tokens for today, UTC"}

// Account is who pays for a call.
type Account struct {
	Agent, Vendor string
	Build         store.Build
	// Owner is that of the conversation.
	Owner string
	// TokensPerDay is the agent's, OrgTokensPerDay that of the owner's organisation, and MaxTokens is for an answer. Zero is no limit.
	TokensPerDay, OrgTokensPerDay, MaxTokens int
}

func (a Account) charge() store.Charge {
	return store.Charge{ID: rand.Text(), Agent: a.Agent, Vendor: a.Vendor, Build: a.Build, Owner: a.Owner, At: time.Now()}
}

// ToolCall bills a call that is about to be sent. settle takes that back if it never reached the tool.
func (m *Meter) ToolCall(ctx context.Context, account Account) (settle func(reached bool), err error) {
	charge := account.charge()
	charge.ToolCalls = 1
	settle = func(reached bool) {
		var cost store.Usage
		if reached {
			cost.ToolCalls = 1
		}
		m.settle(ctx, charge, cost)
	}
	if err := m.Store.Reserve(ctx, charge, store.TokenLimits{}); err != nil {
		m.owe(owed{charge: charge}) // It may have been stored all the same.
		return nil, err
	}
	return settle, nil
}

func (m *Meter) settle(ctx context.Context, charge store.Charge, cost store.Usage) {
	if m.Store.Settle(context.WithoutCancel(ctx), charge, cost) != nil {
		m.owe(owed{charge, cost})
	}
}

// Wrap returns a model whose calls are billed to the account. Its error is an *abi.Error when the day's
// tokens are spent, and matches [model.ErrNotSent] when the store fails or other calls keep those tokens reserved.
func (m *Meter) Wrap(account Account, completer model.Completer) model.Completer {
	found, ok := m.agents.Load(account.Agent)
	if !ok {
		found, _ = m.agents.LoadOrStore(account.Agent, &payer{queue: ledger.Pool{Capacity: 1}})
	}
	return metered{m, account, found.(*payer), completer}
}

type metered struct {
	*Meter
	Account
	payer *payer
	model model.Completer
}

func (m metered) Complete(ctx context.Context, request model.Request, onText func(string)) (model.Reply, error) {
	likely := m.payer.estimate(request.Tokens())
	answer := min(cmp.Or(request.MaxTokens, m.MaxTokens, longAnswer), cmp.Or(m.MaxTokens, request.MaxTokens, longAnswer))
	charge := m.charge()
	charge.TokensIn, charge.TokensOut = int64(likely.In), int64(min(likely.Out, answer))
	charge.Most = int64(max(request.Size()+promptMargin+answer, likely.In+likely.Out))
	charge.Expires, _ = ctx.Deadline()
	switch err := m.reserve(ctx, &charge); {
	case errors.Is(err, store.ErrOrgTokensSpent):
		return model.Reply{}, ErrOrgSpent
	case errors.Is(err, store.ErrOrgTokensReserved):
		return model.Reply{}, fmt.Errorf("%w: %w: calls in progress may spend the rest of the organisation's tokens for today; try again shortly",
			model.ErrNotSent, sandbox.ErrBusy)
	case errors.Is(err, store.ErrTokensSpent) && store.OrgOf(m.Owner) != "": // The figure would tell it what others have used.
		return model.Reply{}, abi.Errorf(abi.CodeLimit, "%s has no tokens left for today, UTC (limits.tokens_per_day)", m.Agent)
	case errors.Is(err, store.ErrTokensSpent):
		return model.Reply{}, abi.Errorf(abi.CodeLimit, "%s has spent its %d tokens for today, UTC (limits.tokens_per_day)", m.Agent, m.TokensPerDay)
	case errors.Is(err, store.ErrTokensReserved):
		return model.Reply{}, fmt.Errorf("%w: %w: calls in progress may spend the rest of its tokens for today (limits.tokens_per_day); try again shortly",
			model.ErrNotSent, sandbox.ErrBusy)
	case err != nil && ctx.Err() != nil:
		return model.Reply{}, ctx.Err()
	case err != nil:
		return model.Reply{}, fmt.Errorf("%w, since its cost could not be stored: %w", model.ErrNotSent, err)
	}

	reply, err := m.model.Complete(ctx, request, onText)
	usage := &reply.Usage
	switch {
	case reply.Estimated && err != nil:
		// A provider goes on with an answer that it is not streaming, though nobody listens.
		if usage.In = m.payer.estimate(usage.In).In; onText == nil && usage.Out == 0 {
			usage.Out = int(charge.TokensOut)
		}
	case err == nil:
		m.payer.learn(request.Tokens(), *usage)
	}
	cost := store.Usage{ModelCalls: int64(usage.Calls), TokensIn: int64(usage.In), TokensOut: int64(usage.Out)}
	if reply.Estimated {
		cost.TokensEstimated = cost.TokensIn + cost.TokensOut
	}
	m.settle(ctx, charge, cost)
	return reply, err
}

// reserve waits while calls in progress, on any replica, could spend the rest of the day's tokens. It leaves the call half
// of its time, since one that is sent too late to end would be paid for, and its agent blamed.
func (m metered) reserve(ctx context.Context, charge *store.Charge) error {
	try := func() error {
		charge.At = time.Now() // The day may end while it waits.
		return m.Store.Reserve(ctx, *charge, store.TokenLimits{Agent: int64(m.TokensPerDay), Org: int64(m.OrgTokensPerDay)})
	}
	var err error
	switch {
	case m.OrgTokensPerDay > 0 && m.queueFor(store.ErrOrgTokensReserved).Held() > 0:
		err = store.ErrOrgTokensReserved
	case m.payer.queue.Held() > 0:
		err = store.ErrTokensReserved
	default:
		if err = try(); m.queueFor(err) == nil {
			return err
		}
	}
	waiting := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var giveUp func()
		waiting, giveUp = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer giveUp()
	}
	for queue := m.queueFor(err); queue != nil && waiting.Err() == nil; queue = m.queueFor(err) {
		first, late := queue.Reserve(waiting, ledger.AccountOf(ctx), ledger.Claim{Amount: 1})
		if late != nil {
			return cmp.Or(ctx.Err(), err)
		}
		for err = try(); m.queueFor(err) == queue && waiting.Err() == nil; err = try() {
			time.Sleep(tokensPoll)
		}
		first.Release()
	}
	return err
}

// queueFor returns where a call waits after that refusal, or nil. One that waits for its organisation's tokens must not
// hold up its agent's calls for others.
func (m metered) queueFor(refusal error) *ledger.Pool {
	switch {
	case errors.Is(refusal, store.ErrTokensReserved):
		return &m.payer.queue
	case errors.Is(refusal, store.ErrOrgTokensReserved):
		queue, _ := m.orgs.LoadOrStore(store.OrgOf(m.Owner), &ledger.Pool{Capacity: 1})
		return queue.(*ledger.Pool)
	}
	return nil
}

func (m *Meter) owe(debts ...owed) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.owed = append(m.owed, debts...)
}

// Flush settles the calls that the store could not take when they ended. Until then they count at their estimates.
func (m *Meter) Flush(ctx context.Context) error {
	m.mu.Lock()
	debts := m.owed
	m.owed = nil
	m.mu.Unlock()
	for i, debt := range debts {
		if err := m.Store.Settle(ctx, debt.charge, debt.cost); err != nil {
			m.owe(debts[i:]...)
			return err
		}
	}
	return nil
}

// payer is what a process knows of one agent's calls.
type payer struct {
	// queue lets one call at a time wait for tokens.
	queue ledger.Pool

	mu sync.Mutex
	// These are sums over its answered calls, in which each counts a little less than the next.
	calls, guessed, in, out float64
}

func (p *payer) learn(guessed int, reported model.Usage) {
	const kept = 63.0 / 64
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls, p.guessed = p.calls*kept+1, p.guessed*kept+float64(guessed)
	p.in, p.out = p.in*kept+float64(reported.In), p.out*kept+float64(reported.Out)
}

// estimate corrects a guess at a prompt's tokens by what the provider has reported before, and adds a usual answer.
func (p *payer) estimate(guessed int) model.Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.guessed == 0 {
		return model.Usage{In: guessed}
	}
	return model.Usage{In: int(float64(guessed)*p.in/p.guessed + 0.5), Out: int(p.out/p.calls + 0.5)}
}
