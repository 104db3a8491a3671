package turn

import (
	"cmp"
	"encoding/json"
	"regexp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// markup may open an HTML comment or element, in which a chat client would hide all that follows.
var markup = regexp.MustCompile(`<[A-Za-z!?/]`)

// wait is a call of the agent to, or else a move into it, that needs a person's yes.
type wait struct {
	need     policy.Need
	from     string
	to       *roster.Agent
	envelope *abi.Envelope
	call     *record.HeldCall
}

// subject is what the yes is for. The same request gives the same bytes.
func (w wait) subject() []byte {
	var unstamped abi.Envelope
	if w.envelope != nil {
		unstamped = *w.envelope
		unstamped.Provenance = nil
	}
	subject, _ := record.Encode([]any{w.from, w.to.Name, w.call, unstamped}) // The host has checked each.
	return subject
}

// suspend ends the turn within a call of the agent that holds it. If several calls under that one wait,
// the first is asked about, and the others in the turns that follow.
func (t *turn) suspend(v *visit) {
	var first wait
	var held record.Held
	for gate := range t.frame.Gates {
		if first = t.waits[gate]; first.to != nil {
			gate.Asking, held.Filled = first.need.By, gate.Filled
			break
		}
	}
	name := v.agent.Name
	t.noteExcuses()
	progress := t.progress()
	progress.Continues, progress.Waits, progress.Spoke = t.result.Turn, t.Waits+1, v.spokeBefore || t.transcript.spoke(name)
	if t.Foreign != nil && t.Foreign.Verdict != unjudged {
		progress.Foreign = nil // This turn counts it.
	}
	var savepoint []byte
	t.budget.Save(progress, func(map[string]model.Usage) int {
		savepoint = t.journal.encode(progress)
		return len(savepoint)
	})
	t.result.Agent = name
	t.pointAt(name)
	t.pend(first, &held, savepoint)
}

// pend ends the turn with a new approval.
func (t *turn) pend(w wait, held *record.Held, savepoint []byte) {
	now := t.journal.now()
	approval := &store.Approval{
		ID: newID("apr"), Conversation: t.conversation.ID, Turn: t.result.Turn, From: w.from, To: w.to.Name, Digest: w.to.Digest,
		Message: t.origin.Message, Why: w.need.Why, Status: store.ApprovalPending, By: cmp.Or(w.need.By, config.ByApprover),
		CreatedAt: now, ExpiresAt: now.Add(w.need.ExpiresIn), Savepoint: savepoint,
	}
	if w.envelope != nil {
		approval.Envelope = t.journal.encode(w.envelope)
	}
	if w.call != nil {
		approval.Call = t.journal.encode(w.call)
	}
	held.Approval, held.By, held.Context, held.Screening = approval.ID, approval.By, t.keptContext(), t.Screening
	t.transcript.flush()
	held.Obscured = approval.By == config.ByUser && markup.MatchString(t.transcript.whole.String())
	t.session.Held, t.newApproval = held, approval
	t.journal.Record(record.KindApproval, approval.To, record.Approval{ID: approval.ID, Status: approval.Status, From: w.from, Reason: approval.Why, Call: w.call})
	t.askFor(approval, t.Config.Replies.PendingApproval)
	if approval.By == config.ByApprover {
		t.notify(notice{Type: "approval.pending", From: w.from, To: approval.To, Reason: approval.Why, Envelope: w.envelope, Approval: t.result.Approval})
	}
}

// askFor ends the turn as pending: with the host's question if the user decides, and otherwise with words.
func (t *turn) askFor(approval *store.Approval, words string) {
	pending := &record.Pending{ID: approval.ID, ExpiresAt: approval.ExpiresAt, By: approval.By}
	_ = json.Unmarshal(approval.Call, &pending.Call) // A move has none.
	if t.result.Approval = pending; approval.By == config.ByUser {
		words = t.question(approval)
	}
	t.end(record.StatusPendingApproval, words)
}

// keptContext is what may be stored of the context: the keys that some agent is granted, or some tool is bound to.
func (t *turn) keptContext() map[string]json.RawMessage {
	if len(t.origin.Context) == 0 {
		return nil
	}
	keys := t.Config.BoundContext()
	for _, agent := range t.agents.Agents {
		keys = append(keys, agent.Rights.Context...)
	}
	return only(t.origin.Context, keys)
}
