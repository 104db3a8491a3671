package router

import (
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/text/placeholder"
)

var placeholderPattern = regexp.MustCompile(`\{\{` + placeholder.Kind + `(:[a-z2-7]+)?\}\}`)

// WithoutPlaceholders takes out what stands for masked values, which the router would take for words.
func WithoutPlaceholders(text string) string {
	if !strings.Contains(text, "{{") || !placeholderPattern.MatchString(text) {
		return text
	}
	return strings.Join(strings.Fields(placeholderPattern.ReplaceAllString(text, " ")), " ")
}

// labelKey is the same for a message, which has placeholders, and for its label, which has none.
func labelKey(text string) string { return Canonical(WithoutPlaceholders(clip(text, 4*maxText))) }

// takeLabels returns their texts by agent. Of two labels for one message the later counts.
func (r *Router) takeLabels(labels []Label) map[string][]string {
	texts := map[string][]string{}
	r.labelled, r.options.Labels = map[string]int{}, nil
	for _, l := range slices.Backward(labels[:min(len(labels), MaxLabels)]) {
		key := labelKey(l.Text)
		if _, repeated := r.labelled[key]; !repeated && key != "" && (l.Agent == "" || r.index(l.Agent) != nobody) {
			r.labelled[key], texts[l.Agent] = r.index(l.Agent), append(texts[l.Agent], l.Text)
		}
	}
	return texts
}

// labelOf returns the agent, or nobody, that the operator has named for a text.
func (r *Router) labelOf(text string) (agent int, ok bool) {
	if len(r.labelled) > 0 {
		agent, ok = r.labelled[labelKey(text)]
	}
	return agent, ok
}

// asLabelled decides as the operator did, if no agent holds the conversation. A task may ask for something else
// than the message did.
func (r *Router) asLabelled(s situation) (Decision, bool) {
	if s.current != nobody || s.Task != "" {
		return Decision{}, false
	}
	agent, ok := r.labelOf(s.Message)
	if !ok || agent != nobody && s.excluded[agent] {
		return Decision{}, false
	}
	d := Decision{Agent: r.name(agent), Tier: TierLocal, Confidence: mostSure, Reason: "The operator has labelled this message."}
	if agent != nobody {
		d.Candidates = []Candidate{{Agent: d.Agent, Score: mostSure}}
	}
	return d, true
}
