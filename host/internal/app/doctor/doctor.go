// Package doctor checks that what a configuration names really works: the store, the agents, the
// secrets, the models and the MCP servers.
package doctor

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
)

// The values of Finding.Status. Only Failed keeps something from working as configured.
const (
	Passed  = "ok"
	Warning = "warning"
	Failed  = "failed"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string `json:"check"`
	Status  string `json:"status"`
	Message string `json:"message"`
}

type examination struct {
	cfg    *config.Config
	getenv func(string) string
	report func(Finding)
	agents []*roster.Agent
}

// Examine reports each finding as it is made. It asks each model one small question, and starts
// each MCP server. A part that fails does not keep the others from being checked.
func Examine(ctx context.Context, cfg *config.Config, getenv func(string) string, report func(Finding)) {
	e := &examination{cfg: cfg, getenv: getenv, report: report}
	if cfg.File == "" {
		e.note("configuration", Passed, "there is no baton.yaml, so the defaults apply")
	} else {
		e.note("configuration", Passed, "%s is valid", cfg.File)
	}
	if !cfg.Strict {
		e.note("strict", Warning, "%s", config.NotStrict)
	}
	if e.checkStore(ctx) {
		e.checkAgents(ctx)
	}
	e.checkSecrets()
	e.checkModels(ctx)
	e.checkServers(ctx)
}

func (e *examination) note(check, status, format string, args ...any) {
	e.report(Finding{Check: check, Status: status, Message: fmt.Sprintf(format, args...)})
}

// conclude reports err, or else that the check passed.
func (e *examination) conclude(check string, err error, passed string) bool {
	if err != nil {
		e.note(check, Failed, "%v", err)
	} else {
		e.note(check, Passed, "%s", passed)
	}
	return err == nil
}

func (e *examination) checkStore(ctx context.Context) bool {
	stored, err := app.OpenStore(ctx, e.cfg)
	if err == nil {
		defer stored.Close()
		err = stored.Ping(ctx)
	}
	if e.cfg.Database != "" {
		return e.conclude("store", err, "PostgreSQL answers, and its tables are up to date")
	}
	return e.conclude("store", err, "SQLite in "+e.cfg.Data+" is up to date")
}

func (e *examination) checkAgents(ctx context.Context) {
	// The models and the webhook have checks of their own, and must not stop this one.
	alone := *e.cfg
	alone.Router.Embeddings, alone.Webhook = config.Model{}, config.Webhook{}
	host, err := app.Open(ctx, app.Options{Config: &alone, Getenv: e.getenv, Model: unusedModel{}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		e.note("agents", Failed, "%v", err)
		return
	}
	defer host.Close()
	agents := host.Agents.Roster()
	if e.agents = agents.Agents; len(e.agents) == 0 {
		e.note("agents", Warning, "there are none; put .wasm plugins in %s, or use `baton install`", e.cfg.Plugins)
	} else {
		e.note("agents", Passed, "%d serving, on %s", len(e.agents), host.Runtime.Engine())
	}
	for _, refusal := range agents.Refused {
		e.note("agents", Failed, "%s is refused: %v", refusal.Path, refusal.Err)
	}
	for _, agent := range e.agents {
		e.checkAgent(agent)
	}
	for _, name := range agents.UnknownReviewers() {
		e.note("require_review", Warning, "no trusted key is named %q; correct the name, or run `baton trust add FILE --name NAME`", name)
	}
	e.checkNames(agents)
}

func (e *examination) checkAgent(agent *roster.Agent) {
	check := "agent " + agent.Name
	if !agent.Declared() {
		e.note(check, Warning, "every turn of it goes through the router; `baton agents` says why")
	}
	switch needsModel := agent.Identity.Needs.Model; {
	case needsModel && agent.Rights.Model && agent.Settings.Model.Name == "":
		e.note(check, Warning, "it is granted a model, but none is configured; set `model`")
	case needsModel && !agent.Rights.Model && agent.Settings.Model.Name != "":
		e.note(check, Warning, "it asks for the model, but is not granted it; set agents.%s.grants.model", agent.Name)
	}
}

// checkNames finds the settings that name an agent which is not there, and so do nothing.
func (e *examination) checkNames(agents *roster.Roster) {
	named := map[string]string{"entry": e.cfg.Entry, "fallback": e.cfg.Fallback}
	for name, agent := range e.cfg.Agents {
		named["agents."+name] = name
		for i, trusted := range agent.Trusts {
			named[fmt.Sprintf("agents.%s.trusts[%d]", name, i)] = trusted
		}
	}
	for kind, mask := range e.cfg.Mask {
		for i, reader := range mask.Agents {
			named[fmt.Sprintf("mask.%s.agents[%d]", kind, i)] = reader
		}
	}
	for i, guard := range e.cfg.Guards {
		for j, name := range guard.Agents {
			named[fmt.Sprintf("guards[%d].agents[%d]", i, j)] = name
		}
	}
	for _, missing := range agents.MissingGuards() {
		e.note("guards", Failed, "%s", missing)
	}
	for role, name := range e.cfg.Roles {
		named["roles."+role] = name
	}
	for i, rule := range e.cfg.Approvals {
		for end, name := range map[string]string{"from": rule.From, "to": rule.To, "agent": rule.Agent} {
			if !agents.Knows(name) {
				named[fmt.Sprintf("approvals[%d].%s", i, end)] = name
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(named)) {
		if name := named[key]; !slices.Contains([]string{"", "*", "human", "router"}, name) && agents.Plugin(name) == nil {
			e.note(key, Warning, "there is no agent named %q, so this has no effect", name)
		}
	}
}

func (e *examination) checkSecrets() {
	variables := map[string]string{"webhook": e.cfg.Webhook.SecretEnv}
	for name, secret := range e.cfg.Secrets {
		variables["secret "+name] = secret.Env
	}
	for _, check := range slices.Sorted(maps.Keys(variables)) {
		switch variable := variables[check]; {
		case variable == "":
		case e.getenv(variable) == "":
			e.note(check, Failed, "%s is not set; export it where baton runs", variable)
		default:
			e.note(check, Passed, "%s is set", variable)
		}
	}
}
