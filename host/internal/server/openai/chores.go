package openai

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	titleWords = 6
	titleRunes = 60
	// promptHead is how far into a message a chat UI's instructions are looked for.
	promptHead = 400
)

// template describes a prompt that a chat UI writes for itself. A user may open with the same words,
// so it takes more than those to match.
type template struct {
	opening *regexp.Regexp
	// also is text that comes anywhere after the opening, such as the frame of a quoted chat.
	also string
	// system is set if the opening is the system message's. Otherwise it is the last message's.
	system bool
	// appended is set if the prompt follows the chat's messages. Otherwise it comes without them.
	appended bool
	answer   func(body *request, title string) string
}

func opening(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)`) }

var templates = []template{
	// Open WebUI. It puts a user's own question about a document under the same heading.
	{opening: opening(`### Task:\s+.*(?i:title|tags|follow-up|queries|image generation|autocompletion)`), also: "</chat_history>", answer: asObject},
	// Its tasks are reworded from version to version, and keep this frame.
	{opening: opening(`### Task:`), also: "\n### Chat History:\n<chat_history>\n", answer: asObject},
	{opening: opening(`### Task:\s+Summarize the conversation .*compacted out of`), answer: asTitle},
	{opening: opening(`Create a concise, 3-5 word title with an emoji`), also: "RESPOND ONLY", answer: asTitle},
	{opening: opening(`Your task is to reflect the speaker's likely facial expression`), answer: always("🙂")},
	{opening: opening(`Available Tools:`), also: "choose and return the correct tool", system: true, answer: always(`{"tool_calls":[]}`)},
	// LibreChat.
	{opening: opening(`(?:Provide|Please generate) a concise,? (?:5-word-or-less )?title (?:for the conversation|\(max 40 characters\))`), also: "User:", answer: asTitle},
	{opening: opening(`Provide a concise, 5-word-or-less title for the conversation, using title case conventions\.`), answer: asTitle},
	{opening: opening(`Analyze this conversation and provide:\s+1\. The detected language`), answer: asTitle},
	// LobeChat.
	{opening: opening(`You are a professional conversation summarizer\. Generate a concise title`), system: true, answer: asTitle},
	// Chatbox.
	{opening: opening(`Based on the chat history, give this conversation a name\.`), also: "```", answer: asTitle},
	// NextChat.
	{opening: opening(`Please generate a four to five word title summarizing our conversation without any lead-in`), appended: true, answer: asTitle},
	{opening: opening(`Summarize the discussion briefly in 200 words or less to use as a prompt`), appended: true, answer: asTitle},
}

// answerChore answers a request that a chat UI makes for itself: a title, tags, follow-up questions
// or search queries. It is not the user speaking, so it reaches no agent and touches no conversation.
// The title is the user's first words, and the rest is left empty.
func answerChore(header http.Header, body *request) (string, bool) {
	last := body.Messages[len(body.Messages)-1].Content.text
	answered := body.previous != "" || slices.ContainsFunc(body.Messages, func(m message) bool { return m.Role == roleAssistant })
	for _, t := range templates {
		switch {
		case !t.matches(body):
		case t.appended:
			first := max(slices.IndexFunc(body.Messages, func(m message) bool { return m.Role == roleUser }), 0)
			return t.answer(body, titleOf(body.Messages[first].Content.text)), true
		case !answered:
			return t.answer(body, titleOf(firstQuoted(last))), true
		}
	}
	// A version without the placeholder sends it as it is.
	if task := header.Get("X-OpenWebUI-Task"); task != "" && task != "{{TASK}}" {
		return asObject(body, titleOf(firstQuoted(last))), true
	}
	return "", false
}

func (t *template) matches(body *request) bool {
	prompt := body.Messages[len(body.Messages)-1].Content.text
	if first := body.Messages[0]; t.system && first.instructs() {
		prompt = first.Content.text
	} else if t.system {
		prompt = body.instructions.text
	}
	prompt = strings.TrimSpace(prompt)
	return t.opening.MatchString(prompt[:min(len(prompt), promptHead)]) && strings.Contains(prompt, t.also)
}

func always(answer string) func(*request, string) string {
	return func(*request, string) string { return answer }
}

func asTitle(body *request, title string) string {
	if body.ResponseFormat.isJSON() {
		return asObject(body, title)
	}
	return title
}

// asObject answers every kind of chore with one object, since each reads its own key.
func asObject(_ *request, title string) string {
	none := []string{}
	encoded, _ := json.Marshal(map[string]any{"title": title, "tags": none, "follow_ups": none, "queries": none})
	return string(encoded)
}

// quotedUser matches a line of the user's in a transcript, or the first line of a fenced one.
var quotedUser = regexp.MustCompile("(?im)^(?:(?:\\|\\|>)?user:|```\n)\\s*(.+)")

func firstQuoted(prompt string) string {
	if quoted := quotedUser.FindStringSubmatch(prompt); quoted != nil {
		return quoted[1]
	}
	return ""
}

func titleOf(said string) string {
	words := strings.Fields(said[:min(len(said), promptHead)])
	title := []rune(strings.TrimFunc(strings.Join(words[:min(len(words), titleWords)], " "), unicode.IsPunct))
	if len(title) == 0 {
		return "New chat"
	}
	title[0] = unicode.ToTitle(title[0])
	return string(title[:min(len(title), titleRunes)])
}
