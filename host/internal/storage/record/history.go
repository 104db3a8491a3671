package record

import (
	"cmp"
	"strings"

	"github.com/baton/baton/abi"
)

// HistoryRef stands for a history on the trail, which thus holds each message once.
//
// Replay rebuilds a guest's input from it, so the bytes that [HistoryRef.Messages] and
// [WithHistory] give for a stored reference must never change.
type HistoryRef struct {
	Turns []int `json:"turns"`
	// Skip is how many of those turns' messages were cut from the front.
	Skip   int  `json:"skip,omitempty"`
	Others bool `json:"others,omitempty"`
	// Edits make of those messages what the reader was shown. They are in the order of the text.
	Edits []Edit `json:"edits,omitempty"`
}

// Edit puts Text in the place of some bytes of one message: a placeholder for a value, or nothing for what
// the reader may not have. Message counts from the first that was not skipped.
type Edit struct {
	Message int    `json:"message"`
	Start   int    `json:"start"`
	End     int    `json:"end"`
	Text    string `json:"text,omitempty"`
}

// Edited applies edits to a text. It passes over any that does not fit, as one from a damaged record may not.
func Edited(text string, edits []Edit) string {
	if len(edits) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, edit := range edits {
		if done <= edit.Start && edit.Start <= edit.End && edit.End <= len(text) {
			out.WriteString(text[done:edit.Start])
			out.WriteString(edit.Text)
			done = edit.End
		}
	}
	return out.String() + text[done:]
}

// Messages returns the history that reader was given. turns are those that the reference names.
func (h HistoryRef) Messages(reader string, turns []*Turn) []abi.Message {
	written := h.Written(reader, turns)
	return h.Shown(written[min(max(h.Skip, 0), len(written)):])
}

// Written is a message as its author wrote it. Author is empty for the user, and Sources is nil where they were not stored.
type Written struct {
	abi.Message
	Author      string
	Sources     Sources
	Attachments []abi.Attachment
}

// Written returns all the messages of those turns that are for reader, with none skipped or edited.
func (h HistoryRef) Written(reader string, turns []*Turn) []Written {
	messages := make([]Written, 0, 2*len(turns))
	for i, turn := range turns {
		// The user said it once, however often the call waited.
		if i == 0 || h.Turns[i-1] != turn.Continues {
			said := abi.Message{Role: abi.RoleUser, Text: cmp.Or(turn.Rewritten, turn.Message), Attached: len(turn.Attachments)}
			messages = append(messages, Written{said, turn.Rewriter, turn.RewrittenBy, turn.Attachments})
		}
		for _, part := range turn.Parts {
			message := abi.Message{Role: abi.RoleAssistant, Text: part.Text}
			switch {
			case part.Agent == reader:
				message.TransferredTo = part.TransferredTo
			case h.Others && part.Text != "":
				message.Agent = part.Agent
			default:
				continue
			}
			messages = append(messages, Written{message, part.Agent, turn.Sources[part.Agent], nil})
		}
	}
	return messages
}

// Shown applies the edits to the messages that were not skipped.
func (h HistoryRef) Shown(written []Written) []abi.Message {
	messages, edits := make([]abi.Message, len(written)), h.Edits
	for i := range written {
		own := 0
		for own < len(edits) && edits[own].Message == i {
			own++
		}
		messages[i] = written[i].Message
		messages[i].Text, edits = Edited(messages[i].Text, edits[:own]), edits[own:]
	}
	return messages
}

// WithHistory returns the input that a guest reads: a recorded turn, with its history put back.
func WithHistory(input []byte, history []abi.Message) ([]byte, error) {
	if len(history) == 0 || len(input) == 0 {
		return input, nil
	}
	encoded, err := Encode(history)
	if err != nil {
		return nil, err
	}
	const key = `,"history":`
	whole := make([]byte, 0, len(input)+len(key)+len(encoded))
	whole = append(whole, input[:len(input)-1]...)
	whole = append(whole, key...)
	whole = append(whole, encoded...)
	return append(whole, '}'), nil
}
