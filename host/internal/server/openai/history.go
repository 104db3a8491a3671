package openai

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// turnedAway reports whether a message of the user's cannot have begun a turn.
// What a UI keeps as its answer is then an error. A named caller's blank one may have come with data, which no history keeps.
func (c *chat) turnedAway(i int) bool {
	m, joined := c.said[i], i > 0 && c.said[i-1].Role == roleUser
	return m.Content.fault != nil || len(m.Content.text) > c.messageSize || m.blank() && len(m.Content.files) == 0 && !joined && c.anonymous()
}

// mark is the history up to one of the assistant's answers.
type mark struct {
	key string
	// depth counts the answers so far.
	depth int
	// id is the answer's own, if the client has kept that.
	id string
	// doubtful is set if it may be the refusal of a file or of a blank message, which only a turn could tell.
	doubtful bool
}

// marks returns a mark for each answer in the history that may be an agent's, the earliest first.
func (c *chat) marks() []mark {
	var marks []mark
	c.digest = sha256.Sum256(fmt.Appendf(nil, "%q", []string{c.owner, c.user, c.id, c.agent}))
	for i, m := range c.said {
		c.digest = extend(c.digest, m.Role, m.Content.text)
		for _, file := range m.Content.files {
			if m.Role == roleUser { // A UI may add an answer's own images to it.
				c.digest = extend(c.digest, "file", file.BodyBase64)
			}
		}
		if m.reference {
			c.digest = extend(c.digest, "reference", m.id)
		}
		asked := i > 0 && c.said[i-1].Role == roleUser && !c.turnedAway(i-1)
		if m.Role == roleAssistant && len(m.ToolCalls) == 0 && (asked || idPattern.MatchString(m.id)) {
			doubtful := asked && (len(c.said[i-1].Content.files) > 0 || c.said[i-1].blank())
			marks = append(marks, mark{key: string(c.digest[:]), depth: len(marks) + 1, id: m.id, doubtful: doubtful})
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
