package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/audit/report/carry"
)

// gaps counts what limits, and an older trail, kept from a report.
type gaps struct {
	// cut has the requests that were not searched to their end.
	cut Tally
	// crowded counts the conversations with more text than an index holds, and split the turns too large to hold at once.
	crowded, split int
	// unread events are too large or of an unknown kind, and omitted ones found no row.
	unread, omitted int
	// estimated requests have no recorded size, and inferred ones no recorded influencers.
	estimated, inferred int
	// abridged requests are on the trail as digests.
	abridged int
}

// alwaysUnseen is true of every report.
var alwaysUnseen = []string{
	"Data that is encrypted, hashed, split into small pieces, or in any encoding but base64, base32, hex, percent-encoding, " +
		"JSON escapes, reversal, rot13, gzip and zlib. Where it looks random, its size is reported.",
	fmt.Sprintf("Whatever a model or the plugin put in other words, and parts of a text shorter than %d letters, "+
		"other than identifiers and the values that masks can find.", carry.ShortestRun),
	"Signals in the timing, order or size of requests, and what its logs and its data for the application hold.",
	"What a destination does with what it gets. A model's provider gets the conversation, so those requests are counted and not searched.",
}

func (o *observer) unseen() (lines []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	var outside []string
	if since := o.report.Since; !since.IsZero() {
		outside = append(outside, "before "+moment(since))
	}
	if until := o.report.Until; !until.IsZero() {
		outside = append(outside, "from "+moment(until)+" on")
	}
	gaps, bundled := &o.gaps, o.records.Bundle != nil
	add(o.Calls == 0, "Anything that it does: none of its calls was observed.")
	add(outside != nil, "Turns %s.", strings.Join(outside, ", and "))
	add(bundled, "Conversations that are not in the bundle, and the host's configuration: flows, trust, and which tools only read or know their users.")
	add(!bundled && o.report.Flows == nil, "Its possible flows, since it is not among the plugins that this configuration serves.")
	add(o.Erased > 0, "The content of %s, which was erased or has expired.", count(o.Erased, "event"))
	add(gaps.estimated > 0, "The true size of %s, which an older host or a crash left unrecorded. It is estimated from what the plugin wrote, "+
		"without the prompt that the host adds for a model.", count(gaps.estimated, "request"))
	add(gaps.estimated+gaps.inferred > 0, "Who had influenced the requests that an older host or a crash left without that. It is inferred from each call's input, and may be too few or too many.")
	add(gaps.cut.Total > 0, "The rest of %s, whose decoding reached a limit.", count(gaps.cut.Total, "request"))
	add(gaps.crowded > 0, "The later text of %s, which had more than a search holds.", count(gaps.crowded, "conversation"))
	add(gaps.split > 0, "Some of what it had read in %s, too large to hold at once.", count(gaps.split, "turn"))
	add(gaps.unread > 0, "%s, too large, too many or of a kind that this release does not know.", count(gaps.unread, "event"))
	add(gaps.abridged > 0, "The text of %s, which took nothing out of the host, and of which it made too much to keep.", count(gaps.abridged, "request"))
	add(o.Files.Total > 0, "What is inside any file. What it or its model read in one is not looked for in what it sent, "+
		"and the files that it created are not searched, for links or for anything else.")
	add(gaps.omitted > 0, "The details of %s, for which a table had no more rows.", count(gaps.omitted, "event"))
	return append(lines, alwaysUnseen...)
}

func moment(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 UTC") }
