package turn

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/terminal"
)

// question asks the user about an approval. What is held stands indented, which Markdown shows as it is.
func question(replies config.Replies, approval *store.Approval) string {
	opening := strings.ReplaceAll(replies.Confirm, "{agent}", cmp.Or(approval.From, approval.To))
	return opening + "\n\n    " + strings.Join(DescribeHeld(approval), "\n    ") + "\n\n" + replies.ConfirmHow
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
