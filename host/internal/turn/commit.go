package turn

import (
	"cmp"
	"context"
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// commit stores the turn whole.
func (t *turn) commit(ctx context.Context) error {
	whole := t.finish()
	if t.saves == store.SavedBackground || t.request.Background {
		t.notify(notice{Type: "turn.finished", To: t.result.Agent, Reason: t.result.Status, Result: &whole.Result})
	}
	t.journal.Record(record.KindTurn, t.result.Agent, whole)
	if err := cmp.Or(t.journal.broken.err, t.vault.Err()); err != nil {
		return fmt.Errorf("recording the turn: %w", err)
	}
	t.chargeAuthors(whole)
	if err := t.journal.spill(ctx); err != nil {
		return fmt.Errorf("the turn was not stored: %w", err)
	}
	events := t.journal.events
	commit := store.Commit{
		Who: t.who, Events: events, Number: t.result.Turn, Parent: t.origin.Parent, Active: t.result.Active, Status: t.result.Status,
		IdempotencyKey: t.origin.IdempotencyKey, Usage: t.usage(), Edges: t.journal.edges,
		NewApproval: t.newApproval, Outbox: t.outbox, Forget: t.origin.Cause == record.CauseForget, UserNamed: t.userIsNamed(),
		ByStaff: t.origin.Cause == record.CauseReply,
	}
	if key := t.request.Position.ResumeKey; key != nil {
		commit.ResumeKey = key(t.result)
	}
	if err := t.journal.lease.Commit(ctx, commit); err != nil {
		return fmt.Errorf("the turn was not stored: %w", err)
	}

	if whole.Session.Held == nil { // A wait may be long, and holds no memory.
		t.archive.keep(t.conversation, whole, len(events[len(events)-1].Payload))
	}
	ctx = context.WithoutCancel(ctx)
	demoted, err := t.keepStanding(ctx)
	if err != nil {
		t.Services.Log.WarnContext(ctx, "the watch could not keep an agent's standing", "error", err)
	}
	t.publish(ctx, Stored{Turn: whole, Usage: t.withMeteredCalls(commit.Usage), Notified: len(t.outbox) > 0, Demoted: demoted})
	return nil
}

// chargeAuthors moves the other agents' words and data, in the turn's record, to their own accounts.
func (t *turn) chargeAuthors(whole *record.Turn) {
	payer := t.result.Agent
	if payer == abi.TargetHuman {
		payer = ""
	}
	charge := func(author string, size int) {
		if author != payer && size > 0 {
			t.journal.moveStored(payer, author, size)
		}
	}
	for _, part := range whole.Parts {
		if part.Agent != payer && part.Text != "" { // It is in the result too.
			charge(part.Agent, 2*len(t.journal.encode(part.Text)))
		}
	}
	for agent, state := range whole.Session.States {
		if size := t.storeOnce(state.Value); size == 0 {
			charge(agent, len(state.Value))
		} else if payer != "" {
			t.journal.discount(payer, size)
		}
	}
	for _, fact := range whole.Session.Facts {
		charge(fact.From, len(fact.Value))
	}
	for agent, data := range whole.Result.TransferData {
		charge(agent, len(data))
	}
}

// storeOnce has the store keep a state once, however many calls and turns have it, and returns the bytes that each is
// spared. The agent has paid for it with the answer that set it.
func (t *turn) storeOnce(state []byte) int {
	if !t.journal.lease.StoreOnce(state) {
		return 0
	}
	return len(state)
}

// finish completes the result, and returns the turn's record.
func (t *turn) finish() *record.Turn {
	t.transcript.flush()
	parts := t.transcript.record()
	if !t.unread {
		t.extendThreads(parts)
	}
	result := &t.result
	result.Active, result.Text = t.session.Active, t.transcript.whole.String()
	result.Defects, result.Delegations = append([]record.Fault{}, t.journal.defects...), t.journal.delegations
	spent := t.budget.Total()
	result.Usage.ModelCalls, result.Usage.TokensIn, result.Usage.TokensOut = spent.Calls, spent.In, spent.Out
	t.session.UserNamed = t.who.User == t.conversation.ID && t.userIsNamed()
	t.session.Closed, t.session.Overtaken, t.session.Trials = t.closesQuestion(), t.origin.Overtaken, t.trials
	origin := t.origin
	return &record.Turn{
		Parent: origin.Parent, At: t.journal.now(), Cause: origin.Cause, Message: origin.Message, Answer: origin.Answer, Continues: t.Continues,
		Parts: parts, Sources: t.transcript.sources, Result: *result, Session: t.session, Request: origin.Request, MessageID: origin.MessageID,
		Screening: t.Screening, Enclosed: origin.Enclosed, Staff: t.request.Staff.name(),
	}
}

// userIsNamed reports whether the application has said who the user is. Otherwise the user's id is
// the conversation's, which a visitor may have chosen.
func (t *turn) userIsNamed() bool {
	return t.who.User != t.conversation.ID || t.origin.UserNamed || t.session.UserNamed
}

// usage leaves out calls to models and tools, which the meter has stored already.
func (t *turn) usage() []store.Usage {
	if t.budget.SpentBy(abi.TargetRouter).Calls > 0 {
		t.journal.count(abi.TargetRouter, turns)
	}
	for i := range t.journal.usage {
		usage := &t.journal.usage[i]
		if agent := t.agents.Plugin(usage.Agent); agent != nil {
			usage.Vendor, usage.Build = agent.Identity.Vendor, t.agents.BuildOf(agent)
		}
	}
	return t.journal.usage
}

func (t *turn) withMeteredCalls(rows []store.Usage) []store.Usage {
	for i := range rows {
		spent := t.budget.SpentBy(rows[i].Agent)
		rows[i].ModelCalls, rows[i].TokensIn, rows[i].TokensOut = int64(spent.Calls), int64(spent.In), int64(spent.Out)
		rows[i].ToolCalls = int64(t.budget.ToolCallsBy(rows[i].Agent))
	}
	return rows
}

// abandon keeps the trail of what guests did in a turn that will not be stored, and counts what they used.
func (t *turn) abandon(ctx context.Context) {
	if !t.journal.ran {
		return
	}
	spent := t.usage()
	for i := range spent {
		spent[i].Turns = 0
	}
	ctx = context.WithoutCancel(ctx)
	err := t.journal.spill(ctx)
	if err == nil {
		err = t.journal.lease.Append(ctx, t.who, t.journal.events, spent...)
	}
	if err != nil {
		t.Services.Log.WarnContext(ctx, "the trail of an abandoned turn was not stored", "error", err)
	}
}
