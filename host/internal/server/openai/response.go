package openai

import (
	"context"
	"net/http"
	"time"

	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
)

type object = map[string]any

const (
	inProgress = "in_progress"
	completed  = "completed"
)

// responseWriter is the Responses protocol. An answer is one message, with one part.
type responseWriter struct {
	*output
	model, previous string
	created         time.Time
	// events counts those that were sent.
	events int
}

// response is the answer as it stands: with no output while its ending is nil.
func (r *responseWriter) response(end *ending) object {
	response := object{
		"id": responsePrefix + r.id.String(), "object": "response", "created_at": r.created.Unix(), "model": r.model,
		"status": inProgress, "output": []object{}, "error": nil, "incomplete_details": nil, "usage": nil, "previous_response_id": nil,
		"instructions": nil, "metadata": object{}, "tools": []object{}, "tool_choice": "auto", "parallel_tool_calls": false,
		"temperature": nil, "top_p": nil, "text": object{"format": format{Type: "text"}},
	}
	if r.previous != "" {
		response["previous_response_id"] = r.previous
	}
	if end == nil {
		return response
	}
	var spent record.Usage
	status := completed
	if end.details != nil {
		spent, response["baton"] = end.details.Usage, end.details
		// A blocked turn is not incomplete, since some clients would throw away the guard's words.
		if end.details.CutOff() {
			status, response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
		}
	}
	response["status"], response["output"] = status, []object{r.message(status, textPart(*end))}
	response["usage"] = object{
		"input_tokens": spent.TokensIn, "input_tokens_details": object{"cached_tokens": 0, "cache_write_tokens": 0},
		"output_tokens": spent.TokensOut, "output_tokens_details": object{"reasoning_tokens": 0},
		"total_tokens": spent.TokensIn + spent.TokensOut,
	}
	return response
}

func (r *responseWriter) message(status string, parts ...object) object {
	return object{"id": messagePrefix + r.id.String(), "type": "message", "role": roleAssistant, "status": status, "content": append([]object{}, parts...)}
}

func textPart(end ending) object {
	annotations := make([]object, len(end.links))
	for i, l := range end.links {
		annotations[i] = citation(l)
	}
	return object{"type": "output_text", "text": end.text, "annotations": annotations, "logprobs": []object{}}
}

func citation(l link) object {
	return object{"type": "url_citation", "url": l.url, "title": l.file.Name, "start_index": l.start, "end_index": l.end}
}

func (r *responseWriter) send(kind string, event object) {
	event["type"], event["sequence_number"] = kind, r.events
	r.events++
	_ = r.stream.Send(kind, event)
}

// sendOfPart sends an event about the message's part.
func (r *responseWriter) sendOfPart(kind string, event object) {
	event["item_id"], event["output_index"], event["content_index"] = messagePrefix+r.id.String(), 0, 0
	r.send(kind, event)
}

func (r *responseWriter) begin() {
	if r.begun() {
		return
	}
	r.send("response.created", object{"response": r.response(nil)})
	r.send("response.in_progress", object{"response": r.response(nil)})
	r.send("response.output_item.added", object{"output_index": 0, "item": r.message(inProgress)})
	r.sendOfPart("response.content_part.added", object{"part": textPart(ending{})})
}

// piece tells of progress in an empty delta, since a client may refuse a kind of event that it does not know.
func (r *responseWriter) piece(text string, about progress) {
	r.begin()
	event := object{"delta": text, "logprobs": []object{}}
	if about != (progress{}) {
		event["baton"] = about
	}
	r.sendOfPart("response.output_text.delta", event)
}

func (r *responseWriter) finish(_ context.Context, end ending) {
	response := r.response(&end)
	if r.stream == nil {
		wire.WriteJSON(r.w, http.StatusOK, response)
		return
	}
	r.begin()
	for i, l := range end.links {
		r.sendOfPart("response.output_text.annotation.added", object{"annotation_index": i, "annotation": citation(l)})
	}
	status, _ := response["status"].(string)
	r.sendOfPart("response.output_text.done", object{"text": end.text, "logprobs": []object{}})
	r.sendOfPart("response.content_part.done", object{"part": textPart(end)})
	r.send("response.output_item.done", object{"output_index": 0, "item": r.message(status, textPart(end))})
	r.send("response."+status, object{"response": response})
}

// interrupt gives the error both ways: the reference has its fields in the event, and the official clients look under `error`.
func (r *responseWriter) interrupt(body errorBody) {
	r.send("error", object{"code": body.Error.Code, "message": body.Error.Message, "param": body.Error.Param, "error": body.Error})
}
