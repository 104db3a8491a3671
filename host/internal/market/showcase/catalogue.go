package showcase

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/signing"
)

const (
	// vendorFolder has the vendor's modules and key, and catalogueFolder an OCI layout for each plugin that it has pushed.
	vendorFolder    = "vendor"
	catalogueFolder = "catalogue"

	onTrial    = "deliveries"
	trialShare = 50
)

// stock publishes three modules as their vendor would. As the operator, it then trusts the vendor, installs the first,
// and puts the second on trial. The third is left to install.
func stock(ctx context.Context, host *app.App, m *market.Market, dir string) error {
	if host.Agents.Roster().Market().Agents[onTrial] != nil {
		return nil
	}
	key, err := vendorKey(filepath.Join(dir, vendorFolder))
	if err != nil {
		return err
	}
	// They stay open to the end, so that installing finds them compiled.
	loaded, err := load(ctx, host, dir, onTrial, onTrial+"-next", "webinars")
	defer func() {
		for _, plugin := range loaded {
			if plugin != nil {
				plugin.Module.Close()
			}
		}
	}()
	if err != nil {
		return err
	}
	var published []string
	for _, plugin := range loaded {
		ref := oci.Reference{Layout: filepath.Join(dir, catalogueFolder, plugin.Name), Tag: plugin.Version}
		module := oci.Module{Wasm: plugin.Wasm, Identity: plugin.Identity, Claim: plugin.Claim(), Signatures: []signing.Signature{signing.Sign(key, plugin.Wasm)}}
		if _, err := oci.Push(ctx, ref, module, oci.Options{}); err != nil {
			return err
		}
		published = append(published, ref.String())
	}

	if err := m.Trust(ctx, key.Public().(ed25519.PublicKey), "baton-examples", operator); err != nil {
		return err
	}
	plan, err := m.PlanInstall(ctx, market.Request{Source: published[0]})
	if err != nil {
		return err
	}
	if err := m.Apply(ctx, plan, operator); err != nil {
		return err
	}
	if plan, err = m.PlanUpgrade(ctx, market.Request{Name: onTrial, Source: published[1], Share: trialShare}); err != nil {
		return err
	}
	return m.Apply(ctx, plan, operator)
}

// load compiles the vendor's modules side by side. With an error, some may be nil.
func load(ctx context.Context, host *app.App, dir string, names ...string) ([]*registry.Plugin, error) {
	loaded := make([]*registry.Plugin, len(names))
	var loading errgroup.Group
	for i, name := range names {
		loading.Go(func() error {
			wasm, err := os.ReadFile(filepath.Join(dir, vendorFolder, name+".wasm"))
			if err == nil {
				loaded[i], err = host.Agents.LoadAs(ctx, "", name, wasm)
			}
			return err
		})
	}
	return loaded, loading.Wait()
}

// vendorKey makes the key the first time.
func vendorKey(folder string) (ed25519.PrivateKey, error) {
	private := filepath.Join(folder, "vendor.key")
	if _, err := os.Stat(private); errors.Is(err, fs.ErrNotExist) {
		if _, err := signing.GenerateKeyFiles(private, filepath.Join(folder, "vendor.pub")); err != nil {
			return nil, err
		}
	}
	return signing.ReadPrivateKey(private)
}
