package model

import (
	"slices"
	"strings"

	"github.com/baton/baton/abi"
)

const blanks = " \t\r\n"

type tagPair struct{ open, close string }

var thoughtTags = []tagPair{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"<seed:think>", "</seed:think>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"},
	{"<|START_THINKING|>", "<|END_THINKING|>"},
	{"<|channel>thought", "<channel|>"},
	{"<|channel|>analysis<|message|>", "<|channel|>final<|message|>"},
}

// tagsFor leaves out a tag that the system message names: the agent has asked for it, and may read it.
// The first is a model's own in any case.
func tagsFor(messages []abi.ChatMessage) []tagPair {
	if len(messages) == 0 || messages[0].Role != abi.RoleSystem {
		return thoughtTags
	}
	return slices.DeleteFunc(slices.Clone(thoughtTags), func(tag tagPair) bool {
		return tag != thoughtTags[0] && strings.Contains(messages[0].Content, tag.open)
	})
}

// thoughtFilter removes the blank space that opens an answer, and the thoughts that its server has not
// taken out. Thoughts quote the prompt, and are not for the user.
type thoughtFilter struct {
	tags []tagPair
	// held may begin a tag.
	held string
	// closing is the tag that ends the thought in progress.
	closing string
	// last is the last byte of the answer proper, once that has begun.
	last  byte
	begun bool
}

// pass returns as much of the text so far as is known to be the answer proper.
func (f *thoughtFilter) pass(text string) string {
	var proper strings.Builder
	for text, f.held = f.held+text, ""; text != ""; {
		if f.closing != "" {
			_, after, closed := strings.Cut(text, f.closing)
			if !closed {
				f.held = text[max(len(text)-len(f.closing), 0):]
				break
			}
			text, f.closing = after, ""
			continue
		}
		// A tag inside a sentence is only mentioned.
		if !f.begun || strings.IndexByte("\n.!?", f.last) >= 0 {
			if i := slices.IndexFunc(f.tags, func(tag tagPair) bool { return strings.HasPrefix(text, tag.open) }); i >= 0 {
				text, f.closing = text[len(f.tags[i].open):], f.tags[i].close
				continue
			}
			if slices.ContainsFunc(f.tags, func(tag tagPair) bool { return strings.HasPrefix(tag.open, text) }) {
				f.held = text
				break
			}
		}
		if f.begun || strings.IndexByte(blanks, text[0]) < 0 {
			f.last, f.begun = text[0], true
			proper.WriteByte(f.last)
		}
		text = text[1:]
	}
	return proper.String()
}

// flush returns what was held back because it might have begun a thought.
func (f *thoughtFilter) flush() string {
	if f.closing != "" {
		return ""
	}
	return f.held
}
