package model

import (
	"encoding/base64"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/media"
)

// imageWeight is 2,000 tokens. Providers scale a picture down, so its size says little of its cost.
const imageWeight = 8000

// audioFormats has the types that Chat Completions takes as sound.
var audioFormats = map[string]string{"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3"}

func isImage(file media.File) bool { return strings.HasPrefix(file.Type, "image/") }

func weightOf(file media.File) int {
	if isImage(file) {
		return imageWeight
	}
	return imageWeight + len(file.Body)/32
}

func dataURL(file media.File) string {
	return string(base64.StdEncoding.AppendEncode([]byte("data:"+file.Type+";base64,"), file.Body))
}

// chatContent is a message's text, or a list of parts if it has files.
func chatContent(message abi.ChatMessage, files map[string]media.File) any {
	if len(message.Attachments) == 0 {
		return message.Content
	}
	parts := []object{{"type": "text", "text": message.Content}}
	for _, id := range message.Attachments {
		switch file := files[id]; {
		case isImage(file):
			parts = append(parts, object{"type": "image_url", "image_url": object{"url": dataURL(file)}})
		case audioFormats[file.Type] != "":
			parts = append(parts, object{"type": "input_audio", "input_audio": object{"data": file.Body, "format": audioFormats[file.Type]}})
		default:
			parts = append(parts, object{"type": "file", "file": object{"filename": file.Name, "file_data": dataURL(file)}})
		}
	}
	return parts
}

// responsesContent is chatContent for the Responses API.
func responsesContent(message abi.ChatMessage, files map[string]media.File) any {
	if len(message.Attachments) == 0 {
		return message.Content
	}
	parts := []object{{"type": "input_text", "text": message.Content}}
	for _, id := range message.Attachments {
		if file := files[id]; isImage(file) {
			parts = append(parts, object{"type": "input_image", "image_url": dataURL(file), "detail": "auto"})
		} else {
			parts = append(parts, object{"type": "input_file", "filename": file.Name, "file_data": dataURL(file)})
		}
	}
	return parts
}
