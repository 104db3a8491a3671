package openai

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
)

const paragraph = "\n\n"

// speech turns a turn's text into the assistant's message: what the user missed comes before it, what to do
// next and its files after it, and it all ends at the first stop sequence.
type speech struct {
	stops     []string
	missed    []*record.Turn
	replies   config.Replies
	downloads *wire.Downloads
	out       func(agent, text string)

	shown strings.Builder
	links []link
	// held may be the start of a stop sequence.
	held    string
	stopped bool
}

// link is a file of the answer, and where the text names it, in characters.
type link struct {
	conversation, url string
	file              abi.Attachment
	start, end        int
}

func (h *Handler) newSpeech(out *output, missed []*record.Turn) *speech {
	return &speech{missed: missed, replies: h.Config.Replies, downloads: out.downloads, out: out.say}
}

func (s *speech) say(agent, text string) {
	for _, earlier := range s.missed {
		speaker, words := "", earlier.Result.Text
		if earlier.Cause == record.CauseReply {
			speaker = abi.TargetHuman
		}
		if held := earlier.Session.Held; held != nil && held.Obscured { // Its markup must not hide the question that follows.
			words = strings.ReplaceAll(words, "<", "&lt;")
		}
		s.add(speaker, words)
		s.attach(earlier.Result)
		s.add("", paragraph)
	}
	s.missed = nil
	s.add(agent, text)
}

// end finishes the message, and returns all of it. The ids in it make this history unlike anyone else's, so that
// what a person decides or replies reaches this chat.
func (s *speech) end(result record.Result) string {
	s.say("", "") // An answer may have files and no words.
	switch {
	case result.Status == record.StatusPendingApproval:
		if result.Approval.By != config.ByUser {
			s.add("", paragraph+s.replies.PendingInChat)
		}
		s.add("", " ("+result.Approval.ID+")")
	case result.Status == record.StatusEscalated && result.Text != s.replies.WithStaff:
		s.add("", paragraph+s.replies.EscalatedInChat+" ("+result.Conversation+")")
	}
	s.attach(result)
	s.show("", s.held)
	return s.shown.String()
}

// repeat says all of a stored turn.
func (s *speech) repeat(result record.Result) ending {
	s.say(result.Agent, result.Text)
	s.end(result)
	return s.ending(result)
}

func (s *speech) ending(result record.Result) ending {
	return ending{text: s.shown.String(), links: s.links, details: &details{Result: &result}}
}

// attach names each file in a Markdown link, since text is all that most clients show.
func (s *speech) attach(result record.Result) {
	for _, file := range result.Attachments {
		if text := s.shown.String() + s.held; text != "" && !strings.HasSuffix(text, paragraph) {
			s.add("", paragraph)
		}
		l := link{conversation: result.Conversation, url: s.downloads.URL(result.Conversation, file), file: file}
		l.start = utf8.RuneCountInString(s.shown.String() + s.held)
		markdown := "[" + strings.Map(withoutMarkup, file.Name) + "](" + l.url + ")"
		l.end = l.start + utf8.RuneCountInString(markdown)
		s.links = append(s.links, l)
		s.add("", markdown)
	}
}

// withoutMarkup keeps a file's name, which is its sender's choice, from being read as Markdown or HTML.
func withoutMarkup(r rune) rune {
	if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || strings.ContainsRune(" .-", r) {
		return r
	}
	return '_'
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
