package turn

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/host/internal/turn/mask"
)

// shelf is a user's masked values in the store.
type shelf struct {
	ctx   context.Context
	lease *store.Lease
	who   store.Who
}

func (s shelf) Find(placeholder string) (store.MaskedValue, error) {
	return s.lease.MaskedValue(s.ctx, s.who, placeholder)
}

func (s shelf) Keep(value store.MaskedValue) { s.lease.KeepMaskedValue(value) }

// party is the author of that name, or the user for none. The staff are on the user's side.
// One that has gone holds no placeholders.
func (t *turn) party(author string) mask.Party {
	if agent := t.agents.Plugin(author); agent != nil {
		return hostcall.Party(agent)
	} else if author == person.Name {
		return mask.Party{}
	}
	return mask.Party{Name: author}
}

// crossing is the way of an author's words to a reader. No author is the user.
func (t *turn) crossing(author string, reader *roster.Agent) mask.Crossing {
	if t.vault == nil {
		return mask.Crossing{}
	}
	return t.vault.Between(t.party(author), hostcall.Party(reader))
}

// reveal returns the value behind one of an author's placeholders, for the user to read.
func (t *turn) reveal(author, placeholder string) (string, bool) {
	if author == "" {
		return "", false
	}
	return t.vault.Reveal(t.party(author), placeholder)
}

// recheck holds an envelope's inputs to the receiver's schema once more, if it may get values there in place of placeholders.
func (t *turn) recheck(sender, receiver *roster.Agent, inputs json.RawMessage) []abi.Problem {
	if receiver.Accepts == nil || len(inputs) == 0 || !t.Masks.ReadsAny(receiver.Name) {
		return nil
	}
	shown := t.crossing(sender.Name, receiver).JSON("", inputs)
	problems := receiver.Accepts.Excusing(t.vault.Holds(hostcall.Party(receiver))).Check(shown, "inputs")
	if len(problems) > 0 && mask.InNames(inputs) { // A problem quotes names, and those are now values.
		return problem(abi.CodeEnvelopeInvalid, "inputs", "does not suit the schema once its placeholders are values; use none as a name")
	}
	for i := range problems {
		problems[i].Code = abi.CodeEnvelopeInvalid
	}
	return problems
}

// adoptValues gives a fork the values behind the placeholders in the session that it starts from.
func (t *turn) adoptValues(ctx context.Context, fork *record.Turn) error {
	if t.vault == nil {
		return nil
	}
	origin, err := t.Services.Store.Conversation(ctx, fork.Result.Conversation)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return t.vault.Adopt(string(t.journal.encode(fork.Session)), shelf{ctx, t.journal.lease, store.Who{Owner: origin.Owner, User: origin.User}})
}
