package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/text/textfile"
	"github.com/baton/baton/host/internal/text/urls"
)

// checker holds the rules that a field's tags cannot state. It quotes names, and never a URL.
type checker struct {
	c *Config
	*textfile.Document
}

func (k checker) all() {
	c := k.c
	k.required("plugins", c.Plugins, "a folder")
	k.required("data", c.Data, "a folder")
	k.required("lock", c.Lock, "a file")
	k.optional("database", c.Database, checkDatabase)
	k.server()
	k.optional("entry", c.Entry, checkName)
	if c.Fallback != "human" {
		k.optional("fallback", c.Fallback, checkName)
	}
	k.roles("roles", c.Roles)
	k.namedModel("model", c.Model)
	k.namedModel("router.embeddings", c.Router.Embeddings)
	if c.Router.UseModel == UseModelAlways && c.Model.Name == "" {
		k.Faultf("router.use_model", "always needs a model; set model.name")
	}
	if d := c.Router.Demote; d.Breaches > d.Window {
		k.Faultf("router.demote", "%d breaches cannot happen in a window of %d; lower breaches or widen window", d.Breaches, d.Window)
	}
	k.replies()
	k.answers()
	k.webhook()
	k.catalog()
	for i, rule := range c.Approvals {
		k.approval(fmt.Sprintf("approvals[%d]", i), rule)
	}
	for name, server := range c.MCP {
		k.mcp(name, server)
	}
	for name, secret := range c.Secrets {
		k.optional("secrets."+name+".env", secret.Env, checkVariable)
		if secret.For == "" && c.isTokenSecret(name) {
			continue
		}
		if k.required("secrets."+name+".for", secret.For, "the URL prefix that the secret may be sent to") {
			k.report("secrets."+name+".for", checkPrefix(secret.For))
		}
	}
	k.agents()
	k.masks()
	k.guards()
	k.forbid()
}

func (k checker) report(path string, err error) {
	if err != nil {
		k.Faultf(path, "%v", err)
	}
}

func (k checker) optional(path, value string, check func(string) error) {
	if value != "" {
		k.report(path, check(value))
	}
}

func (k checker) required(path, value, what string) bool {
	given := strings.TrimSpace(value) != ""
	if !given {
		k.Faultf(path, "missing: give %s", what)
	}
	return given
}

func (k checker) roles(path string, roles map[string]string) {
	for role, agent := range roles {
		if role == "router" || role == "human" {
			k.Faultf(path+"."+role, "the role %s is built in, and cannot be given to an agent", role)
		}
		if agent != "router" && agent != "human" {
			k.report(path+"."+role, checkName(agent))
		}
	}
}

func (k checker) model(path string, m Model) {
	k.optional(path+".base_url", m.BaseURL, checkURL)
	k.optional(path+".api_key_env", m.APIKeyEnv, checkVariable)
	for name, value := range m.Extra {
		k.report(path+".extra."+name, checkParameter(name))
		if _, err := json.Marshal(value); err != nil {
			k.Faultf(path+".extra."+name, "JSON cannot hold this value; give a finite number")
		}
	}
	for i, name := range m.Omit {
		at := fmt.Sprintf("%s.omit[%d]", path, i)
		k.report(at, checkParameter(name))
		if m.Extra[name] != nil {
			k.Faultf(at, "%s is under extra too; keep one of the two", name)
		}
	}
	misplaced, reason := []string{"batch"}, "this is for embeddings; move it under router.embeddings"
	if path == "router.embeddings" {
		misplaced, reason = []string{"api", "thoughts"}, "this is for a model that writes answers; remove it"
	}
	for _, key := range misplaced {
		if k.Has(path + "." + key) {
			k.Faultf(path+"."+key, "%s", reason)
		}
	}
}

var parameterSyntax = regexp.MustCompile(`^[\w-]+$`)

func checkParameter(name string) error {
	if !parameterSyntax.MatchString(name) {
		return errors.New("expected the name of a parameter at the top of the request, such as top_p")
	}
	if slices.Contains([]string{"model", "messages", "input", "tools", "stream"}, strings.ToLower(name)) {
		return fmt.Errorf("the host writes %s itself, so it cannot be replaced or left out; remove it here", name)
	}
	return nil
}

// namedModel lets a name that expands to nothing turn a model off, but not one that was forgotten.
func (k checker) namedModel(path string, m Model) {
	k.model(path, m)
	if !reflect.ValueOf(m).IsZero() && !k.Has(path+".name") {
		k.required(path+".name", m.Name, "the model's name")
	}
}

func (k checker) replies() {
	r := k.c.Replies
	for key, text := range map[string]string{
		"unrouted": r.Unrouted, "failed": r.Failed, "reset": r.Reset, "forgotten": r.Forgotten, "blocked": r.Blocked, "done": r.Done,
		"pending_approval": r.PendingApproval, "not_approved": r.NotApproved, "escalated": r.Escalated,
		"pending_in_chat": r.PendingInChat, "escalated_in_chat": r.EscalatedInChat,
		"confirm": r.Confirm, "confirm_how": r.ConfirmHow, "still_waiting": r.StillWaiting, "not_waiting": r.NotWaiting,
		"withdrawn": r.Withdrawn, "denied": r.Denied, "working": r.Working,
	} {
		k.required("replies."+key, text, "some words, since every turn ends with text")
	}
}

