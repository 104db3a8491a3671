package host_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/testkit/must"
)

// plugins holds two prompt agents: orders, which has the tool shop/find_order, and refunds.
var plugins string

func TestMain(m *testing.M) {
	plugins = must.Get(os.MkdirTemp("", "baton-examples-"))
	defer os.RemoveAll(plugins)
	for name, manifest := range map[string]string{
		"orders": `
scope: [{topic: orders, description: Where an order is, examples: [where is my order, has my order shipped, track my parcel]}]
attachments: [image/*]
tools: [{name: shop/find_order, description: Finds the user's order.}]`,
		"refunds": `
scope: [{topic: refunds, description: Money back, examples: [I want a refund, give me my money back, refund this purchase]}]`,
	} {
		wasm, _, err := promptagent.Compile(name, fmt.Appendf(nil, "name: %s\nprompt: Be brief.\ndone: The user has an answer.%s", name, manifest))
		if err != nil || os.WriteFile(filepath.Join(plugins, name+".wasm"), wasm, 0o600) != nil {
			panic(err)
		}
	}
	if err := os.Setenv("BATON_CACHE", tempDir()); err != nil {
		panic(err)
	}
	m.Run()
}

func tempDir() string { return must.Get(os.MkdirTemp(plugins, "")) }

// open opens a host on those agents and a new store, with more lines of baton.yaml.
func open(yaml string) *host.Host {
	return must.Get(host.Open(context.Background(), host.Options{
		Plugins: plugins, Data: tempDir(), YAML: "mcp: {shop: {in_process: true}}\ndefaults: {grants: {model: true, tools: [shop/find_order]}}\n" + yaml,
		Model: scriptedModel{}, Tools: shop{},
	}))
}
