package report

import (
	"fmt"
	"slices"
	"strings"
)

// The values of Finding.Level, the gravest first.
const (
	Alert   = "alert"
	Warning = "warning"
	Note    = "note"
)

// mostNamed is how many subjects a finding names, and how many denials get a finding of their own.
const mostNamed = 5

// Finding is something that a reviewer should look at.
type Finding struct {
	Level string `json:"level"`
	Text  string `json:"text"`
}

type findings []Finding

func (f *findings) add(applies bool, level, format string, args ...any) {
	if applies {
		*f = append(*f, Finding{level, fmt.Sprintf(format, args...)})
	}
}

func (r *Report) find() []Finding {
	f, declared, seen := findings{}, r.Declared, &r.Observed
	for _, row := range seen.Denials.Rows[:min(len(seen.Denials.Rows), mostNamed)] {
		f.add(true, Alert, "It was denied access to %s, %s%s.", row.Subject, times(row.Count), withMessage(row))
	}
	f.add(len(seen.Denials.Rows) > mostNamed, Alert, "It was denied other things too: %d calls in all.", seen.Denials.Total)
	f.add(declared.Signature.Status == Invalid, Alert, "Its signature does not verify: %s.", declared.Signature.Problem)
	f.add(seen.Breaches.Total > 0, Alert, "It answered a message that belonged to another agent, %s.", times(seen.Breaches.Total))

	var undeclared, unusable, idle []string
	for _, found := range declared.Examination.URLs {
		if host := origin(found.Text); !found.Declared && !slices.Contains(undeclared, host) {
			undeclared = append(undeclared, host)
		}
	}
	for _, right := range declared.Rights {
		if name := strings.TrimSpace(right.Kind + " " + right.Value); right.Unusable {
			unusable = append(unusable, name)
		} else if right.Status != NotGranted && seen.Calls > 0 && !seen.uses(right) {
			idle = append(idle, name)
		}
	}
	f.add(undeclared != nil, Warning, "Its data holds URLs that it does not declare: %s.", some(undeclared))
	f.add(unusable != nil, Warning, "It asks for what no import of its could use: %s.", some(unusable))
	f.add(seen.Failures.Total > 0, Warning, "It failed %s: %s.", times(seen.Failures.Total), seen.Failures.subjects())
	f.add(seen.Refused.Total > 0, Warning, "Its handoffs were refused %s: %s.", times(seen.Refused.Total), seen.Refused.subjects())
	f.add(seen.Unfinished.Total > 0, Warning, "The trail does not say how a call ended, %s: %s.", times(seen.Unfinished.Total), seen.Unfinished.subjects())
	f.add(len(declared.Problems) > 0, Warning, "It is %s, with problems (%d).", declared.Mode, len(declared.Problems))

	for _, row := range slices.Concat(seen.Hosts.Rows, seen.Tools.Rows) {
		f.add(row.WithMessage > 0, Note, "It sent the user's message to %s, as its grants allow, %s.", row.Subject, times(row.WithMessage))
	}
	f.add(idle != nil, Note, "It has grants that it did not use: %s.", some(idle))
	f.add(declared.Signature.Status == Unsigned, Note, "It is not signed.")
	f.add(len(seen.Modules.Rows) > 1, Note, "%d different modules ran under this name; the declaration is that of the last.", len(seen.Modules.Rows))
	f.add(seen.Erased > 0, Note, "%d of its events have been erased, and are not counted.", seen.Erased)
	return f
}

// uses reports whether the trail shows a right in use. It errs towards yes.
func (o *Observed) uses(right Right) bool {
	switch right.Kind {
	case "http":
		return o.Hosts.has(origin(right.Value)) || strings.Contains(right.Value, "{{") && o.Hosts.Total > 0
	case "tools":
		return o.Tools.has(right.Value)
	case "secrets":
		return o.Secrets.has(right.Value)
	case "context":
		return true
	}
	return o.Imports.has(right.Kind)
}

func (t *Tally) has(subject string) bool { return t.bySubject[subject] != nil || t.Omitted > 0 }

func (t *Tally) subjects() string {
	var all []string
	for _, row := range t.Rows {
		all = append(all, row.Subject)
	}
	return some(all)
}

func some(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

func times(n int) string {
	if n == 1 || n == 2 {
		return [...]string{"once", "twice"}[n-1]
	}
	return fmt.Sprint(n, " times")
}

func withMessage(row *Row) string {
	switch row.WithMessage {
	case 0:
		return ""
	case row.Count:
		return ", with the user's message in the request"
	}
	return fmt.Sprintf(", with the user's message in %d of the requests", row.WithMessage)
}
