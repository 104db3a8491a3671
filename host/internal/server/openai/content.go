package openai

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/baton/baton/host/internal/server/wire"
)

// These are the paths of the files in a request. A client may resend the images of an answer with it.
var (
	ChatFiles = []string{
		"messages.content.image_url", "messages.content.image_url.url", "messages.content.input_audio.data",
		"messages.content.file.file_data", "messages.images.image_url.url",
	}
	ResponseFiles = []string{"input.content.image_url", "input.content.image_url.url", "input.content.input_audio.data", "input.content.file_data"}
)

// content is a string, or an array of parts.
type content struct {
	text  string
	files []wire.Attachment
	// fault is why an agent cannot be given all of it. That matters only in the new message.
	fault error
}

// part has the fields of both protocols' parts.
type part struct {
	Type, Text string
	ImageURL   imageURL                      `json:"image_url"`
	InputAudio struct{ Data, Format string } `json:"input_audio"`
	File       filePart                      `json:"file"`
	filePart
}

type filePart struct {
	Name string `json:"filename"`
	Data string `json:"file_data"`
	URL  string `json:"file_url"`
}

// imageURL is a string, or an object with one.
type imageURL struct {
	URL string `json:"url"`
}

func (i *imageURL) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &i.URL)
	}
	type object imageURL
	return json.Unmarshal(data, (*object)(i))
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		if json.Unmarshal(data, &c.text) != nil {
			c.fault = invalid("messages", "a message's content must be a string or an array of parts")
		}
		return nil
	}
	var parts []part
	if json.Unmarshal(data, &parts) != nil {
		c.fault = invalid("messages", `each part of a message's content must be like {"type":"text","text":"..."}`)
	}
	var texts []string
	for _, p := range parts {
		if p.Type == "text" || p.Type == "input_text" || p.Type == "output_text" {
			texts = append(texts, p.Text)
		} else if file, err := p.file(); err != nil {
			c.fault = cmp.Or(c.fault, err)
		} else {
			c.files = append(c.files, file)
		}
	}
	c.text = strings.Join(texts, "\n")
	return nil
}

func (p *part) file() (file wire.Attachment, _ error) {
	switch p.Type {
	case "image_url", "input_image":
		file.BodyBase64 = p.ImageURL.URL
	case "input_audio":
		if file.BodyBase64 = p.InputAudio.Data; p.InputAudio.Format == "mp3" {
			file.Type = "audio/mpeg"
		} else if p.InputAudio.Format != "" {
			file.Type = "audio/" + p.InputAudio.Format
		}
	case "file", "input_file":
		sent := cmp.Or(p.File, p.filePart)
		if sent.URL != "" {
			return file, &refusal{wire.ErrRemoteFile, "messages"}
		}
		file.Name, file.BodyBase64 = sent.Name, sent.Data
	default:
		return file, unsupportedContent("content of type %.40q is not supported; send text, an image, audio or a file", p.Type)
	}
	if file.BodyBase64 == "" {
		return file, unsupportedContent("a part of type %s has no bytes; send them as a data: URL, since there is no store of files for a file_id to name", p.Type)
	}
	return file, nil
}

func unsupportedContent(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "unsupported_content", "messages", format, args...)
}
