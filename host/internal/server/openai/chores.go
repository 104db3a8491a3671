package openai

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"unicode"
)

const (
	titleWords = 6
	titleRunes = 60
	// promptHead is how far into a message a chat UI's instructions are looked for.
	promptHead = 400
)

// libreChatTitle matches the instructions with which LibreChat asks for a title.
var libreChatTitle = regexp.MustCompile(`^(?:(?:Provide|Please generate) a concise,? (?:5-word-or-less )?title (?:for the conversation|\(max 40 characters\))` +
	`|Analyze this conversation and provide:\s+1\. The detected language)`)

// quotedUser matches the user's first line in the transcript that a chore quotes.
var quotedUser = regexp.MustCompile(`(?im)^(?:\|\|>)?user:\s*(.+)`)

// answerChore answers a request that a chat UI makes for itself: a title, tags, follow-up questions
// or search queries. It is not the user speaking, so it reaches no agent and touches no conversation.
// The title is the user's first words, and the rest is left empty.
func answerChore(header http.Header, body *request) (string, bool) {
	prompt := strings.TrimSpace(body.Messages[len(body.Messages)-1].Content.text)
	head := prompt[:min(len(prompt), promptHead)]
	task := header.Get("X-OpenWebUI-Task")
	switch {
	case libreChatTitle.MatchString(head) && (body.ResponseFormat.Type == "" || body.ResponseFormat.Type == "text"):
		return titleOf(prompt), true
	case libreChatTitle.MatchString(head):
	case task != "" && task != "{{TASK}}": // A version without the placeholder sends it as it is.
	// Open WebUI wraps a user's own question about a document under the same heading.
	case strings.HasPrefix(head, "### Task:") && !strings.Contains(head, "Respond to the user query"):
	default:
		return "", false
	}
	// Each kind of chore reads its own key, so one object answers them all.
	none := []string{}
	encoded, _ := json.Marshal(map[string]any{"title": titleOf(prompt), "tags": none, "follow_ups": none, "queries": none})
	return string(encoded), true
}

func titleOf(prompt string) string {
	var words []string
	if quoted := quotedUser.FindStringSubmatch(prompt); quoted != nil {
		words = strings.Fields(quoted[1])
	}
	title := []rune(strings.TrimFunc(strings.Join(words[:min(len(words), titleWords)], " "), unicode.IsPunct))
	if len(title) == 0 {
		return "New chat"
	}
	title[0] = unicode.ToTitle(title[0])
	return string(title[:min(len(title), titleRunes)])
}
