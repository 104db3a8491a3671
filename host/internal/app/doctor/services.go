package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/outbound/model"
)

// unusedModel stands where a model would while the agents are loaded, since they take no turn.
type unusedModel struct{}

func (unusedModel) Complete(context.Context, model.Request, func(string)) (model.Reply, error) {
	return model.Reply{}, errors.New("the doctor runs no agent")
}

func (e *examination) checkModels(ctx context.Context) {
	models := []config.Model{e.cfg.Model}
	for _, agent := range e.agents {
		own := agent.Settings.Model
		if !slices.ContainsFunc(models, func(known config.Model) bool { return reflect.DeepEqual(known, own) }) {
			models = append(models, own)
		}
	}
	if len(models) == 1 && e.cfg.Model.Name == "" {
		e.note("model", Passed, "none is configured, so the agents and the router work without one")
	}
	for _, settings := range models {
		e.checkEndpoint("model", settings, "it answers, and calls tools", func(client *model.Client) error { return client.Probe(ctx) })
	}
	e.checkEndpoint("embeddings", e.cfg.Router.Embeddings, "it answers with vectors", func(client *model.Client) error {
		_, err := client.Embed(ctx, []string{"hello"})
		return err
	})
}

func (e *examination) checkEndpoint(kind string, settings config.Model, passed string, try func(*model.Client) error) {
	if settings.Name == "" {
		return
	}
	if variable := settings.APIKeyEnv; variable != "" && e.getenv(variable) == "" {
		e.note(kind+" "+settings.Name, Warning, "%s is not set, so calls go without a key", variable)
	}
	settings.Retries = new(0)
	client, err := model.New(settings, e.getenv)
	if err == nil {
		err = try(client)
	}
	if errors.Is(err, model.ErrRejected) {
		err = fmt.Errorf("%w; if a parameter is at fault, add or leave it out with `extra` or `omit`", err)
	}
	e.conclude(kind+" "+settings.Name, err, passed)
	if client != nil {
		for _, advice := range client.Advice() {
			e.note(kind+" "+settings.Name, Warning, "%s", advice)
		}
	}
}

func (e *examination) checkServers(ctx context.Context) {
	servers := mcp.New(e.cfg.MCP, e.getenv, nil)
	defer servers.Close()
	for _, server := range slices.Sorted(maps.Keys(e.cfg.MCP)) {
		if e.cfg.MCP[server].InProcess {
			continue
		}
		if secret := e.cfg.MCP[server].TokenSecret; secret != "" {
			e.note("mcp "+server, Passed, "it is not tried, since only a user's %s opens it", secret)
			continue
		}
		offered, err := servers.List(ctx, server)
		if err != nil {
			e.note("mcp "+server, Failed, "%v", err)
			continue
		}
		e.note("mcp "+server, Passed, "tools on offer: %d", len(offered))
		for _, agent := range e.agents {
			for _, granted := range agent.Rights.Tools {
				tool, here := strings.CutPrefix(granted, server+"/")
				if here && mcp.Find(offered, tool).Name == "" {
					e.note("mcp "+server, Failed, "%s is granted %s, which the server does not offer", agent.Name, granted)
				}
			}
		}
	}
}
