package model

import (
	"strings"

	"github.com/baton/baton/host/internal/config"
)

// knownUnopened reports whether the chat template is known to write the opening tag, so that an
// answer begins inside a thought.
func knownUnopened(settings config.Model) bool {
	if settings.Thoughts != "" {
		return settings.Thoughts == config.ThoughtsUnopened
	}
	return containsAny(strings.ToLower(settings.Name), "thinking", "qwq", "deepseek-r1")
}

func (c *Client) expectsUnopened(agent string) bool {
	_, saw := c.sawUnopened.Load(agent)
	return saw || knownUnopened(c.settings)
}

// noteThoughts makes an agent's next answer wait if this one began inside a thought. A user can have a
// model write the tag, so the first answer without one undoes that.
func (c *Client) noteThoughts(agent string, a *answer) {
	switch {
	case c.settings.Thoughts != "" || a.verbatim:
	case a.unopened.found || beginsInThought(a.thoughts.tags, a.text.String()):
		c.sawUnopened.Store(agent, true)
	case a.finish != finishLength && a.text.Len() > 0:
		c.sawUnopened.Delete(agent)
	}
}

func beginsInThought(tags []tagPair, text string) bool {
	f := unopenedFilter{tags: tags, wary: true}
	f.pass(text)
	return f.found
}

// unopenedFilter removes a thought that has only its closing tag.
type unopenedFilter struct {
	tags []tagPair
	// wary holds text back until a closing tag or the end.
	wary bool
	// expected makes all before a closing tag a thought, even if it quotes the opening one.
	expected bool
	found    bool
	held     strings.Builder
}

// pass returns as much of the text so far as is known to be outside such a thought.
func (f *unopenedFilter) pass(text string) string {
	if !f.wary {
		return text
	}
	seen := f.held.Len()
	f.held.WriteString(text)
	text = f.held.String()
	tag, at := firstClosing(f.tags, text, seen)
	if at < 0 {
		return ""
	}
	f.held.Reset()
	mentioned := strings.HasSuffix(text[:at], " ") && strings.HasPrefix(text[at+len(tag.close):], " ")
	f.wary, f.found = false, !strings.Contains(text[:at], tag.open) && (f.expected || !mentioned)
	if f.found || f.expected {
		return text[at+len(tag.close):]
	}
	return text
}

// flush returns what was held back, unless the answer was cut off where a thought was expected.
func (f *unopenedFilter) flush(cutOff bool) string {
	if cutOff && f.expected {
		return ""
	}
	return f.held.String()
}

// firstClosing finds the first closing tag that ends after seen, and is not quoted as code.
func firstClosing(tags []tagPair, text string, seen int) (first tagPair, at int) {
	at = -1
	for _, tag := range tags {
		for from := max(seen-len(tag.close)+1, 0); ; from++ {
			i := strings.Index(text[from:], tag.close)
			if from += i; i < 0 || at >= 0 && from > at {
				break
			}
			if before := text[:from]; before != "`" && !strings.HasSuffix(before, " `") {
				first, at = tag, from
				break
			}
		}
	}
	return first, at
}
