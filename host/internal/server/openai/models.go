package openai

import (
	"context"
	"net/http"
	"strings"

	"github.com/baton/baton/host/internal/server/wire"
)

// marketplace is the model that stands for all the agents. With "/NAME" it starts at one of them.
const marketplace = "baton"

type model struct {
	ID     string `json:"id"`
	Object string `json:"object"`
	// Created is required by clients, and is always zero.
	Created     int64  `json:"created"`
	OwnedBy     string `json:"owned_by"`
	Description string `json:"description,omitempty"`
}

// Models serves GET /v1/models, and GET /v1/models/ID, for the API key owner.
func (h *Handler) Models(w http.ResponseWriter, r *http.Request, owner string) {
	agents, err := h.Roster(r.Context(), owner)
	if err != nil {
		writeError(w, err, false)
		return
	}
	models := []model{{ID: marketplace, Object: "model", OwnedBy: marketplace, Description: "All the agents"}}
	for _, agent := range agents.Agents {
		models = append(models, model{ID: marketplace + "/" + agent.Name, Object: "model", OwnedBy: marketplace, Description: agent.Description()})
	}
	_, id, _ := strings.Cut(r.URL.Path, "/models/")
	if id == "" {
		wire.WriteJSON(w, http.StatusOK, map[string]any{"object": "list", "data": models})
		return
	}
	for _, model := range models {
		if model.ID == id {
			wire.WriteJSON(w, http.StatusOK, model)
			return
		}
	}
	writeError(w, noSuchModel(id), false)
}

// agentOf returns the agent that a model starts at, or "" for the marketplace.
func (h *Handler) agentOf(ctx context.Context, owner, model string) (string, error) {
	switch name, ok := strings.CutPrefix(model, marketplace+"/"); {
	case model == marketplace:
		return "", nil
	case model == "":
		return "", invalid("model", "model is missing; use %q", marketplace)
	case ok:
		if agents, err := h.Roster(ctx, owner); err != nil || agents.Agent(name) != nil {
			return name, err
		}
	}
	return "", noSuchModel(model)
}

func noSuchModel(id string) error {
	return refuse(http.StatusNotFound, "model_not_found", "model",
		"there is no model %.80q; use %q, or one of those that GET /v1/models lists", id, marketplace)
}
