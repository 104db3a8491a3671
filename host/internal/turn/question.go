package turn

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/links"
	"github.com/baton/baton/host/internal/text/terminal"
)

// question asks the user about an approval. What is held stands indented, which Markdown shows as it is.
func (t *turn) question(approval *store.Approval) string {
	author, lines := cmp.Or(approval.From, approval.To), DescribeHeld(approval)
	for i, line := range lines {
		lines[i] = t.safeToAsk(author, line, approval.Call == nil)
	}
	opening := strings.ReplaceAll(t.Config.Replies.Confirm, "{agent}", author)
	return opening + "\n\n    " + strings.Join(lines, "\n    ") + "\n\n" + t.Config.Replies.ConfirmHow
}

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// unlinked writes the same JSON string in a way that no client takes for a link or a tag.
	unlinked = strings.NewReplacer("/", `\/`, ".", `\u002e`, "<", `\u003c`, "[", `\u005b`)
	// requestOrigin begins the line of an HTTP request, and unlinkedURL writes the rest so that it holds no second link.
	requestOrigin = regexp.MustCompile(`^[A-Z]+ https?://[^/]*/`)
	unlinkedURL   = strings.NewReplacer("//", "%2F%2F", ":", "%3A", ".", "%2E", "[", "%5B", "]", "%5D")
)

// safeToAsk keeps a line of the question from carrying anything out. Some clients make links even in indented
// text, and an agent's markup may have made HTML of it. An envelope has placeholders, and a call has values.
func (t *turn) safeToAsk(author, line string, ofEnvelope bool) string {
	switch {
	case t.vault == nil:
	case t.session.Held.Obscured || links.Find(line) != nil:
		line = t.vault.Conceal(t.party(author), t.session.Held.Filled, t.Masks.Blank(line))
	case ofEnvelope:
		filler := links.NewFiller(func(placeholder string) (string, bool) { return t.reveal(author, placeholder) })
		line = filler.Write(line) + filler.Flush()
	}
	if t.withoutLinks(author, line) == line {
		return line
	}
	if origin := requestOrigin.FindString(line); origin != "" {
		return origin + unlinkedURL.Replace(line[len(origin):])
	}
	return jsonString.ReplaceAllStringFunc(line, unlinked.Replace)
}

// DescribeHeld shows all of a held call, or where a move leads and what its envelope asks. A plugin's text
// is in it only as JSON, on one line and with nothing invisible.
func DescribeHeld(approval *store.Approval) []string {
	var call record.HeldCall
	_ = json.Unmarshal(approval.Call, &call) // A move has none.
	title, details, hidden := call.Tool, call.Arguments, []string{}
	switch {
	case call.URL != "":
		title, details, hidden = call.Method+" "+call.URL, approval.Call, []string{"method", "url"}
	case call.Tool == "":
		title, details, hidden = record.SourceAgent+approval.To, approval.Envelope, []string{"version", "provenance", "return_format"}
	}
	lines := []string{terminal.Escape(title)}
	members, _ := policy.ReadObject(details) // The host has checked it.
	for _, name := range hidden {
		members = members.Without(name)
	}
	for _, member := range members {
		line := policy.Object{member}.JSON()
		lines = append(lines, "  "+terminal.Escape(string(line[1:len(line)-1])))
	}
	return lines
}
