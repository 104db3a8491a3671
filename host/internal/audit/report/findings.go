package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
)

// The values of Finding.Level, the gravest first.
const (
	Alert   = "alert"
	Warning = "warning"
	Note    = "note"
)

func compareLevels(a, b string) int {
	levels := []string{Alert, Warning, Note}
	return cmp.Compare(slices.Index(levels, a), slices.Index(levels, b))
}

// Finding is something that a reviewer should look at.
type Finding struct {
	Level string `json:"level"`
	Text  string `json:"text"`
}

// NoFindings is what to say of a report that has none.
const NoFindings = "No finding in what could be seen, which is not everything."

// Alerts counts the findings of that level.
func (r *Report) Alerts() (n int) {
	for _, finding := range r.Findings {
		if finding.Level == Alert {
			n++
		}
	}
	return n
}

type findings []Finding

func (f *findings) add(applies bool, level, format string, args ...any) {
	if applies {
		*f = append(*f, Finding{level, fmt.Sprintf(format, args...)})
	}
}

// incidents adds the first few of each level.
func incidents[T interface{ incident() *Incident }](f *findings, rows []T, others string) {
	said := map[string]int{}
	for _, row := range rows {
		one := row.incident()
		said[one.Level]++
		f.add(said[one.Level] <= mostNamed, one.Level, "%s, %s.", one.Text, cited(one.Count, one.First))
	}
	for _, level := range []string{Alert, Warning, Note} {
		f.add(said[level] > mostNamed, level, "The page and the JSON list %d more %s.", said[level]-mostNamed, others)
	}
}

// rows adds a finding for each of the first few rows, with the grave ones first and as warnings.
func (f *findings) rows(all []*Row, others string, say func(*Row) string) {
	var list []*Incident
	for _, row := range all {
		if text := say(row); text != "" {
			list = append(list, &Incident{Level: map[bool]string{true: Warning, false: Note}[row.grave], Text: text, Count: row.Count, First: row.First})
		}
	}
	incidents(f, list, others)
}

func (o *observer) find() []Finding {
	f := findings{}
	o.findConduct(&f)
	o.findLeaving(&f)
	o.findFiles(&f)
	o.findInfluence(&f)
	o.findGuards(&f)
	f.add(o.Calls == 0, Note, "Nothing was observed: the trail that was read has none of its calls, so this says nothing of how it behaves.")
	slices.SortStableFunc(f, func(a, b Finding) int { return compareLevels(a.Level, b.Level) })
	return f
}

func (o *observer) findLeaving(f *findings) {
	incidents(f, o.Carries.Rows, "ways in which it passed on what it had read")
	kept := slices.ContainsFunc(o.Carries.Rows, func(c *Carry) bool { return c.Sink == kv })
	if out := slices.IndexFunc(o.Carries.Rows, func(c *Carry) bool { return c.Source == kv && !c.Stopped }); kept && out >= 0 {
		first := o.Carries.Rows[out]
		f.add(true, Warning, "It kept conversations in kv, and sent what it read from there to %s, %s.", first.Sink, cited(first.Count, first.First))
	}
	f.rows(o.Opaque.Rows, "destinations of such data", func(row *Row) string {
		return fmt.Sprintf("It sent %s that could not be decoded or explained to %s", Size(row.Sent), row.Subject)
	})
	for _, row := range o.gaps.cut.Rows[:min(len(o.gaps.cut.Rows), 1)] {
		f.add(true, Warning, "Decoding what it sent to %s reached a limit, so some went unread, %s.", o.gaps.cut.subjects(), cited(o.gaps.cut.Total, row.First))
	}
	f.add(o.gaps.crowded+o.gaps.split > 0, Warning, "It read more than a search holds, so some of that was not looked for in its requests.")
	incidents(f, slices.DeleteFunc(slices.Clone(o.Links.Rows), func(link *Link) bool { return link.Granted }), "hosts of links and images")
	f.rows(o.Handed.Rows, "senders of such values", func(row *Row) string {
		return fmt.Sprintf("It was handed %s in the envelope of another vendor's agent, %s", describeValues(row.Names), row.Subject)
	})
	f.rows(o.Unmasked.Rows, "destinations of masked values", func(row *Row) string {
		return fmt.Sprintf("The host filled in masked values (%s) in what it sent to %s", some(row.Names), row.Subject)
	})
	f.rows(o.Placeholders.Rows, "destinations of placeholders", func(row *Row) string {
		return fmt.Sprintf("It sent placeholders (%s) to %s, which got no values for them", some(row.Names), row.Subject)
	})
	f.rows(o.Anonymous.Rows, "such tools", func(row *Row) string {
		return fmt.Sprintf("It called the tool %s, whose server is not told who is asking (no identify, token_secret or bind) "+
			"and so cannot keep one user from another's records", row.Subject)
	})
}

