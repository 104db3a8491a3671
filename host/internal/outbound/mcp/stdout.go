package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// maxStarts is how many places in a line are tried as the start of a message.
const maxStarts = 8

var (
	versionKey = []byte(`"jsonrpc"`)
	// padding is what shows as nothing: space, a byte order mark, colour codes.
	padding = regexp.MustCompile(`^(?:[\s\x00\x{feff}]|\x1b\[[0-?]*[@-~])*`)
	// quoting is how a log line ends before the message that it quotes. Progress ends in dots.
	quoting = regexp.MustCompile(`(?:[^.…] |[\t:=>'"(\]])(?:\x1b\[[0-?]*[@-~])*$`)
	// ownMethods are those that only a client calls, so a server that sends one is echoing its input.
	ownMethods = []string{"initialize", "server/discover", "tools/call", "tools/list"}
)

// messageReader picks the messages out of a process's stdout. The protocol allows nothing else
// there, but servers print banners and logs all the same.
type messageReader struct {
	lines   *bufio.Reader
	chatter *chatter

	found []jsonrpc.Message
	// block gathers JSON that is indented over several lines.
	block []byte
	// greeted is set once there has been a message.
	greeted bool
}

func (r *messageReader) next() (jsonrpc.Message, error) {
	for len(r.found) == 0 {
		line, err := r.readLine()
		if r.take(line); len(r.block) > maxMessage {
			err = errTooLarge
		}
		if err != nil && len(r.found) == 0 {
			return nil, err
		}
	}
	message := r.found[0]
	r.found, r.greeted = r.found[1:], true
	return message, nil
}

// readLine cuts an overlong line short, unless it looks like a message.
func (r *messageReader) readLine() (line []byte, _ error) {
	for {
		part, err := r.lines.ReadSlice('\n')
		if len(line) <= maxMessage {
			line = append(line, part...)
			if len(line) > maxMessage && bytes.HasPrefix(unpad(line), []byte("{")) {
				return nil, errTooLarge
			}
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func unpad(text []byte) []byte { return text[len(padding.Find(text)):] }

func (r *messageReader) take(line []byte) {
	text := bytes.TrimSpace(unpad(line))
	indented := len(line) > 0 && (line[0] == ' ' || line[0] == '\t')
	switch {
	case r.scan(text):
	case len(r.block) > 0 && indented:
		r.block = append(r.block, line...)
	case len(r.block) > 0 && len(text) > 0 && (text[0] == '}' || text[0] == ']'):
		block := append(r.block, text...) //nolint:gocritic // The block ends here.
		if r.block = nil; !r.scan(block) {
			r.chatter.note(block)
		}
	case string(text) == "{" || string(text) == "[":
		r.block = text
	default:
		if len(text) > 0 {
			r.block = nil
		}
		r.chatter.note(text)
	}
}

// scan takes the messages in a line, and reports whether there were any.
func (r *messageReader) scan(text []byte) bool {
	if !bytes.Contains(text, versionKey) {
		return false
	}
	before := len(r.found)
	for messages, rest := decode(text); messages != nil; messages, rest = decode(text) {
		r.found, text = append(r.found, messages...), rest
	}
	if len(r.found) > before {
		r.chatter.note(text)
		return true
	}
	// Text that was printed with no line end runs into the next message.
	start := 0
	for range maxStarts {
		skip := bytes.IndexByte(text[start+1:], '{')
		if skip < 0 {
			break
		}
		start += 1 + skip
		if r.greeted && quoting.Match(text[max(start-maxChatterLine, 0):start]) {
			continue
		}
		if messages, rest := decode(text[start:]); messages != nil && len(rest) == 0 {
			r.chatter.note(text[:start])
			r.found = append(r.found, messages...)
			return true
		}
	}
	return false
}

// decode reads the server's message, or batch of them, with which text begins.
func decode(text []byte) (messages []jsonrpc.Message, rest []byte) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	var value json.RawMessage
	if decoder.Decode(&value) != nil {
		return nil, nil
	}
	batch := []json.RawMessage{value}
	if value[0] == '[' {
		batch = nil
		_ = json.Unmarshal(value, &batch) // It is an array.
	}
	for _, raw := range batch {
		switch message, _ := jsonrpc.DecodeMessage(raw); m := message.(type) {
		case *jsonrpc.Request:
			if !slices.Contains(ownMethods, m.Method) {
				messages = append(messages, m)
			}
		case *jsonrpc.Response:
			if m.Result != nil || m.Error != nil {
				messages = append(messages, m)
			}
		}
	}
	return messages, unpad(text[decoder.InputOffset():])
}
