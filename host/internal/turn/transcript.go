package turn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
)

// MaxText is the most that agents may say to the user in one turn, in bytes.
const MaxText = 256 << 10

// transcript is what the user hears in a turn, and who said it. Only the agent that holds the turn
// writes to it.
type transcript struct {
	onText  func(agent, text string)
	whole   strings.Builder
	speaker string
	parts   []*part
	// sources has, by agent, what its part carries.
	sources map[string]record.Sources
	// midway is set until an agent speaks, in a turn that goes on with an answer that an earlier one began.
	midway bool
}

type part struct {
	agent         string
	text          strings.Builder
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

func (t *transcript) room() int { return max(MaxText-t.whole.Len(), 0) }

func (t *transcript) emit(agent, text string) *abi.Error {
	if len(text) > t.room() {
		return abi.Errorf(abi.CodeLimit, "a turn's text may have %d KiB", MaxText>>10)
	}
	t.say(agent, text)
	return nil
}

// say adds an agent's words, or the host's when agent is empty. A new speaker starts a paragraph, as the host always does.
func (t *transcript) say(agent, text string) {
	if t.midway {
		text = strings.TrimLeft(text, "\n")
	}
	if text == "" {
		return
	}
	t.midway = t.midway && agent == ""
	if p := t.partOf(agent); p != nil {
		p.text.WriteString(text)
	}
	if t.whole.Len() > 0 && (agent != t.speaker || agent == "") {
		text = "\n\n" + text
	}
	t.speaker = agent
	t.whole.WriteString(text)
	if t.onText != nil {
		t.onText(agent, text)
	}
}

func (t *transcript) spoke(agent string) bool {
	return strings.TrimSpace(t.partOf(agent).text.String()) != ""
}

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

// restore goes on from a savepoint. Whoever follows the turn now has heard none of it.
func (t *transcript) restore(saved *record.Gathered) {
	for _, p := range saved.Parts {
		own := &part{agent: p.Agent, transferredTo: p.TransferredTo}
		own.text.WriteString(p.Text)
		t.parts = append(t.parts, own)
	}
	t.whole.WriteString(saved.Result.Text)
	if t.speaker, t.sources = saved.Speaker, saved.Sources; t.onText != nil && t.whole.Len() > 0 {
		t.onText(t.speaker, saved.Result.Text)
	}
}
