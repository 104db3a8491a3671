package openai

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/turn"
)

const (
	roleUser      = "user"
	roleAssistant = "assistant"
)

// chat is a request as a conversation: who is talking, what was said before, and what is new.
type chat struct {
	extras
	// owner, user, id and agent are the scope: a history is only ever found within it.
	owner, user, id, agent string
	// said is the user's and the assistant's messages, the new one too.
	said []message
	// message is what the user has said since the last answer.
	message string
	stops   []string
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
		extras: body.Baton, stops: body.Stop, id: chatID(header),
		user: cmp.Or(body.User, body.SafetyIdentifier, header.Get("X-OpenWebUI-User-Id")),
	}
	if err := turn.CheckID("user", c.user); c.user != "" && err != nil {
		return nil, invalid("user", "%v", err)
	}
	// Look-alike conversations stand in for each other only if words are all that they were given.
	if c.anonymous() && len(c.Context)+len(c.Secrets) > 0 {
		return nil, invalid("user", "baton.context and baton.secrets are about one person; say who in user")
	}
	unanswered := 0
	for i, m := range body.Messages {
		switch {
		case m.Role == "system" || m.Role == "developer":
			continue
		case m.Role == "tool" || m.Role == "function" || len(m.ToolCalls) > 0:
			return nil, unsupported(fmt.Sprintf("messages[%d]", i), ownTools)
		case m.Role == roleUser:
			unanswered++
		case m.Role == roleAssistant:
			unanswered = 0
		default:
			return nil, invalid(fmt.Sprintf("messages[%d].role", i), "%.40q is not a role; use user, assistant, system or developer", m.Role)
		}
		c.said = append(c.said, m)
	}
	if unanswered == 0 {
		return nil, invalid("messages", "the last message must be the user's: an agent cannot continue an answer")
	}
	var err error
	c.message, err = join(c.said[len(c.said)-unanswered:], messageSize)
	return c, err
}

func chatID(header http.Header) string {
	id := header.Get("X-OpenWebUI-Chat-Id")
	if id == "local" || strings.HasPrefix(id, "local:") {
		id = "" // Open WebUI's temporary chats share these.
	}
	return cmp.Or(header.Get("X-Baton-Chat-Id"), id)
}

func (c *chat) anonymous() bool { return c.user == "" && c.id == "" }

// join makes one message of the user's unanswered ones. An earlier one that repeats the next, or no
// longer fits, is one that got an error, and must not fail the chat for good.
func join(unanswered []message, limit int) (string, error) {
	var texts []string
	size := 0
	for _, m := range slices.Backward(unanswered) {
		if kind := m.Content.foreign; kind != nil {
			return "", refuse(http.StatusBadRequest, "unsupported_content", "messages",
				"content of type %.40q is not supported: agents read text alone; send the message without it", *kind)
		}
		text := m.Content.text
		if len(texts) > 0 && (text == texts[len(texts)-1] || size+len(text) > limit || strings.TrimSpace(texts[0]) == turn.ResetMessage) {
			continue
		}
		texts, size = append(texts, text), size+len(text)+len(paragraph)
	}
	slices.Reverse(texts)
	return strings.Join(texts, paragraph), nil
}

// mark is the history up to one of the assistant's answers.
type mark struct {
	key string
	// depth counts the answers so far.
	depth int
}

// marks returns a mark for each answer in the history, the earliest first.
func (c *chat) marks() []mark {
	var marks []mark
	c.digest = sha256.Sum256(fmt.Appendf(nil, "%q", []string{c.owner, c.user, c.id, c.agent}))
	for i, m := range c.said {
		c.digest = extend(c.digest, m.Role, m.Content.text)
		if m.Role == roleAssistant && i > 0 && c.said[i-1].Role == roleUser {
			marks = append(marks, mark{key: string(c.digest[:]), depth: len(marks) + 1})
		}
	}
	return marks
}

// keyAfter is the key of the mark that the client's next request will end with.
func (c *chat) keyAfter(answer string) string {
	digest := extend(c.digest, roleAssistant, answer)
	return string(digest[:])
}

// extend ignores how words are spaced, since clients trim text and change its line ends.
func extend(digest [sha256.Size]byte, role, text string) [sha256.Size]byte {
	data := append(make([]byte, 0, len(digest)+len(role)+len(text)+1), digest[:]...)
	data = append(data, role...)
	for word := range strings.FieldsSeq(text) {
		data = append(append(data, ' '), word...)
	}
	return sha256.Sum256(data)
}
