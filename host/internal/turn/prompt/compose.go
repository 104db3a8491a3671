package prompt

import (
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/turn/mask"
)

// modelRequest puts the prompt together. What changes least comes first, for the providers' caches.
func (q *question) modelRequest() (model.Request, *abi.Error) {
	var own []abi.Tool
	var notes, repair string
	if q.request.Transfers {
		own, notes = q.hostTools()
		repair = quoteRejection(q.Turn.Rejection)
	}
	tools := slices.Concat(q.guestTools(), own)
	if len(tools) > maxTools {
		return model.Request{}, abi.Errorf(abi.CodeLimit, "with those that transfer there are %d tools, and the limit is %d: offer fewer, or shorten the transfer table", len(tools), maxTools)
	}
	var handoff string
	if q.request.Transfers || (q.Turn.Delegated && len(q.request.Messages) == 0) {
		handoff = quoteHandoff(q.Turn)
	}

	var d dialogue
	d.say(abi.RoleUser, notes)
	switch {
	case len(q.request.Messages) > 0:
		d.say(abi.RoleUser, handoff)
	case q.Judging != nil:
		d.sayWith(quoteJudged(q.Judging), q.Judging.Data, q.Judging.Attached, q.Judging.Attachments)
	default:
		d.addTurn(q.Turn, handoff)
	}
	if q.offer.kind == wordsOnly {
		d.quotes = d.quotes || len(q.loop()) > 0
		d.addWritten(recounted(q.written))
	} else {
		d.addWritten(q.written)
	}
	d.addToLastUser(paragraphs(repair, q.cue()))

	masked := q.Holds != nil && slices.ContainsFunc(d.messages, func(m abi.ChatMessage) bool { return mask.Mentions(m.Content) })
	system := q.systemText(d.system, d.quotes || notes+handoff+repair != "" || q.hasFiles(), masked)
	request := model.Request{Agent: q.Agent, Messages: d.messages, Tools: tools, RequireTool: q.request.Transfers && q.Turn.Delegated}
	if system != "" {
		request.Messages = slices.Insert(d.messages, 0, abi.ChatMessage{Role: abi.RoleSystem, Content: system})
	}
	if q.format != nil && len(tools) == 0 { // servers that enforce a format do not let the model call tools
		request.ResponseSchema = q.request.ResponseSchema
	}
	return request, nil
}

// dialogue builds messages that the strictest chat templates accept: the user speaks first, roles
// alternate, every tool call is answered, and system text is set aside to go in front.
type dialogue struct {
	messages []abi.ChatMessage
	system   []string
	// quotes is set when the history quotes another agent.
	quotes bool
}

func (d *dialogue) say(role, text string) { d.add(abi.ChatMessage{Role: role, Content: text}) }

func (d *dialogue) add(message abi.ChatMessage) {
	if message.Role != abi.RoleTool {
		message.ToolCallID = ""
		if strings.TrimSpace(message.Content) == "" && len(message.ToolCalls)+len(message.Attachments) == 0 {
			return
		}
	}
	if message.Role != abi.RoleUser {
		d.open()
	}
	if n := len(d.messages); n > 0 && message.Role != abi.RoleTool && d.messages[n-1].Role == message.Role {
		message.Content = paragraphs(d.messages[n-1].Content, message.Content)
		message.Attachments = slices.Concat(d.messages[n-1].Attachments, message.Attachments)
		d.messages = d.messages[:n-1]
	}
	d.messages = append(d.messages, message)
}

// open gives the user the first word, if nobody has spoken yet.
func (d *dialogue) open() {
	if len(d.messages) == 0 {
		d.say(abi.RoleUser, "(The conversation starts.)")
	}
}

// addTurn adds the history and the user's message. The handoff goes where it happened: after the
// last sign that someone else held the conversation.
func (d *dialogue) addTurn(turn *abi.Turn, handoff string) {
	if turn.Delegated {
		// No user speaks here, so whatever stands in the message came from the caller.
		if turn.Envelope == nil || turn.Message != turn.Envelope.Task && turn.Message != "" {
			handoff, d.quotes = paragraphs(handoff, quote("message", sender(turn.Envelope), turn.Message)), true
		}
		d.sayWith(handoff, nil, 0, turn.Attachments)
		return
	}
	if turn.HistoryOmitted > 0 {
		d.say(abi.RoleUser, "(Earlier messages are left out.)")
	}
	arrival := 0
	for i, message := range turn.History {
		if message.TransferredTo != "" || message.Agent != "" {
			arrival = i + 1
		}
	}
	d.addHistory(turn, 0, arrival)
	d.say(abi.RoleUser, handoff)
	d.addHistory(turn, arrival, len(turn.History))
	d.sayWith(defuse(turn.Message), turn.Data, turn.Attached, turn.Attachments)
}

func (d *dialogue) addHistory(turn *abi.Turn, from, to int) {
	for i := from; i < to; i++ {
		message := turn.History[i]
		switch {
		case message.Agent != "":
			d.say(abi.RoleUser, quote("reply", message.Agent, message.Text))
			d.quotes = true
		case message.Role == abi.RoleAssistant:
			d.say(abi.RoleAssistant, defuse(message.Text))
		default:
			var files []abi.Attachment
			for _, earlier := range turn.HistoryAttachments {
				if earlier.Message == i {
					files = append(files, earlier.Attachment)
				}
			}
			d.sayWith(defuse(message.Text), nil, message.Attached, files)
		}
		// Nothing is put in the assistant's mouth: a weak model copies it in place of a call or an answer.
		if message.TransferredTo != "" {
			d.say(abi.RoleUser, "(That was handed to "+label(message.TransferredTo)+".)")
		}
	}
}

// addWritten adds the guest's own messages, and answers the calls that it left to the host.
func (d *dialogue) addWritten(messages []abi.ChatMessage) {
	var open []abi.ToolCall
	answerOpen := func() {
		for _, call := range open {
			d.add(abi.ChatMessage{Role: abi.RoleTool, ToolCallID: call.ID, Content: "Not carried out. Call it again if it is still needed."})
		}
		open = nil
	}
	for _, message := range messages {
		switch message.Role {
		case abi.RoleSystem, roleDeveloper:
			answerOpen()
			d.system = append(d.system, message.Content)
			continue
		case abi.RoleTool:
			open = slices.DeleteFunc(open, func(call abi.ToolCall) bool { return call.ID == message.ToolCallID })
		default:
			answerOpen()
			open = slices.Clone(message.ToolCalls)
		}
		d.add(message)
	}
	answerOpen()
}

func (d *dialogue) addToLastUser(text string) {
	d.open()
	for i := len(d.messages) - 1; i >= 0; i-- {
		if d.messages[i].Role == abi.RoleUser {
			d.messages[i].Content = paragraphs(d.messages[i].Content, text)
			return
		}
	}
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), "\n\n")
}