func (k checker) webhook() {
	w := k.c.Webhook
	k.optional("webhook.url", w.URL, checkURL)
	k.optional("webhook.secret_env", w.SecretEnv, checkVariable)
	if w.URL != "" {
		k.required("webhook.secret_env", w.SecretEnv, "the name of the variable that holds the signing secret")
	}
}

func (k checker) agents() {
	defaults := k.c.Defaults
	k.agent("defaults", defaults)
	for _, path := range []string{"defaults.digest", "defaults.description", "defaults.examples"} {
		if k.Has(path) {
			k.Faultf(path, "this describes one agent; move it under agents.NAME")
		}
	}
	for name, agent := range k.c.Agents {
		path := "agents." + name
		k.report(path, checkName(name))
		k.agent(path, agent)
		if !reflect.ValueOf(agent.Model).IsZero() && !k.Has(path+".model.name") && !k.Has("model.name") {
			k.required(path+".model.name", k.c.For(name).Model.Name, "the model's name, here or under model")
		}
		if k.Has(path+".limits.tokens_per_day") && agent.Limits.TokensPerDay == 0 && defaults.Limits.TokensPerDay != 0 {
			k.Faultf(path+".limits.tokens_per_day", "0 cannot lift the limit under defaults; give a large number")
		}
	}
}

var digestSyntax = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

func (k checker) agent(path string, agent Agent) {
	if k.Has(path+".digest") && !digestSyntax.MatchString(agent.Digest) {
		k.Faultf(path+".digest", "expected sha256: and 64 hex digits in lower case, as `baton inspect` prints")
	}
	k.roles(path+".roles", agent.Roles)
	k.model(path+".model", agent.Model)
	for i, trusted := range agent.Trusts {
		if trusted != "*" {
			k.report(fmt.Sprintf("%s.trusts[%d]", path, i), checkName(trusted))
		}
	}
	if agent.Grants != nil {
		k.c.checkGrants(*agent.Grants, func(field string, err error) { k.report(path+".grants."+field, err) })
	}
}

// CheckGrants applies the file's rules to grants from elsewhere, such as an install.
func (c *Config) CheckGrants(g Grants) error {
	var errs []error
	c.checkGrants(g, func(field string, err error) {
		if err != nil {
			errs = append(errs, &textfile.Fault{Path: field, Message: err.Error()})
		}
	})
	return errors.Join(errs...)
}

func (c *Config) checkGrants(g Grants, report func(field string, err error)) {
	for i, prefix := range g.HTTP {
		report(fmt.Sprintf("http[%d]", i), checkPrefix(prefix))
	}
	for i, kind := range g.Attachments {
		report(fmt.Sprintf("attachments[%d]", i), validate.MediaRange(kind))
	}
	for i, prefix := range g.Links {
		report(fmt.Sprintf("links[%d]", i), checkPrefix(prefix))
	}
	for _, name := range slices.Sorted(maps.Keys(g.Secrets)) {
		report("secrets."+name, checkDeclared("secrets", c.Secrets, g.Secrets[name]))
	}
	for i, tool := range g.Tools {
		err := errors.New("expected server/tool, naming one tool")
		if server, name, _ := strings.Cut(tool, "/"); name != "" && !strings.Contains(name, "*") {
			err = checkDeclared("mcp", c.MCP, server)
		}
		report(fmt.Sprintf("tools[%d]", i), err)
	}
}

// checkDeclared does not quote the name, in case it is a secret's value written by mistake.
func checkDeclared[T any](section string, declared map[string]T, name string) error {
	if _, ok := declared[name]; ok {
		return nil
	}
	if near := textfile.Nearest(name, slices.Sorted(maps.Keys(declared))); near != "" {
		return fmt.Errorf("names nothing under the top-level key %s; did you mean %q?", section, near)
	}
	return fmt.Errorf("names nothing under the top-level key %s; declare it there", section)
}

// checkName does not quote a URL, which is no name and may hold a password.
func checkName(name string) error {
	if strings.Contains(name, "://") {
		return errors.New("expected an agent's name, found a URL")
	}
	return validate.Name(name)
}

func checkPrefix(prefix string) error {
	_, err := urls.ParsePrefix(prefix)
	return err
}

func checkVariable(name string) error {
	if !variableName.MatchString(name) {
		return errors.New("expected the name of an environment variable, such as API_KEY, not its value or ${API_KEY}")
	}
	return nil
}

func checkURL(raw string) error {
	if u, err := url.Parse(raw); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("expected a URL that starts with https:// or http://")
	}
	return nil
}

func checkDatabase(raw string) error {
	if !strings.HasPrefix(raw, "postgres://") && !strings.HasPrefix(raw, "postgresql://") {
		return errors.New("expected a URL that starts with postgres://; leave it out to use SQLite")
	}
	if _, err := url.Parse(raw); err != nil {
		return errors.New("the URL is malformed; percent-encode any of / ? # % or a space in its password")
	}
	return nil
}

func checkEngine(name string) error {
	if name != "wazero" && name != "wasmtime" {
		return fmt.Errorf("expected one of wazero, wasmtime, found %q", name)
	}
	return nil
}

func checkListen(address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("expected a host and a port, such as 127.0.0.1:8080, found %q", address)
	}
	return nil
}
