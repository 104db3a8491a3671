package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/trail"
)

// MaxRows is how many rows a tally has, and maxNames how many names a row lists. A guest chooses the
// subjects, so both are bounded.
const (
	MaxRows  = 200
	maxNames = 12

	maxSubject = 200
	maxExample = 400
)

// Tally counts events by subject, the most frequent first.
type Tally struct {
	// Total includes the Omitted events, whose subjects came after the last row was taken.
	Total   int    `json:"total"`
	Omitted int    `json:"omitted,omitempty"`
	Rows    []*Row `json:"rows"`

	bySubject map[string]*Row
}

// Row is all the events of one subject.
type Row struct {
	Subject string `json:"subject"`
	Count   int    `json:"count"`
	// Names qualify the subject: methods and statuses, the keys of inputs, and the like.
	Names []string `json:"names,omitempty"`
	// Sent and Received are bytes of HTTP bodies, unless the tally says otherwise. WithMessage counts the
	// requests that plainly held the user's whole message; a guest can disguise it.
	Sent        int `json:"bytes_sent,omitempty"`
	Received    int `json:"bytes_received,omitempty"`
	WithMessage int `json:"with_message,omitempty"`
	// Example is an excerpt of the first event, and Reason the host's word on it.
	Example string `json:"example,omitempty"`
	Reason  string `json:"reason,omitempty"`
	First   Place  `json:"first"`
	Last    Place  `json:"last"`

	// grave raises the level of the row's finding, and foreign says that it concerns another vendor.
	grave, foreign bool
}

// Place is an event on the trail.
type Place struct {
	Conversation string    `json:"conversation"`
	Turn         int       `json:"turn"`
	Seq          int64     `json:"seq"`
	At           time.Time `json:"at"`
}

func placeOf(event trail.Event) Place {
	return Place{event.Conversation, event.Turn, event.Seq, event.At}
}

// widen makes first and last span a place too. Conversations are read one after another, and not by time.
func (p Place) widen(first, last *Place) {
	if first.At.IsZero() || p.At.Before(first.At) {
		*first = p
	}
	if !p.At.Before(last.At) {
		*last = p
	}
}

// add counts an event. It returns the subject's row, or one that goes nowhere if the tally is full.
func (t *Tally) add(event trail.Event, subject string, names ...string) *Row {
	subject = audit.Excerpt(subject, maxSubject)
	t.Total++
	row := t.bySubject[subject]
	if row == nil {
		row = &Row{Subject: subject}
		if len(t.Rows) == MaxRows {
			t.Omitted++
			return row
		}
		if t.bySubject == nil {
			t.bySubject = map[string]*Row{}
		}
		t.bySubject[subject], t.Rows = row, append(t.Rows, row)
	}
	row.Count++
	placeOf(event).widen(&row.First, &row.Last)
	row.name(names...)
	return row
}

func (r *Row) name(names ...string) {
	for _, name := range names {
		switch name = audit.Excerpt(name, 60); {
		case name == "" || slices.Contains(r.Names, name):
		case len(r.Names) < maxNames:
			r.Names = append(r.Names, name)
		case len(r.Names) == maxNames:
			r.Names = append(r.Names, "…")
		}
	}
}

func (t *Tally) finish() {
	t.Rows = append([]*Row{}, t.Rows...)
	slices.SortStableFunc(t.Rows, func(a, b *Row) int { return cmp.Compare(b.Count, a.Count) })
}
