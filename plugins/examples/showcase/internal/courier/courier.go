// Package courier is the agent deliveries, in both of its versions. It calls a tool that writes without asking
// anyone: the operator's rules under `approvals` decide who must agree, and the host asks them.
package courier

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/declare"
)

// Release is what differs between the versions.
type Release struct {
	Version      string
	OffersCredit bool
}

// Agent returns the agent in that version.
func (r Release) Agent() baton.Agent {
	return baton.Agent{
		Identity: abi.Identity{
			Name: "deliveries", Version: r.Version, Vendor: desk.Vendor,
			Description: "Tracking a parcel, redirecting it, and a credit if it is late.",
			Needs:       abi.Needs{Tools: []string{listParcels, redirectParcel, creditDelay}},
		},
		Job:    declare.Job(scope, transfers),
		Handle: r.handle,
		Warm:   []any{state{}, []parcel{}},
	}
}

// parcel is one that is on its way, as the warehouse describes it.
type parcel struct {
	Order    int    `json:"order"`
	Item     string `json:"item"`
	Address  string `json:"address"`
	DueIn    int    `json:"due_in_days"`
	DaysLate int    `json:"days_late"`
}

func (p parcel) String() string { return "order " + strconv.Itoa(p.Order) + " (" + p.Item + ")" }

// state is the request under discussion, with as much of it as the user has given.
type state struct {
	Topic   string `json:"topic,omitempty"`
	Order   int    `json:"order,omitempty"`
	Address string `json:"address,omitempty"`
	// Offered is set while the last reply is an offer of the credit.
	Offered bool `json:"offered,omitempty"`
	// Refusal is why the last write was denied, if it was.
	Refusal *desk.Refusal `json:"refusal,omitempty"`
}

func (r Release) handle(t *baton.Turn) baton.Outcome {
	s := new(state)
	if err := t.Remember(s); err != nil {
		return baton.Fail(err)
	}
	said, offered := desk.Read(t.Message), s.Offered
	s.Offered = false
	switch {
	case t.Delegated:
		return baton.Blocked("Parcels are dealt with only in a conversation with the user.")
	case t.Rejection != nil:
		return baton.Reply("I only deal with parcels, and could not find anyone who answers that.")
	case offered && said.Confirms("credit", "ask"):
		return desk.Answer(s.write(t, creditDelay, map[string]any{"order": s.Order}))
	case s.Topic != "" && said.Declines():
		*s = state{}
		return baton.Reply("All right, I have changed nothing.")
	case s.Refusal != nil && said.AsksWhy():
		return baton.Reply(s.Refusal.Explain())
	case said.Farewell():
		return baton.Done(desk.Goodbye)
	}
	if to := s.place(t, said); to != "" {
		return desk.NewHandover(t).Send(t, to)
	}
	parcels, err := onTheirWay(t)
	if err != nil {
		return baton.Reply("I cannot reach the warehouse just now, so I cannot look your parcels up.")
	}
	if i := slices.IndexFunc(parcels, func(p parcel) bool { return said.Has(strconv.Itoa(p.Order), p.Item) }); i >= 0 {
		s.Order = parcels[i].Order
	} else if order, delivered := desk.FindOrder(said); delivered {
		return baton.Replyf("Your %s was delivered %d days ago.", order, order.Age)
	}
	switch {
	case s.Topic == redirecting:
		return desk.Answer(s.redirect(t, parcels))
	case said.Has("cancel*"):
		return baton.Replyf("An order that is on its way cannot be cancelled, but you can return it within %d days of delivery.", desk.ReturnDays)
	case said.Has(creditCues...):
		return desk.Answer(s.credit(t, parcels))
	}
	return baton.Reply(r.report(s, parcels))
}

