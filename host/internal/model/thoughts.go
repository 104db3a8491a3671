package model

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
	blanks     = " \t\r\n"
)

// thoughtFilter removes the blank space and the <think> block that open some models' answers when
// their server does not take them out. Thoughts quote the prompt, and are not for the user.
type thoughtFilter struct {
	held              string
	thinking, passing bool
}

// pass returns as much of the text so far as is known to be the answer proper.
func (f *thoughtFilter) pass(text string) string {
	if f.passing {
		return text
	}
	text, f.held = f.held+text, ""
	for {
		if f.thinking {
			_, after, closed := strings.Cut(text, thinkClose)
			if !closed {
				f.held = text[max(len(text)-len(thinkClose), 0):]
				return ""
			}
			text, f.thinking = after, false
		}
		text = strings.TrimLeft(text, blanks)
		if text, f.thinking = strings.CutPrefix(text, thinkOpen); f.thinking {
			continue
		}
		if strings.HasPrefix(thinkOpen, text) {
			f.held = text
			return ""
		}
		f.passing = true
		return text
	}
}

// flush returns what was held back because it might have begun a thought.
func (f *thoughtFilter) flush() string {
	if f.thinking {
		return ""
	}
	return f.held
}
