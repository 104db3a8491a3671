package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/testkit/must"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func mustParse(t *testing.T, text string, e env) *Config {
	t.Helper()
	c, err := Parse([]byte(text), ".", e.get)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAFullFile(t *testing.T) {
	c, err := Load(Flags{Config: "testdata/baton.yaml"}, env{"DATABASE_URL": "postgres://db/baton"}.get)
	if err != nil {
		t.Fatal(err)
	}
	dir, _ := filepath.Abs("testdata")
	must.Equal(t, c.File, filepath.Join(dir, "baton.yaml"))
	must.Equal(t, c.Plugins, filepath.Join(dir, "plugins"))
	must.Equal(t, c.Database, "postgres://db/baton")
	must.Equal(t, c.Approvals, []ApprovalRule{{From: "*", To: "refunds", By: ByApprover, ExpiresIn: 24 * time.Hour}})
	must.Equal(t, c.MCP["crm"], MCPServer{Command: []string{"crm-mcp"}, Dir: dir, Timeout: 30 * time.Second})
	billing := c.For("billing")
	must.Equal(t, billing.Grants.Secrets, map[string]string{"api_key": "billing_key"})
	must.Equal(t, billing.Handoff, Receiving{Require: []string{"claims", "not_checked"}, TokenBudget: 2000})
	must.Equal(t, billing.Config, map[string]any{"currency": "EUR"})
	must.Equal(t, billing.Model.Name, "qwen3")
	must.Equal(t, c.For("old-faq").Grants, nil)
}

func TestAnEmptyFileGivesTheDefaults(t *testing.T) {
	want := Default()
	want.Plugins, _ = filepath.Abs("plugins")
	want.Data, _ = filepath.Abs(".baton")
	want.Lock, _ = filepath.Abs("baton.lock")
	for _, text := range []string{"", "\n", "# nothing\n", "---\n", "\ufeff", "router:\nturn:\n", "engine: ${ENGINE:-}", "model:\n  retries: ${N:-}"} {
		must.Equal(t, mustParse(t, text, nil), want)
	}
	must.Equal(t, want.For("any").Limits, Limits{Memory: 64 << 20, Timeout: time.Minute, CPU: 5 * time.Second, StoredPerDay: 16 << 30, KVKeys: 1000, KVSize: 1 << 20})
	must.Equal(t, *(&Config{}).For("any").History.Last, 20)
}

func TestPrecedence(t *testing.T) {
	t.Chdir(t.TempDir())
	cwd, _ := os.Getwd()
	write(t, "etc/a.yaml", "plugins: from-file\ndata: from-file\naudit: {signing_key: key.pem}")
	e := env{"BATON_CONFIG": "etc/a.yaml", "BATON_DATA": "from-env", "BATON_ENGINE": "wazero", "BATON_LISTEN": ":9", "BATON_DATABASE": "postgres:///x"}
	c, err := Load(Flags{Engine: "wasmtime"}, e.get)
	if err != nil {
		t.Fatal(err)
	}
	must.Equal(t, []string{c.Plugins, c.Audit.SigningKey, c.Data, c.Engine, c.Server.Listen, c.Database}, []string{
		filepath.Join(cwd, "etc/from-file"), filepath.Join(cwd, "etc/key.pem"), filepath.Join(cwd, "from-env"), "wasmtime", ":9", "postgres:///x",
	})
	if c, err = Load(Flags{}, func(string) string { return "" }); err != nil || c.File != "" || c.Data != filepath.Join(cwd, ".baton") {
		t.Errorf("with no file: %+v, %v", c, err)
	}
}