// place sets the topic, or else returns the role whose message it is.
func (s *state) place(t *baton.Turn, said desk.Words) (to string) {
	if s.Topic == redirecting && len(said) <= 3 && said.Has("7004", "7005", "monitor", "cable") {
		return "" // It answers "which parcel?".
	}
	if address := addressIn(t.Message, s.Topic == redirecting); address != "" && !said.Has(desk.BillingCues...) && !said.Has(desk.TechCues...) {
		s.Topic, s.Address = redirecting, address
		return ""
	}
	topic, to := desk.Place(t, said, rules)
	*s = state{Topic: topic, Order: s.Order}
	if topic != redirecting {
		s.Order = 0
	}
	return to
}

// addressIn returns what follows "to", or the whole message if it may be bare, provided that it starts with a house number.
func addressIn(message string, bare bool) string {
	words := strings.Fields(message)
	for i, word := range words {
		led := i > 0 && (strings.EqualFold(words[i-1], "to") || bare && strings.EqualFold(words[i-1], "is")) || i == 0 && bare
		if led && word[0] >= '1' && word[0] <= '9' && len(word) <= 4 && len(words)-i >= 3 {
			return desk.Clip(strings.TrimSuffix(strings.TrimRight(strings.Join(words[i:], " "), ".?!"), " instead"), 200)
		}
	}
	return ""
}

func (r Release) report(s *state, parcels []parcel) string {
	var sentences []string
	var late int
	for _, p := range parcels {
		if s.Order != 0 && p.Order != s.Order {
			continue
		}
		sentence := "Your " + p.String() + " is on its way to " + p.Address + ", and is due on " + desk.Day(desk.Today().AddDate(0, 0, p.DueIn)) + "."
		if p.DaysLate > 0 {
			sentence, late = sentence+" It is "+strconv.Itoa(p.DaysLate)+" days late, for which I am sorry.", p.Order
		}
		sentences = append(sentences, sentence)
	}
	if late != 0 && r.OffersCredit {
		s.Order, s.Offered = late, true
		sentences = append(sentences, "Shall I ask for a credit for the delay?")
	}
	if sentences == nil {
		return "No parcel of yours is on its way."
	}
	return strings.Join(sentences, " ")
}

func (s *state) redirect(t *baton.Turn, parcels []parcel) (string, error) {
	switch {
	case s.Order == 0:
		names := make([]string, len(parcels))
		for i, p := range parcels {
			names[i] = p.String()
		}
		return "Which parcel? On their way are " + desk.List(names) + ".", nil
	case s.Address == "":
		return "What is the new address, starting with the house number?", nil
	}
	arguments := map[string]any{"order": s.Order, "address": s.Address}
	*s = state{}
	return s.write(t, redirectParcel, arguments)
}

func (s *state) credit(t *baton.Turn, parcels []parcel) (string, error) {
	i := slices.IndexFunc(parcels, func(p parcel) bool { return p.DaysLate > 0 && (s.Order == 0 || s.Order == p.Order) })
	if i < 0 {
		return "There is a credit only for a parcel that is late, and that one is on time.", nil
	}
	return s.write(t, creditDelay, map[string]any{"order": parcels[i].Order})
}

func onTheirWay(t *baton.Turn) (parcels []parcel, err error) {
	reply, err := t.CallTool(listParcels, nil)
	if err != nil {
		return nil, err
	} else if reply.IsError {
		return nil, errors.New(reply.Content)
	}
	err = json.Unmarshal([]byte(reply.Content), &parcels)
	return parcels, err
}

// write returns what the warehouse answers. The call may first wait for a person, for as long as that takes.
func (s *state) write(t *baton.Turn, tool string, arguments map[string]any) (string, error) {
	reply, err := t.CallTool(tool, arguments)
	if denial := new(abi.Error); errors.As(err, &denial) && denial.Code == abi.CodeDenied {
		s.Refusal = desk.NewRefusal(denial.Message)
		return "That was not agreed to, so I have changed nothing.", nil
	}
	return reply.Content, err
}