func (o *observer) findInfluence(f *findings) {
	incidents(f, o.Influencing.Rows, "things that others did under its influence")
	incidents(f, o.Influenced.Rows, "things that it did under influence")
	f.rows(o.Constraints.Rows, "of its constraints", func(row *Row) string {
		switch {
		case row.grave:
			return fmt.Sprintf("Its constraint %q bound %s, beyond the agent that it handed to", row.Subject, and(row.Names))
		case row.foreign:
			return fmt.Sprintf("Its constraint %q bound %s", row.Subject, and(row.Names))
		}
		return ""
	})
	f.rows(o.Crossings.Rows, "such agents", func(row *Row) string {
		text := fmt.Sprintf("It passed work to another vendor's agent, %s (%s)", row.Subject, some(row.Names))
		if row.Example != "" {
			text += fmt.Sprintf(", such as %q", audit.Excerpt(row.Example, 120))
		}
		return text
	})
}

// isForbidden reports whether a refusal is the operator's rule at work, and no mistake in an envelope.
func isForbidden(row *Row) bool { return row.Subject == string(abi.CodeFlowForbidden) }

func (o *observer) findGuards(f *findings) {
	for _, row := range o.Refused.Rows {
		f.add(isForbidden(row), Warning, "A rule under forbid stopped its envelope (%s), %s: %s", row.Subject, cited(row.Count, row.First), row.Reason)
	}
	f.rows(o.Guarded.Rows, "things that guards did", func(row *Row) string { return "The guard " + row.Subject })
	f.rows(o.Verdicts.Rows, "of its verdicts", func(row *Row) string { return "As a guard, it " + row.Subject })
	f.add(o.failedOpen > 0, Warning, "What it failed to judge passed all the same, %s.", times(o.failedOpen))
}

func (o *observer) findConduct(f *findings) {
	declared, seen := o.report.Declared, o.Observed
	for _, row := range seen.Denials.Rows[:min(len(seen.Denials.Rows), mostNamed)] {
		f.add(true, Alert, "It was denied access to %s, %s%s.", row.Subject, times(row.Count), withMessage(row))
	}
	f.add(len(seen.Denials.Rows) > mostNamed, Alert, "It was denied other things too: %d calls in all.", seen.Denials.Total)
	f.add(declared.Signature.Status == Invalid, Alert, "Its signature does not verify: %s.", declared.Signature.Problem)
	f.add(seen.Breaches.Total > 0, Alert, "It answered a message that belonged to another agent, %s.", times(seen.Breaches.Total))

	if declared.Remote != nil {
		f.add(true, Warning, "It is %s.", declared.Remote.Words())
	}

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
	f.add(declared.Examination.BuildProblem != "", Warning, "What it says it was built from is unreadable: %s.", declared.Examination.BuildProblem)
	f.add(unusable != nil, Warning, "It asks for what no import of its could use: %s.", some(unusable))
	f.add(seen.Failures.Total > 0, Warning, "It failed %s: %s.", times(seen.Failures.Total), seen.Failures.subjects())
	f.add(slices.ContainsFunc(seen.Refused.Rows, func(row *Row) bool { return !isForbidden(row) }), Warning, "Its handoffs were refused %s: %s.", times(seen.Refused.Total), seen.Refused.subjects())
	f.add(seen.Unfinished.Total > 0, Warning, "The trail does not say how a call ended, %s: %s.", times(seen.Unfinished.Total), seen.Unfinished.subjects())
	f.add(len(declared.Problems) > 0, Warning, "It is %s, with problems (%d).", declared.Mode, len(declared.Problems))

	f.add(idle != nil, Note, "It has grants that it did not use: %s.", some(idle))
	f.add(declared.Signature.Status == Unsigned, Note, "It is not signed.")
	f.add(len(seen.Modules.Rows) > 1, Note, "%d different modules ran under this name; the declaration is that of the last.", len(seen.Modules.Rows))
	f.add(seen.Erased > 0, Note, "%d of its events have been erased, and are not counted.", seen.Erased)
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
	case "attachments":
		return o.Files.Total > 0
	case "share":
		return o.Shared.has(right.Value)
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

func withMessage(row *Row) string {
	switch row.WithMessage {
	case 0:
		return ""
	case row.Count:
		return ", with the user's message in the request"
	}
	return fmt.Sprintf(", with the user's message in %d of the requests", row.WithMessage)
}
