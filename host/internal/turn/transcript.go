package turn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/budget"
)

// maxText is the most that agents may say to the user in one turn, in bytes.
const maxText = budget.MaxText

// transcript is what the user hears in a turn, and who said it. Only the agent that holds the turn
// writes to it.
type transcript struct {
	onText func(agent, text string)
	// said is the text as it was written, and size its bytes. whole is as the user reads it.
	said  []record.Utterance
	size  int
	whole strings.Builder
	// speaker said the last of it, and is empty for the host.
	speaker string
	parts   []*part
	// sources has, by agent, what its part carries.
	sources map[string]record.Sources
	// midway is set until an agent speaks, in a turn that goes on with an answer that an earlier one began.
	midway bool

	display display
}

// part is an agent's text as it is kept for histories: with its placeholders, and without the links that were removed.
type part struct {
	agent         string
	text          strings.Builder
	spoke         bool
	transferredTo string
}

// join gives an agent the last part. One to which the turn returns goes on with the part that it had.
func (t *transcript) join(agent string) {
	own := cmp.Or(t.partOf(agent), &part{agent: agent})
	own.transferredTo = ""
	t.parts = append(slices.DeleteFunc(t.parts, func(p *part) bool { return p == own }), own)
}

func (t *transcript) partOf(agent string) *part {
	if i := slices.IndexFunc(t.parts, func(p *part) bool { return p.agent == agent }); i >= 0 {
		return t.parts[i]
	}
	return nil
}

// say adds an agent's words, or the host's when agent is empty.
func (t *transcript) say(agent, text string) {
	if t.midway {
		text = strings.TrimLeft(text, "\n")
	}
	if text != "" {
		t.midway = t.midway && agent == ""
		t.add(record.Utterance{Agent: agent, Text: text})
	}
}

// quote has the host say a plugin's words, which enter no history.
func (t *transcript) quote(author, text string) { t.add(record.Utterance{Author: author, Text: text}) }

// add starts a paragraph for a new speaker, as it always does for the host.
func (t *transcript) add(u record.Utterance) {
	gap := ""
	if u.Agent != t.speaker || u.Agent == "" {
		if t.flush(); t.size > 0 {
			gap = "\n\n"
		}
	}
	if p := t.partOf(u.Agent); p != nil {
		if p.text.Len() > 0 {
			p.text.WriteString(gap)
		}
		p.spoke = p.spoke || strings.TrimSpace(u.Text) != ""
	}
	t.said, t.size, t.speaker = append(t.said, u), t.size+len(gap)+len(u.Text), u.Agent
	t.show(t.display.write(cmp.Or(u.Agent, u.Author), gap, u.Text))
}

// flush shows what has been held back, since the speaker has finished.
func (t *transcript) flush() { t.show(t.display.flush()) }

func (t *transcript) show(kept, shown string) {
	if p := t.partOf(t.speaker); p != nil {
		p.text.WriteString(kept)
	}
	if t.whole.WriteString(shown); t.onText != nil && shown != "" {
		t.onText(t.speaker, shown)
	}
}

func (t *transcript) spoke(agent string) bool { return t.partOf(agent).spoke }

func (t *transcript) transferred(agent, role string) { t.partOf(agent).transferredTo = role }

func (t *transcript) record() []record.Part {
	parts := make([]record.Part, len(t.parts))
	for i, p := range t.parts {
		parts[i] = record.Part{Agent: p.agent, Text: p.text.String(), TransferredTo: p.transferredTo}
	}
	return parts
}

func (t *transcript) carries(agent string, sources record.Sources) {
	if t.sources == nil {
		t.sources = map[string]record.Sources{}
	}
	t.sources[agent] = t.sources[agent].With(sources...)
}

// save keeps the text as it was written, since some of it may be held back in the middle of a link.
func (t *transcript) save(g *record.Gathered) {
	g.Sources = t.sources
	for _, p := range t.parts {
		g.Parts = append(g.Parts, record.Part{Agent: p.agent, TransferredTo: p.transferredTo})
	}
	for said := t.said; len(said) > 0; {
		var text strings.Builder
		joined := said[0]
		for first := true; len(said) > 0 && (first || joined.Agent != "" && said[0].Agent == joined.Agent); first, said = false, said[1:] {
			text.WriteString(said[0].Text)
		}
		joined.Text = text.String()
		g.Said = append(g.Said, joined)
	}
}

// restore goes on from a savepoint. Whoever follows the turn now has heard none of it.
func (t *transcript) restore(saved *record.Gathered, opening string) {
	t.sources = saved.Sources
	for _, p := range saved.Parts {
		t.parts = append(t.parts, &part{agent: p.Agent, transferredTo: p.TransferredTo})
	}
	t.display.repeating = true
	for _, u := range saved.Utterances(opening) {
		t.add(u)
	}
	t.display.repeating = false
}
