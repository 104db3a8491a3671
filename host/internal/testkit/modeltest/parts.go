package modeltest

import (
	"encoding/json"
	"errors"

	"github.com/baton/baton/abi"
)

// decode reads Body, in which a user's content may be a list of parts.
func (r *Request) decode() error {
	var messages []struct {
		abi.ChatMessage
		Content json.RawMessage `json:"content"`
	}
	err := json.Unmarshal(r.Body, &struct {
		*Request
		Messages any `json:"messages"`
	}{r, &messages})
	for _, m := range messages {
		message := m.ChatMessage
		if len(m.Content) > 0 && m.Content[0] == '[' {
			err = errors.Join(err, r.decodeParts(m.Content, &message))
		} else if len(m.Content) > 0 {
			err = errors.Join(err, json.Unmarshal(m.Content, &message.Content))
		}
		r.Messages = append(r.Messages, message)
	}
	return err
}

func (r *Request) decodeParts(content []byte, message *abi.ChatMessage) error {
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
		File       struct {
			Data string `json:"file_data"`
		}
	}
	err := json.Unmarshal(content, &parts)
	for _, part := range parts {
		if message.Content += part.Text; part.Type == "text" {
			continue
		}
		if r.Files = append(r.Files, part.Image.URL+part.File.Data); message.Role != abi.RoleUser {
			return errors.New("only a user's message may have a file")
		}
	}
	return err
}
