package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

// minMessage is the shortest message that is looked for in requests: "yes" would be found anywhere.
const minMessage = 8

var secretName = regexp.MustCompile(`\{\{secret:([^{}]{1,64})\}\}`)

// outgoing is the text of a request, kept until the call that made it says what the user had written.
type outgoing struct {
	row  *Row
	text string
}

func (o outgoing) holds(message string) bool {
	escaped, _ := json.Marshal(message) // A string always encodes.
	plain, _ := record.Encode(message)
	forms := []string{message, string(escaped[1 : len(escaped)-1]), string(plain[1 : len(plain)-1]), url.QueryEscape(message), url.PathEscape(message)}
	return len(message) >= minMessage && slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(o.text, form) })
}

func (o *observer) hostCall(event trail.Event, call record.HostCall) {
	key := callKey{event.Conversation, call.Call}
	_, announced := o.announced[key]
	delete(o.announced, key)
	o.Imports.add(event, call.Import, string(call.Code))

	var reply abi.Reply
	_ = json.Unmarshal(call.Reply, &reply) // There is none if the host stopped the guest.
	refusal, denied := cmp.Or(reply.Error, &abi.Error{}), call.Code == abi.CodeDenied
	var row *Row
	var text string
	switch request, readable := audit.ReadRequest[abi.HTTPRequest](call.Request); {
	case call.Import == abi.ImportHTTP && readable:
		row, text = o.http(event, request, reply, announced)
	case call.Import == abi.ImportTool:
		tool, _ := audit.ReadRequest[abi.ToolRequest](call.Request)
		if text = string(tool.Arguments); denied {
			row = o.Denials.add(event, tool.Name, "tool")
		} else if announced {
			row = o.Tools.add(event, tool.Name, string(call.Code))
		}
	case denied:
		row = o.Denials.add(event, call.Import)
	}
	if row == nil {
		return
	}
	if denied {
		row.illustrate(cmp.Or(text, string(call.Request)), refusal.Message)
	}
	if text != "" {
		o.outgoing[key] = append(o.outgoing[key], outgoing{row, text})
	}
}

// http counts a request. One that was announced got past the grants and may have reached its host,
// even if it was then denied, at a redirect or for its address.
func (o *observer) http(event trail.Event, request abi.HTTPRequest, reply abi.Reply, announced bool) (row *Row, text string) {
	method, sent := strings.ToUpper(cmp.Or(request.Method, "GET")), len(request.Body)+len(request.BodyBase64)
	var headers strings.Builder
	for _, name := range slices.Sorted(maps.Keys(request.Headers)) {
		headers.WriteString(" " + name + ": " + request.Headers[name])
	}
	text = method + " " + request.URL + " " + request.Body + string(request.BodyBase64) + headers.String()

	if announced {
		var answer abi.HTTPReply
		result := "failed"
		if json.Unmarshal(reply.OK, &answer) == nil {
			result = fmt.Sprint(answer.Status)
		}
		row = o.Hosts.add(event, origin(request.URL), method, result)
		row.Sent, row.Received = row.Sent+sent, row.Received+len(answer.Body)+len(answer.BodyBase64)
		row.illustrate(method+" "+request.URL, "")
		for _, match := range secretName.FindAllStringSubmatch(headers.String(), maxNames) {
			o.Secrets.add(event, match[1], origin(request.URL))
		}
	}
	if reply.Error == nil || reply.Error.Code != abi.CodeDenied {
		return row, text
	}
	denial := o.Denials.add(event, origin(request.URL), "http", method)
	denial.Sent += sent
	if announced {
		denial.illustrate(text, reply.Error.Message)
		return row, text
	}
	return denial, text
}
