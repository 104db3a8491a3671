package report

import (
	"cmp"
	"slices"

	"github.com/baton/baton/host/internal/storage/trail"
)

// Incident is something that happened, and how often. Text says it in a clause.
type Incident struct {
	Level string `json:"level"`
	Text  string `json:"text"`
	Count int    `json:"count"`
	First Place  `json:"first"`
	Last  Place  `json:"last"`
}

func (i *Incident) incident() *Incident { return i }

// Incidents lists them, the gravest first. Each level has [MaxRows], so that trifles cannot crowd out an alert.
type Incidents[T interface{ incident() *Incident }] struct {
	Total   int `json:"total"`
	Omitted int `json:"omitted,omitempty"`
	Rows    []T `json:"rows"`

	byLevel map[string]map[string]*Incident
}

// add counts an event under the row that has the same level and text as like, which becomes that row if there is none.
func (list *Incidents[T]) add(event trail.Event, like T) {
	list.Total++
	wanted := like.incident()
	if list.byLevel == nil {
		list.byLevel = map[string]map[string]*Incident{Alert: {}, Warning: {}, Note: {}}
	}
	byText := list.byLevel[wanted.Level]
	row := byText[wanted.Text]
	if row == nil && len(byText) == MaxRows {
		list.Omitted++
		return
	} else if row == nil {
		row, byText[wanted.Text], list.Rows = wanted, wanted, append(list.Rows, like)
	}
	row.Count++
	placeOf(event).widen(&row.First, &row.Last)
}

// finish returns how many events were omitted.
func (list *Incidents[T]) finish() int {
	list.Rows = append([]T{}, list.Rows...)
	slices.SortStableFunc(list.Rows, func(a, b T) int {
		return cmp.Or(compareLevels(a.incident().Level, b.incident().Level), cmp.Compare(b.incident().Count, a.incident().Count))
	})
	return list.Omitted
}
