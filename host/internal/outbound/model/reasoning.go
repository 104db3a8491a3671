package model

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
)

// maxReasoningBytes keeps reasoning from filling a plugin's next request. Beyond it, none is carried.
const maxReasoningBytes = 256 << 10

// carried is the reasoning that led to a message's tool calls, which a model needs back with their
// results. It travels in the first call's extra_content, since every SDK returns that unchanged.
type carried struct {
	// From stands for the endpoint and model that wrote it. No other is sent it.
	From string `json:"from"`
	// Fields go back on a Chat Completions message, and Items in the Responses API's input.
	Fields map[string]json.RawMessage `json:"fields,omitempty"`
	Items  []json.RawMessage          `json:"items,omitempty"`
	// Own is the extra_content that the provider gave the call.
	Own json.RawMessage `json:"own,omitempty"`
}

type extraContent struct {
	Carried *carried `json:"baton"`
}

// reasoning gathers what a provider sends apart from the answer's text.
type reasoning struct {
	texts  map[string][]byte
	blocks map[string][]*block
	items  []json.RawMessage
	// size counts all that arrived, and textSize what is not a copy or a signature.
	size, textSize int
}

// block is one of OpenRouter's reasoning_details, or of LiteLLM's thinking_blocks.
type block struct {
	fields map[string]any
	text   map[string][]byte
}

func (r *reasoning) fits(n int) bool {
	r.size += n
	return r.size <= maxReasoningBytes
}

// addText keeps an empty text too, since DeepSeek wants the field back even then.
func (r *reasoning) addText(field string, value any) {
	text, ok := value.(string)
	if r.textSize += len(text); !ok || !r.fits(len(text)) {
		return
	}
	if r.texts == nil {
		r.texts = map[string][]byte{}
	}
	r.texts[field] = append(r.texts[field], text...)
}

// addBlocks joins a stream's fragments, since a block's signature holds only for all of its text.
func (r *reasoning) addBlocks(field string, value any, whole bool) {
	list, _ := value.([]any)
	for _, entry := range list {
		fragment, ok := entry.(map[string]any)
		if !ok || r.size > maxReasoningBytes {
			continue
		}
		if r.blocks == nil {
			r.blocks = map[string][]*block{}
		}
		blocks := r.blocks[field]
		if whole || len(blocks) == 0 || !blocks[len(blocks)-1].continues(fragment) {
			blocks = append(blocks, &block{map[string]any{}, map[string][]byte{}})
			r.blocks[field] = blocks
			r.size += 16
		}
		r.size += blocks[len(blocks)-1].add(fragment)
	}
}

// continues reports whether the fragment is more of this block, which a signature ends.
func (b *block) continues(fragment map[string]any) bool {
	same := func(key string) bool { return reflect.DeepEqual(b.fields[key], fragment[key]) }
	signature, _ := b.fields["signature"].(string)
	return signature == "" && fragment["data"] == nil && same("type") && same("index") && (fragment["id"] == nil || same("id"))
}

func (b *block) add(fragment map[string]any) (size int) {
	for key, value := range fragment {
		if text, ok := value.(string); ok && (key == "text" || key == "summary" || key == "thinking") {
			b.text[key] = append(b.text[key], text...)
			size += len(text)
		} else if old, known := b.fields[key]; !known || (old == nil || old == "") && value != nil && value != "" {
			b.fields[key] = value
			size += len(key) + len(encode(value))
		}
	}
	return size
}

func (r *reasoning) addItem(item json.RawMessage) {
	if r.fits(len(item)) {
		r.items = append(r.items, item)
	}
}

// carry returns a call's extra_content with the reasoning in it.
func (r *reasoning) carry(from string, own json.RawMessage) json.RawMessage {
	kept := carried{From: from, Fields: map[string]json.RawMessage{}, Items: r.items, Own: own}
	for field, text := range r.texts {
		kept.Fields[field] = encode(string(text))
	}
	for field, blocks := range r.blocks {
		var joined []map[string]any
		for _, b := range blocks {
			fields := maps.Clone(b.fields)
			for key, text := range b.text {
				fields[key] = string(text)
			}
			joined = append(joined, fields)
		}
		kept.Fields[field] = encode(joined)
	}
	if len(kept.Fields)+len(kept.Items) == 0 || r.size > maxReasoningBytes {
		return own
	}
	return encode(extraContent{&kept})
}

// unpack returns a message's calls as providers want them back, and any reasoning of this model's in them.
func (c *Client) unpack(calls []abi.ToolCall) ([]abi.ToolCall, carried) {
	var kept carried
	calls = slices.Clone(calls)
	for i := range calls {
		call := &calls[i]
		call.Type, call.Function.Arguments = "function", arguments(call.Function.Arguments)
		var extra extraContent
		err := json.Unmarshal(call.ExtraContent, &extra)
		if extra.Carried == nil {
			continue
		}
		call.ExtraContent = nil
		if err == nil && extra.Carried.From == c.origin {
			kept, call.ExtraContent = *extra.Carried, extra.Carried.Own
		}
	}
	for _, field := range c.settings.Omit {
		delete(kept.Fields, field)
	}
	return calls, kept
}

// inputItems rebuilds each item, since any other kind that a plugin put there could point at files
// or stored responses in the operator's account.
func (k carried) inputItems() (items []any) {
	for _, raw := range k.Items {
		var item struct {
			ID        string `json:"id"`
			Encrypted string `json:"encrypted_content"`
			Content   []struct{ Text string }
		}
		if json.Unmarshal(raw, &item) != nil {
			continue
		}
		rebuilt := object{"type": "reasoning", "id": item.ID, "summary": []any{}}
		var text strings.Builder
		for _, part := range item.Content {
			text.WriteString(part.Text)
		}
		switch {
		case item.Encrypted != "":
			rebuilt["encrypted_content"] = item.Encrypted
		case text.Len() > 0: // servers of open models do not encrypt it
			rebuilt["content"] = []object{{"type": "reasoning_text", "text": text.String()}}
		default:
			continue
		}
		items = append(items, rebuilt)
	}
	return items
}

// encode is for values that were decoded from JSON, and so cannot fail.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
