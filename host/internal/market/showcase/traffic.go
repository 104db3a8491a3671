package showcase

import (
	"context"
	"strconv"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/demo"
	"github.com/baton/baton/host/internal/market"
)

// Redirect is a message after which the user is asked to confirm a write.
const Redirect = "please deliver order 7004 to 12 High Street, Leeds"

func says(messages ...string) []string { return messages }

var conversations = []demo.Conversation{
	// The staff's queue.
	{ID: "slow-requests", User: "maya", Messages: says("our requests are very slow", "that did not help", "let me talk to a human", "it is the EU region, since this morning")},
	// A call that waits for an approver, one that waits for its user, and one that its user has confirmed.
	{ID: "late-parcel", User: "omar", Messages: says("where is order 7005?", "I would like compensation for the delay")},
	{ID: "moving-house", User: "sam", Messages: says("I need to change the delivery address", "the monitor", "27 Park Crescent, Bath")},
	{ID: "new-address", User: "lena", Messages: says("please deliver order 7005 to 3 Mill Lane, York", "yes")},
	// A value that the agents get only as a placeholder.
	{ID: "new-card", User: "ivan", Messages: says("please charge my new card 4111 1111 1111 1111 from now on")},
	// For the router's review. The catalogue has an agent for the first two.
	{ID: "training-1", User: "noor", Messages: says("do you run any webinars?")},
	{ID: "training-2", User: "theo", Messages: says("Do you run any webinars")},
	{ID: "slang", User: "kit", Messages: says("gimme my dosh")},

	{ID: "acme-keys", Org: "acme", User: "ana", Messages: says("our production key has leaked", "yes", "thanks, bye")},
	{ID: "acme-invoice", Org: "acme", User: "ben", Messages: says("show my invoices", "who is on my team?")},
	{ID: "globex-headsets", Org: "globex", User: "gil", Messages: says("I want to buy two headsets", "4 Quay Road, Bristol", "yes")},
	{ID: "globex-parcel", Org: "globex", User: "hana", Messages: says("when will my monitor arrive?", "do you sponsor football clubs?")},
}

const (
	// turnsEach is the least that each version of the trial is to have taken.
	turnsEach = 6
	// maxDraws bounds the conversations that it takes. A fair draw needs more less than once in 10^15 runs.
	maxDraws = 70
)

// tryBothVersions begins conversations until each version has had some, since nobody can foresee the draw.
func tryBothVersions(ctx context.Context, host *app.App, m *market.Market) error {
	questions := []string{"where is my parcel?", "has the cable been dispatched?", "track order 7004"}
	for i := range maxDraws {
		trial, err := m.Trial(ctx, onTrial)
		if err != nil || trial == nil || min(trial.Current.Turns, trial.Trial.Turns) >= turnsEach {
			return err
		}
		conversation := demo.Conversation{ID: "parcel-" + strconv.Itoa(i+1), FirstAgent: onTrial, Messages: says(questions[i%len(questions)], "thanks")}
		if err := demo.Hold(ctx, host, conversation); err != nil {
			return err
		}
	}
	return nil
}