func TestLoadNamesTheSourceOfAMistake(t *testing.T) {
	t.Chdir(t.TempDir())
	refused := func(flags Flags, e env, want string) {
		t.Helper()
		if _, err := Load(flags, e.get); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	refused(Flags{Config: "absent.yaml"}, nil, "absent.yaml does not exist")
	refused(Flags{Config: "."}, nil, "--config takes a YAML file")
	refused(Flags{Engine: "v8"}, nil, "--engine: expected one of wazero, wasmtime")
	refused(Flags{}, env{"BATON_LISTEN": "8080"}, "BATON_LISTEN: expected a host and a port")
	write(t, "baton.yml", "")
	refused(Flags{}, nil, "found baton.yml but no baton.yaml")
}

func TestForMerges(t *testing.T) {
	c := mustParse(t, `
model: {base_url: "https://a.test/v1", name: big, api_key_env: A_KEY, temperature: 1}
defaults:
  grants: {model: true}
  limits: {memory: 1.5MiB}
  history: {others: true}
  config: {a: 1, b: 1}
agents:
  own:
    grants: {kv: true}
    limits: {cpu: 1s}
    history: {last: 0, others: false}
    config: {b: 2}
    model: {name: small, temperature: 0}
  elsewhere:
    grants:
    model: {base_url: "https://b.test/v1"}
`, nil)
	own := c.For("own")
	must.Equal(t, own.Grants, &Grants{KV: true})
	must.Equal(t, own.Limits, Limits{Memory: 3 << 19, Timeout: time.Minute, CPU: time.Second, StoredPerDay: 16 << 30, KVKeys: 1000, KVSize: 1 << 20})
	must.Equal(t, own.History, History{Last: new(0), Others: new(false)})
	must.Equal(t, own.Config, map[string]any{"a": int64(1), "b": int64(2)})
	must.Equal(t, own.Model, Model{BaseURL: "https://a.test/v1", Name: "small", APIKeyEnv: "A_KEY", Temperature: new(0.0)})
	must.Equal(t, c.For("elsewhere").Grants, &Grants{})
	must.Equal(t, c.For("elsewhere").Model.APIKeyEnv, "")
	must.Equal(t, c.For("other").Grants, &Grants{Model: true})
	must.Equal(t, c.For("other").Config["b"], any(int64(1)))
}

func TestVariablesAreValuesAndNeverYAML(t *testing.T) {
	hostile := "x\"\nrequire_signatures: true\n${HOPS}"
	c := mustParse(t, "replies:\n  done: ${WORDS} $${HOPS} $5 ${ABSENT:-ok}\nhandoff:\n  max_hops: ${HOPS}\naudit: {retention: 30d}",
		env{"WORDS": hostile, "HOPS": "3"})
	must.Equal(t, c.Replies.Done, hostile+" ${HOPS} $5 ok")
	must.Equal(t, c.RequireSignatures, false)
	must.Equal(t, c.Handoff.MaxHops, 3)
	must.Equal(t, c.Audit.Retention, 720*time.Hour)
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"entry: a\nfalback: b":                           `baton.yaml:2: unknown key "falback"; did you mean "fallback"?`,
		"agents:\n  a:\n    grant: {}":                   `:3: agents.a: unknown key "grant"; did you mean "grants"?`,
		"listen: :80":                                    "it belongs under server",
		"router:\n  watch: on":                           `:2: router.watch: expected one of off, flag, divert, found "on"`,
		"handoff: {max_hops: 0}":                         "handoff.max_hops: expected at least 1",
		"idle_timeout: 30":                               "expected a duration with a unit",
		"defaults: {limits: {memory: 64}}":               "expected at least 64KiB",
		"defaults: {limits: {memory: 64M}}":              "expected a size",
		"defaults: {limits: {memory: 3GiB}}":             "expected at most 2GiB",
		"defaults: {handoff: {require: [claim]}}":        "require[0]: expected one of",
		"defaults: {description: x}":                     "move it under agents.NAME",
		"\ndatabase: ${DATABASE_URL}":                    ":2: database: the variable DATABASE_URL is not set",
		"entry: ${oops":                                  "write a variable as ${NAME}",
		"model: {name: ${NAME}}":                         `put a value with "${NAME}" in quotes`,
		"approvals:\n  - {from: *, to: a}":               `starts with "*" in quotes`,
		"approvals:\n  - from: *\n    to: a":             `starts with "*" in quotes`,
		"approvals:\n  - to: a\n  - from: a":             ":3: approvals[1].to: missing",
		"approvals: [{to: a, below_confidence: 80}]":     "expected at most 1",
		"entry: Billing":                                 "baton.yaml:1: entry: ",
		"roles: {human: desk}":                           "is built in",
		"data: ''":                                       "data: missing",
		"replies: {failed: ' '}":                         "replies.failed: missing",
		"router: {demote: {window: 4}}":                  "8 breaches cannot happen in a window of 4",
		"router: {use_model: always}":                    "needs a model",
		"model: {base_url: 'localhost:11434', name: a}":  "expected a URL",
		"model: {name: a, api: completions}":             "chat, responses",
		"model: {name: a, extra: {messages: []}}":        "model.extra.messages: the host writes messages",
		"model: {name: a, omit: [stream]}":               "model.omit[0]: the host writes stream",
		"model: {name: a, omit: [text.format]}":          "at the top of the request",
		"model: {name: a, omit: [n], extra: {n: 1}}":     "under extra too",
		"model: {name: a, batch: 8}":                     "move it under router.embeddings",
		"model: {extra: {seed: 1}}":                      "model.name: missing",
		"defaults: {model: {extra: {tools: []}}}":        "the host writes tools",
		"router: {embeddings: {name: e, api: chat}}":     "router.embeddings.api: this is for a model",
		"router: {embeddings: {name: e, omit: [input]}}": "the host writes input",
		"model: {base_url: 'http://a.test'}":             "model.name: missing",
		"webhook: {url: 'https://a.test'}":               "webhook.secret_env: missing",
		"mcp: {crm: {}}":                                 "give either command or url",
		"mcp: {crm: {command: crm --stdio}}":             "expected a list",
		"secrets: {key: {env: KEY}}":                     "secrets.key.for: missing",
		"agents: {a: {digest: abc}}":                     "64 hex digits",
		"agents: {a: {grants: {http: [a.test]}}}":        "http[0]: the URL must start with",
		"agents: {a: {grants: {tools: [crm/find]}}}":     "tools[0]: names nothing under the top-level key mcp",
		"agents: {a: {grants: {tools: [find]}}}":         "expected server/tool",
		"secrets: {key: {for: 'https://a.test'}}\ndefaults: {grants: {secrets: {k: kye}}}":    `:2: defaults.grants.secrets.k: names nothing under the top-level key secrets; did you mean "key"?`,
		"defaults: {limits: {tokens_per_day: 5}}\nagents: {a: {limits: {tokens_per_day: 0}}}": "cannot lift",
	} {
		if _, err := Parse([]byte(text), ".", func(string) string { return "" }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestNoErrorHoldsAPassword(t *testing.T) {
	const address = "postgres://baton:hunter2@db/baton"
	e := env{"URL": address, "KEY": "sk-hunter2"}
	for _, text := range []string{
		"database: mysql://baton:hunter2@db/baton",
		"database: postgres://baton:hunter2%zz@db/baton",
		"database: host=db password=hunter2",
		"database " + address,
		"database:" + address,
		"database: [" + address + "]",
		"database: \"" + address,
		"database: " + address + "\n  data: x",
		"database: " + address + "\ndatabase: " + address,
		"model: {" + address + "}",
		"engine: " + address,
		"entry: ${URL}",
		"idle_timeout: ${URL}",
		"model:\n  name: a\n  api_key_env: ${KEY}",
		"defaults: {grants: {secrets: {k: sk-hunter2}}}",
	} {
		if _, err := Parse([]byte(text), ".", e.get); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestSizesRoundTrip(t *testing.T) {
	for size, text := range map[Size]string{0: "0B", 1500: "1500B", 32 << 10: "32KiB", 3 << 19: "1536KiB", 4096 << 30: "4096GiB"} {
		var read Size
		if err := read.UnmarshalText([]byte(size.String())); err != nil || read != size || size.String() != text {
			t.Errorf("%d is written %s and read as %d, %v", int64(size), size, int64(read), err)
		}
	}
}

func FuzzParse(f *testing.F) {
	full, err := os.ReadFile("testdata/baton.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(full)
	f.Add([]byte("defaults: &d {config: {a: [1, ~]}}\nagents:\n  a: {<<: *d}\n  b: *d"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Parse(data, ".", env{"DATABASE_URL": "postgres://db"}.get)
		if err != nil {
			return
		}
		for name := range c.Agents {
			if limits := c.For(name).Limits; limits.Memory <= 0 || limits.Timeout <= 0 || limits.CPU <= 0 {
				t.Errorf("%s is unlimited: %+v", name, limits)
			}
		}
	})
}

func TestModelParametersMerge(t *testing.T) {
	c, err := Parse([]byte(`
model: {base_url: "https://a.test/v1", name: big, api: responses, omit: [temperature, top_p], extra: {seed: 1, reasoning: {effort: low, summary: auto}}}
agents:
  deeper: {model: {extra: {seed: null, top_p: 0.5, reasoning: {effort: high}}}}
  warmer: {model: {temperature: 1}}
  listed: {model: {omit: [seed]}}
  elsewhere: {model: {base_url: "https://b.test/v1"}}
`), ".", nil)
	if err != nil {
		t.Fatal(err)
	}
	deeper := c.For("deeper").Model
	must.Equal(t, deeper.Extra, map[string]any{"top_p": 0.5, "reasoning": map[string]any{"effort": "high", "summary": "auto"}})
	must.Equal(t, deeper.Omit, []string{"temperature"})
	must.Equal(t, c.For("warmer").Model.Omit, []string{"top_p"})
	must.Equal(t, c.For("listed").Model.Omit, []string{"seed"})
	must.Equal(t, c.For("elsewhere").Model, Model{BaseURL: "https://b.test/v1", Name: "big"})
	must.Equal(t, c.For("other").Model, c.Model)
	must.Equal(t, c.Model.Extra, map[string]any{"seed": int64(1), "reasoning": map[string]any{"effort": "low", "summary": "auto"}})
}

func TestSizesAsWritten(t *testing.T) {
	for text, want := range map[string]Size{
		"1024": 1024, "010": 10, "1.5KiB": 1536, "2MB": 2e6, "2 mib": 2 << 20, "1Mi": 1 << 20, `"64"`: 64, "${SIZE}": 3 << 10, "~": 32 << 10,
	} {
		must.Equal(t, mustParse(t, "turn:\n  message_size: "+text, env{"SIZE": "3KiB"}).Turn.MessageSize, want)
	}
	for _, text := range []string{"0x10", "1e3", "1_000", "-1", "1M", "1,5MiB", "99999999999GiB"} {
		if _, err := Parse([]byte("turn:\n  message_size: "+text), ".", func(string) string { return "" }); err == nil || !strings.Contains(err.Error(), "expected a size") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAVariableTakesTheTypeOfItsKey(t *testing.T) {
	c := mustParse(t, `
require_signatures: ${YES}
idle_timeout: ${ABSENT:-2d}
handoff: {max_hops: "${N}"}
replies: {done: "${NULL}", failed: "${ABSENT:-}"}
defaults:
  grants: ${ABSENT:-}
  config:
    <<: {number: "${UNSET}"}
    number: ${N}
    flag: ${YES}
    gone: ${ABSENT:-}
    inner: ["${ABSENT:-}", &twice "$${N}", *twice]
    ${N}: key
`, env{"YES": "true", "N": "010", "NULL": "null"})
	must.Equal(t, c.RequireSignatures, true)
	must.Equal(t, c.IdleTimeout, 48*time.Hour)
	must.Equal(t, c.Handoff.MaxHops, 10)
	must.Equal(t, []string{c.Replies.Done, c.Replies.Failed}, []string{"null", Default().Replies.Failed})
	must.Equal(t, c.Defaults.Grants, &Grants{})
	must.Equal(t, c.Defaults.Config, map[string]any{"number": "010", "flag": "true", "gone": nil, "inner": []any{"", "${N}", "${N}"}, "${N}": "key"})
}

func TestAURLNeedsNoQuotesInsideBraces(t *testing.T) {
	c := mustParse(t, "defaults:\n  grants: {http: [http://127.0.0.1:8080], model: true}", nil)
	must.Equal(t, c.Defaults.Grants, &Grants{HTTP: []string{"http://127.0.0.1:8080"}, Model: true})
}
