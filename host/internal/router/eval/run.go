package eval

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/router"
)

// Report is the outcome of a run. A fraction is nil where the suite has no such turns.
type Report struct {
	Turns            int      `json:"turns"`
	Accuracy         *float64 `json:"accuracy"`
	InScopeAccuracy  *float64 `json:"in_scope_accuracy"`
	OutOfScopeRecall *float64 `json:"out_of_scope_recall"`
	// ChangeRecall is the accuracy on turns whose label differs from the turn before.
	ChangeRecall *float64 `json:"change_recall"`
	ModelCalls   int      `json:"model_calls"`
	// P50Micros is the median time of one decision, with any network call.
	P50Micros float64 `json:"p50_us"`
	// CalibrationError is the mean gap between confidence and accuracy, over ten bands of confidence.
	CalibrationError float64 `json:"calibration_error"`
	// Tiers counts the decisions of each tier.
	Tiers map[string]int `json:"tiers"`
	// Notes are the distinct notes of the decisions, such as a tier being down.
	Notes []string `json:"notes,omitempty"`
	// Confusions are all the kinds of mistake, commonest first.
	Confusions []Confusion `json:"confusions"`
	// Score is the mean of InScopeAccuracy and OutOfScopeRecall, or the one that the suite has.
	Score *float64 `json:"score"`
	// Labels counts those that the router learnt beside the declarations.
	Labels int `json:"labels"`
}

// Confusion counts the turns labelled Expected that went to Got. Either is "" for nobody.
type Confusion struct {
	Expected string `json:"expected"`
	Got      string `json:"got"`
	Count    int    `json:"count"`
	// Example is the first such message, and Case the id of its conversation.
	Example string `json:"example"`
	Case    string `json:"case"`
}

// recentExchanges is how much of a conversation the host gives the router.
const recentExchanges = 3

// Run trains a router on the suite's agents, and routes every turn as the host would for agents in
// mode routed. The router sees its own earlier decisions, never the expected agents, and a turn's reply only
// after it has routed that turn. Run fails when ctx ends.
func Run(ctx context.Context, suite *Suite, options router.Options) (Report, error) {
	r, err := router.Train(ctx, suite.Agents, options)
	if err != nil {
		return Report{}, err
	}
	t := tally{tiers: map[string]int{}, confusions: map[[2]string]*Confusion{}}
	for _, c := range suite.Cases {
		var q router.Query
		for i, turn := range c.Turns {
			q.Message = turn.User
			start := time.Now()
			d := r.Route(ctx, q)
			t.times = append(t.times, time.Since(start))
			if err := ctx.Err(); err != nil {
				return Report{}, err
			}
			t.add(c, i, d)
			// Only an agent's reply moves the pointer, so an unrouted turn leaves it where it was.
			q.Current, q.SecondTry = cmp.Or(d.Agent, q.Current), d.Agent == ""
			q.Recent = append(q.Recent, router.Exchange{User: turn.User, Agent: d.Agent, Reply: turn.Reply})
			q.Recent = q.Recent[max(0, len(q.Recent)-recentExchanges):]
		}
	}
	report := t.report()
	report.Labels = len(options.Labels)
	return report, nil
}

type ratio struct{ right, of int }

func (r *ratio) add(right bool) {
	if r.of++; right {
		r.right++
	}
}

func (r ratio) fraction() *float64 {
	if r.of == 0 {
		return nil
	}
	return new(float64(r.right) / float64(r.of))
}

type tally struct {
	all, inScope, outOfScope, changes ratio

	overconfidence [10]float64 // by band of confidence
	modelCalls     int
	times          []time.Duration
	tiers          map[string]int
	notes          []string
	confusions     map[[2]string]*Confusion
}

func (t *tally) add(c Case, i int, d router.Decision) {
	turn := c.Turns[i]
	right := d.Agent == turn.Agent
	t.all.add(right)
	if turn.Agent == "" {
		t.outOfScope.add(right)
	} else {
		t.inScope.add(right)
	}
	if i > 0 && turn.Agent != c.Turns[i-1].Agent {
		t.changes.add(right)
	}
	t.modelCalls += d.Usage.Calls
	t.tiers[d.Tier]++
	const maxNotes = 10
	for _, note := range d.Notes {
		if len(t.notes) < maxNotes && !slices.Contains(t.notes, note) {
			t.notes = append(t.notes, note)
		}
	}
	band := &t.overconfidence[min(9, int(10*d.Confidence))]
	if *band += d.Confidence; right {
		*band--
		return
	}
	pair := [2]string{turn.Agent, d.Agent}
	if t.confusions[pair] == nil {
		t.confusions[pair] = &Confusion{Expected: turn.Agent, Got: d.Agent, Example: turn.User, Case: c.ID}
	}
	t.confusions[pair].Count++
}

func (t *tally) report() Report {
	r := Report{
		Turns: t.all.of, Accuracy: t.all.fraction(), InScopeAccuracy: t.inScope.fraction(),
		OutOfScopeRecall: t.outOfScope.fraction(), ChangeRecall: t.changes.fraction(),
		ModelCalls: t.modelCalls, Tiers: t.tiers, Notes: t.notes, Confusions: []Confusion{},
	}
	if r.Score = r.Accuracy; r.InScopeAccuracy != nil && r.OutOfScopeRecall != nil {
		r.Score = new((*r.InScopeAccuracy + *r.OutOfScopeRecall) / 2)
	}
	if r.Turns == 0 {
		return r
	}
	slices.Sort(t.times)
	r.P50Micros = float64(t.times[len(t.times)/2]) / float64(time.Microsecond)
	for _, gap := range t.overconfidence {
		r.CalibrationError += max(gap, -gap) / float64(r.Turns)
	}
	for _, c := range t.confusions {
		r.Confusions = append(r.Confusions, *c)
	}
	slices.SortFunc(r.Confusions, func(a, b Confusion) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Expected, b.Expected), cmp.Compare(a.Got, b.Got))
	})
	return r
}
