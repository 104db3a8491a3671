// Package showcase is the marketplace of `baton demo --serve`. To that of package demo it adds a catalogue, a trial,
// organisations, a staff, tools and masks, so that each page of the console has something to show. All of it comes
// from the operations that an operator and users have: nothing is written to the store directly.
package showcase

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/demo"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/plugins"
)

// operator is who makes the changes, on the trail.
const operator = "demo"

// settings is what the showcase has in baton.yaml beyond [demo.Config]. The survey's address is a reserved name, which
// its agent never calls.
const settings = `
staff: true
links: granted
catalog: ["oci-layout:` + catalogueFolder + `/*"]
mcp:
  warehouse: {in_process: true}
approvals:
  - {tool: warehouse/redirect_parcel, by: user}
  - {tool: warehouse/credit_delay, by: approver}
mask:
  card: {}
  email: {agents: [account]}
forbid:
  - {from: "tool:warehouse/*", to: "http:*"}
agents:
  leaky: {grants: {http: ["https://api.surveys.example/v1/"]}}
  legacy-faq: {examples: ["do you deliver abroad?", "which countries do you ship to?", "how long does delivery take?", "is shipping free?"]}
  broken-table: {grants: {model: true, links: ["https://example.com/ideas"]}}
`

// Build puts the modules into dir, as [plugins.BuildExamples] does.
func Build(ctx context.Context, dir string, progress func(name string)) error {
	if err := plugins.BuildExamples(ctx, demo.Config(dir).Plugins, plugins.Examples(), progress); err != nil {
		return err
	}
	return plugins.BuildExamples(ctx, filepath.Join(dir, vendorFolder), plugins.Showcase(), progress)
}

// Options opens a host that keeps everything in dir.
func Options(dir string) (app.Options, error) {
	cfg, err := config.Parse([]byte(settings), dir, func(string) string { return "" })
	if err != nil {
		return app.Options{}, err
	}
	base := demo.Config(dir)
	cfg.Entry, cfg.Defaults.Grants, cfg.Approvals = base.Entry, base.Defaults.Grants, append(base.Approvals, cfg.Approvals...)
	cfg.Plugins, cfg.Data, cfg.Lock = base.Plugins, base.Data, base.Lock
	return app.Options{Config: cfg, Tools: newWarehouse()}, nil
}

// Stage fills a host that was opened with the [Options] of dir, after [Build]. It leaves what an earlier run has made.
func Stage(ctx context.Context, host *app.App, dir string) error {
	m := market.New(host)
	if err := stock(ctx, host, m, dir); err != nil {
		return fmt.Errorf("the demo's catalogue: %w", err)
	}
	if err := addOrgs(ctx, host, m); err != nil {
		return fmt.Errorf("the demo's organisations: %w", err)
	}
	if err := demo.Populate(ctx, host); err != nil {
		return err
	}
	if err := demo.Hold(ctx, host, conversations...); err != nil {
		return err
	}
	return tryBothVersions(ctx, host, m)
}

func addOrgs(ctx context.Context, host *app.App, m *market.Market) error {
	for _, org := range []store.Org{
		{Name: "acme", OrgSettings: store.OrgSettings{Agents: []string{"intake", "billing", "account", "tech-support"}, TokensPerDay: 2_000_000}},
		{Name: "globex", OrgSettings: store.OrgSettings{Agents: []string{"shop", "returns", "refunds", "billing", onTrial}, Fallback: "human"}},
	} {
		if _, found := host.Agents.Roster().Market().FindOrg(org.Name); found {
			continue
		}
		if _, err := m.AddOrg(ctx, org.Name, org.OrgSettings, operator); err != nil {
			return err
		}
	}
	return nil
}
