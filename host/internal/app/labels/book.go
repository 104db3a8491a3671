// Package labels is how a host learns from its traffic: [Book.Review] proposes labels from the trail, [Book.Decide]
// stores the operator's decisions, and [Book.Lessons] gives them to the router.
//
// A label names a stored turn. Its text is read from there each time, under the masks that are then configured.
package labels

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/host/internal/turn/mask"
)

// Book is a host's labels. It is safe for concurrent use.
type Book struct {
	Config *config.Config
	Store  *store.Store
	Masks  *mask.Masks
	// Agents is not needed by Lessons, which it calls as it opens.
	Agents *loader.Loader
}

// Label is one of the operator's decisions.
type Label struct {
	ID string `json:"id"`
	// Verdict is "agent", "nobody" or "dismissed".
	Verdict      string `json:"verdict"`
	Agent        string `json:"agent,omitempty"`
	Text         string `json:"text"`
	Conversation string `json:"conversation"`
	// Org is the id of the organisation whose router learns it, or empty.
	Org string `json:"org,omitempty"`
	// Idle says why the router does not learn from a label now.
	Idle string    `json:"idle,omitempty"`
	By   string    `json:"by"`
	At   time.Time `json:"at"`
}

// List returns the labels and the dismissals, the newest first: one organisation's, or all if its id is empty.
func (b *Book) List(ctx context.Context, org string) ([]Label, error) {
	all, agents, seen := []Label{}, b.Agents.Roster(), map[[2]string]bool{}
	err := b.each(ctx, true, func(stored store.Label, turn store.PlacedTurn, text string) {
		label := describe(stored, turn, text)
		if org != "" && label.Org != org {
			return
		}
		switch key := router.Canonical(b.words(text)); {
		case stored.Verdict == store.LabelDismissed:
		case stored.Verdict == store.LabelAgent && !agents.Offers(label.Org, stored.Agent):
			label.Idle = "its agent is not serving"
		case isOrphan(agents, stored) && agents.Agent(stored.Agent) != nil:
			label.Idle = "the name has passed to another vendor"
		case isOrphan(agents, stored):
			label.Idle = "its agent is not serving"
		case key == "":
			label.Idle = "masks or forbidden flows leave none of its words"
		case seen[[2]string{label.Org, key}]:
			label.Idle = "a later label has the same words"
		default:
			seen[[2]string{label.Org, key}] = true
		}
		all = append(all, label)
	})
	return all, err
}

func describe(l store.Label, turn store.PlacedTurn, text string) Label {
	return Label{
		ID: messageID(turn), Verdict: l.Verdict, Agent: l.Agent, Text: text, Conversation: turn.Conversation, Org: store.OrgOf(turn.Owner), By: l.By, At: l.At,
	}
}

func isOrphan(agents *roster.Roster, l store.Label) bool {
	return l.Verdict == store.LabelAgent && agents.Holder(l.Agent, l.Epoch) == nil
}

// Lessons returns the labels as the router may read them, the newest first.
func (b *Book) Lessons(ctx context.Context) (lessons []roster.Label, err error) {
	err = b.each(ctx, false, func(l store.Label, turn store.PlacedTurn, text string) {
		lessons = append(lessons, roster.Label{Label: router.Label{Text: b.words(text), Agent: l.Agent}, Epoch: l.Epoch, Org: store.OrgOf(turn.Owner)})
	})
	return lessons, err
}

func (b *Book) each(ctx context.Context, dismissals bool, visit func(_ store.Label, _ store.PlacedTurn, text string)) error {
	return b.Store.Labels(ctx, dismissals, func(l store.Label, turn store.PlacedTurn) error {
		visit(l, turn, b.textIn(turn))
		return nil
	})
}

// textIn is [Book.text] of a stored turn. One that is damaged has none, and so keeps no host from starting.
func (b *Book) textIn(stored store.PlacedTurn) string {
	var turn struct {
		Message string `json:"message"`
		record.Screening
	}
	if json.Unmarshal(stored.Record, &turn) != nil {
		return ""
	}
	return b.text(turn.Message, turn.Screening)
}

// maxText is the size in bytes of the longest message that can be a label, which the operator must read whole.
const maxText = 1024

// text is a message as the router may have it, on one printable line with {{KIND}} for each masked value. It is empty
// if there is no such text.
func (b *Book) text(message string, screened record.Screening) string {
	if message = cmp.Or(screened.Rewritten, message); len(message) > maxText || policy.RouterBarred(b.Config, screened.RewrittenBy) {
		return ""
	}
	// Taking out control characters may join the parts of a value.
	return b.Masks.Blank(terminal.Line(b.Masks.Blank(mask.WithoutTails(message))))
}

// words is a text without its placeholders. The gap that one leaves may join the parts of a value too.
func (b *Book) words(text string) string {
	for range 4 {
		bare := router.WithoutPlaceholders(text)
		if bare == text {
			return text
		}
		text = b.Masks.Blank(bare)
	}
	return ""
}
