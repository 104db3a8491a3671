package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/host/internal/turn/hostcall"
)

// setting is what a plugin finds around it.
type setting struct {
	// Config is laid over the operator's settings for the plugin.
	Config  map[string]any             `yaml:"config"`
	Context map[string]json.RawMessage `yaml:"context"`
	// Shared has, by author, the facts that other agents have shared before the first turn.
	Shared map[string]map[string]json.RawMessage `yaml:"shared"`
	// Describe has, by tool, what its server says of it.
	Describe map[string]toolDescription `yaml:"describe"`
	// Deny takes away rights that the plugin needs.
	Deny []string `yaml:"deny" enum:"model,http,kv,tool,delegate,attachment,share"`
	// Secrets gives the URL prefix that a secret is for, where that is not the first in needs.http.
	Secrets    map[string]string    `yaml:"secrets"`
	Neighbours map[string]neighbour `yaml:"neighbours"`
	// Confirm has the tools, as patterns, and the URL prefixes whose calls wait for the user's yes.
	Confirm []string `yaml:"confirm"`
}

// stage is a host with the plugin and its stand-ins. It takes one turn at a time.
type stage struct {
	*subject
	host    *app.App
	setting setting
	// matcher is nil to leave the host's own.
	matcher  hostcall.Matcher
	sender   *standIn
	standIns map[string]*standIn
	world    *world
	secrets  map[string]string
	// judging is the witness of the guard's call in progress.
	judging *witness
}

// refusal is a plugin that cannot serve under the settings that it was given.
type refusal struct{ error }

func (s *subject) openStage(ctx context.Context, around setting, scriptedModel bool) (*stage, error) {
	dir, err := os.MkdirTemp("", "baton-test-")
	if err != nil {
		return nil, err
	}
	st := &stage{subject: s, setting: around, world: &world{descriptions: around.Describe}, secrets: map[string]string{}}
	options := app.Options{
		Config: st.configure(dir), Getenv: s.Getenv, Runtime: s.runtime, HTTP: st.world, Tools: st.world,
		Entries: append(st.castStandIns(), st.entry(scriptedModel)),
	}
	if scriptedModel {
		options.Model = st.world
	}
	if st.host, err = app.Open(ctx, options); err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	if refused := st.host.Agents.Roster().Refused; len(refused) > 0 {
		st.close()
		return nil, refusal{refused[0].Err}
	}
	return st, nil
}

func (st *stage) close() {
	_ = st.host.Close()
	_ = os.RemoveAll(st.host.Config.Data)
}

func (st *stage) agent() *roster.Agent { return st.host.Agents.Roster().Plugin(st.plugin.Name) }

// configure starts from the defaults, so that nothing of the operator's is reached by oversight.
func (st *stage) configure(dir string) *config.Config {
	cfg, own := config.Default(), st.Config.For(st.Name)
	cfg.Data, cfg.Plugins, cfg.Turn, cfg.Attachments = dir, dir, st.Config.Turn, st.Config.Attachments
	if !st.onlyGuards() {
		cfg.Entry = st.plugin.Name
	}
	cfg.Handoff.TokenBudget = st.Config.Handoff.TokenBudget
	cfg.Router.UseModel, cfg.Router.Watch = config.UseModelNever, config.WatchOff

	agent := config.Agent{History: own.History, Handoff: own.Handoff, Limits: own.Limits, Config: map[string]any{}}
	maps.Copy(agent.Config, own.Config)
	maps.Copy(agent.Config, st.setting.Config)
	if agent.Grants = st.grants(cfg, agent.Config); agent.Grants.Model {
		agent.Model = own.Model
	}
	cfg.Agents = map[string]config.Agent{st.plugin.Name: agent}
	for _, held := range st.setting.Confirm {
		rule := config.ApprovalRule{Tool: held, By: config.ByUser}
		if isPrefix(held) {
			rule.Tool, rule.HTTP = "", held
		}
		cfg.Approvals = append(cfg.Approvals, rule.WithDefaults())
	}
	for role, stated := range st.setting.Neighbours {
		cfg.Agents[role] = config.Agent{Handoff: config.Receiving{Require: stated.Require}}
	}
	for author, facts := range st.setting.Shared {
		sharer := cfg.Agents[author]
		sharer.Grants = &config.Grants{Share: slices.Collect(maps.Keys(facts))}
		cfg.Agents[author] = sharer
	}
	return cfg
}

// grants allows what the plugin needs and the setting does not deny. Its secrets get made-up values.
func (st *stage) grants(cfg *config.Config, settings map[string]any) *config.Grants {
	needs := st.plugin.Identity.Needs
	allowed := func(name string) bool { return !slices.Contains(st.setting.Deny, name) }
	grants := &config.Grants{
		Model: needs.Model && allowed(abi.ImportModel), KV: allowed(abi.ImportKV), Context: needs.Context, Secrets: map[string]string{},
	}
	if allowed(abi.ImportTool) {
		grants.Tools = needs.Tools
	}
	if allowed(abi.ImportDelegate) {
		grants.Delegate = needs.Delegate
	}
	if allowed(abi.ImportAttachment) {
		grants.Attachments = needs.Attachments
	}
	if allowed("share") {
		grants.Share = needs.Share
	}
	for _, need := range needs.HTTP {
		if prefix := roster.FillConfig(need, settings); isPrefix(prefix) && allowed(abi.ImportHTTP) {
			grants.HTTP = append(grants.HTTP, prefix)
		}
	}
	cfg.Secrets = map[string]config.Secret{}
	for _, name := range needs.Secrets {
		if len(grants.HTTP) > 0 {
			grants.Secrets[name], st.secrets[name] = name, "a-made-up-secret"
			cfg.Secrets[name] = config.Secret{For: cmp.Or(st.setting.Secrets[name], grants.HTTP[0])}
		}
	}
	return grants
}

// say takes one turn. With an envelope, the message reaches the plugin by a handoff.
func (st *stage) say(ctx context.Context, request turn.Request, envelope json.RawMessage) (*witness, error) {
	seen := &witness{agent: st.plugin.Name}
	request.Context, request.Secrets, request.Observer = st.setting.Context, st.secrets, turn.Observer{Event: seen.note}
	if envelope != nil {
		st.sender.outcome = abi.Outcome{Kind: abi.KindTransfer, To: st.plugin.Name, Envelope: envelope}
		request.Agent = senderName(st.plugin)
	}
	var err error
	seen.result, err = st.host.Turns.Run(ctx, request)
	return seen, err
}
