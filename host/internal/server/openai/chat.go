package openai

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

const (
	roleSystem    = "system"
	roleUser      = "user"
	roleAssistant = "assistant"
)

// chat is a request as a conversation: who is talking, what was said before, and what is new.
type chat struct {
	extras
	// owner, user, id and agent are the scope: a history is only ever found within it.
	owner, user, id, agent string
	// said is the user's and the assistant's messages, the new one too.
	// unanswered is its end, which is the user's.
	said, unanswered []message
	// previous is the id of the response that said follows, if any.
	previous string
	// message is what the user has said since the last answer.
	message, lastAnswer string
	messageSize         int
	stops               []string
	// files are those of unanswered, and earlierFiles counts the first of them, which are not its last message's.
	// leftOut is why there are not more.
	files        []media.File
	earlierFiles int
	leftOut      string
	// retry is set when an official client sends the request again by itself.
	retry bool
	// digest covers the scope and all of said, once marks has run.
	digest [sha256.Size]byte
}

func readChat(header http.Header, body *request, messageSize int) (*chat, error) {
	if err := body.checkSupported(); err != nil {
		return nil, err
	}
	c := &chat{
		extras: body.Baton, stops: body.Stop, id: chatID(header), messageSize: messageSize, previous: body.previous,
		user: cmp.Or(body.User, body.SafetyIdentifier, header.Get("X-OpenWebUI-User-Id")),
	}
	if err := turn.CheckID("user", c.user); c.user != "" && err != nil {
		return nil, invalid("user", "%v", err)
	}
	if c.previous != "" {
		c.said = []message{{Role: roleAssistant, id: c.previous, reference: true}}
	}
	if err := c.hear(body.Messages); err != nil {
		return nil, err
	}
	if string(c.Data) == "null" {
		c.Data = nil
	}
	// Look-alike conversations stand in for each other only if their histories hold all that they were given.
	if c.anonymous() && len(c.Context)+len(c.Secrets)+len(c.Data) > 0 {
		return nil, invalid("user", "baton.context, baton.data and baton.secrets are about one person; say who in user")
	}
	answered := len(c.said)
	for answered > 0 && c.said[answered-1].Role == roleUser {
		answered--
	}
	if answered == len(c.said) {
		return nil, invalid("messages", "the last message must be the user's: an agent cannot continue an answer")
	}
	if answered > 0 {
		c.lastAnswer = c.said[answered-1].Content.text
	}
	c.unanswered = c.said[answered:]
	c.message = join(c.unanswered, messageSize)
	return c, c.said[len(c.said)-1].Content.fault
}

// hear keeps the user's and the assistant's messages. Tools' results are from a time when another
// model had the chat, unless nothing follows them.
func (c *chat) hear(messages []message) error {
	// Some UIs end with the empty answer that they are about to fill.
	if last := messages[len(messages)-1]; last.Role == roleAssistant && last.blank() && !last.reference && len(last.ToolCalls) == 0 {
		messages = messages[:len(messages)-1]
	}
	var awaited error
	for i, m := range messages {
		switch {
		case m.instructs():
		case m.Role == "tool" || m.Role == "function":
			awaited = unsupported(fmt.Sprintf("messages[%d]", i), ownTools+"; end with a message of the user's")
		case m.Role == roleUser || m.Role == roleAssistant:
			c.said, awaited = append(c.said, m), nil
		default:
			return invalid(fmt.Sprintf("messages[%d].role", i), "%.40q is not a role; use user, assistant, system or developer", m.Role)
		}
	}
	return awaited
}

func chatID(header http.Header) string {
	id := header.Get("X-OpenWebUI-Chat-Id")
	if id == "local" || strings.HasPrefix(id, "local:") {
		id = "" // Open WebUI's temporary chats share these.
	}
	return cmp.Or(header.Get("X-Baton-Chat-Id"), id)
}

// anonymous reports whether someone else could send the same history.
func (c *chat) anonymous() bool {
	return c.user == "" && c.id == "" && !slices.ContainsFunc(c.said, func(m message) bool { return m.reference })
}

// join makes one message of the words in the user's unanswered ones. An earlier one that is empty,
// repeats the next or no longer fits is one that got an error, and must not fail the chat for good.
func join(unanswered []message, limit int) string {
	var texts []string
	size := 0
	for _, m := range slices.Backward(unanswered) {
		text := m.Content.text
		if len(texts) > 0 && (m.blank() || text == texts[len(texts)-1] || size+len(text) > limit || turn.IsCommand(texts[0])) {
			continue
		}
		texts, size = append(texts, text), size+len(text)+len(paragraph)
	}
	slices.Reverse(texts)
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), paragraph)
}
