package openai

import (
	"strings"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
)

const paragraph = "\n\n"

// speech turns a turn's text into the assistant's message: what the user missed comes before it,
// what to do next after it, and it all ends at the first stop sequence.
type speech struct {
	stops   []string
	missed  []string
	replies config.Replies
	out     func(agent, text string)

	shown strings.Builder
	// held may be the start of a stop sequence.
	held    string
	stopped bool
}

func (s *speech) say(agent, text string) {
	for _, earlier := range s.missed {
		s.add("", earlier+paragraph)
	}
	s.missed = nil
	s.add(agent, text)
}

// end finishes the message, and returns all of it.
func (s *speech) end(result record.Result) string {
	switch result.Status {
	case record.StatusPendingApproval:
		// The id also makes this history unlike anyone else's.
		if result.Approval.By != config.ByUser {
			s.add("", paragraph+s.replies.PendingInChat)
		}
		s.add("", " ("+result.Approval.ID+")")
	case record.StatusEscalated:
		s.add("", paragraph+s.replies.EscalatedInChat)
	}
	s.show("", s.held)
	return s.shown.String()
}

func (s *speech) add(agent, text string) {
	if s.stopped {
		return
	}
	text, s.held = s.held+text, ""
	cut, hold := len(text), len(text)
	for _, stop := range s.stops {
		if i := strings.Index(text, stop); i >= 0 {
			cut, s.stopped = min(cut, i), true
		}
		for i := max(len(text)-len(stop)+1, 0); i < hold; i++ {
			if strings.HasPrefix(stop, text[i:]) {
				hold = i
			}
		}
	}
	if !s.stopped {
		cut, s.held = hold, text[hold:]
	}
	s.show(agent, text[:cut])
}

func (s *speech) show(agent, text string) {
	if text != "" {
		s.shown.WriteString(text)
		s.out(agent, text)
	}
}
