package openai

import (
	"net/http"
	"path"

	"github.com/baton/baton/host/internal/turn"
)

// Retrieve serves GET /v1/responses/ID for the API key owner. The request is not stored, so the answer does not
// repeat it: the model is always the marketplace, and there is no previous response.
func (h *Handler) Retrieve(w http.ResponseWriter, r *http.Request, owner string) {
	out := h.newOutput(w, r, false)
	h.report(r, out, h.retrieve(r, owner, out))
}

func (h *Handler) retrieve(r *http.Request, owner string, out *output) error {
	if r.URL.Query().Get("stream") == "true" {
		return unsupported("stream", "a stored response is returned whole; leave it out")
	}
	id := path.Base(r.URL.Path)
	found, err := h.lookUp(r.Context(), owner, "", id)
	if err != nil {
		return err
	} else if found == nil || !found.own {
		return refuse(http.StatusNotFound, "not_found", "", "this key has no response %.80q; it was erased, or its turn has not ended", id)
	}
	stored, err := turn.Decode(found.row)
	if err != nil {
		return err
	}
	before, err := h.gapAfter(r.Context(), found.conversation.ID, found.id.known, found.row.Number-1)
	if err != nil {
		return err
	}
	out.id, out.protocol = found.id, &responseWriter{output: out, model: marketplace, created: stored.At}
	out.finish(r.Context(), h.newSpeech(out, before.missed).repeat(stored.Result))
	return nil
}
