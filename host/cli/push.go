package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/sandbox"
)

func init() { register(forVendors, (*application).pushCommand) }

func (a *application) pushCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "push FILE|REF REF",
		Short: "Publish a plugin and its signatures to an OCI registry or layout folder",
		Long: `Publish a plugin, with its signatures in FILE.sig, in the CNCF layout for Wasm. They join those that the
registry has. REF is REGISTRY/NAME:TAG, or oci-layout:FOLDER:TAG; given two, it copies from the first.
Credentials are those that "docker login" stored. A registry on loopback is reached without TLS, and so
is one whose REF starts with http://.`,
		Example: "  baton push billing/billing.wasm registry.example.com/acme/billing:1.2.0\n  baton push billing/billing.wasm oci-layout:dist/billing:1.2.0",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if market.IsRemote(args[0]) {
				return usagef("%s is a remote agent, which has no module to push", args[0])
			}
			ref, err := oci.ParseReference(args[1])
			if err != nil {
				return usageError{err}
			}
			return a.withRuntime(func(cfg *config.Config, runtime *sandbox.Runtime) error {
				plugin, err := a.loadSigned(command.Context(), cfg, runtime, args[0])
				if err != nil {
					return err
				}
				defer plugin.Module.Close()
				module, signed := oci.Module{Wasm: plugin.Wasm, Identity: plugin.Identity, Claim: plugin.Claim(), Signatures: plugin.Signatures}, plugin.Signatures.Signers() != nil
				if err := plugin.Damage(); err != nil {
					return err
				} else if len(plugin.Signatures) == 0 {
					a.notef("warning: %s is not signed, so operators will be refused it; run `baton sign`, and push again", args[0])
				}
				for _, err := range plugin.Rejected {
					a.notef("warning: one signature is left out: %v", err)
				}
				pushed, err := oci.Push(command.Context(), ref, module, a.registryOptions("pushing"))
				a.status("")
				if err != nil {
					return err
				}
				if pushed.Replaced != "" {
					a.notef("warning: the tag named %s before, so operators who took that will be refused this; give each version a tag of its own", pushed.Replaced)
				}
				if module.Claim == "" {
					a.notef("warning: its needs are too long to publish, so `baton search` will know only its description")
				} else if pushed.Unlisted {
					a.notef("warning: the tag had this module without its declaration, and is left so; push under a new tag for `baton search` to read it")
				}
				result := map[string]any{"reference": ref.String(), "digest": pushed.Digest, "manifest": pushed.ManifestDigest, "signed": signed}
				return a.report(result, func() {
					a.printf("Pushed %s\n  module    %s\n  manifest  %s\n", ref, pushed.Digest, pushed.ManifestDigest)
				})
			})
		},
	}
}

// registryOptions shows a transfer's progress: as it goes on a terminal, and otherwise in one line.
func (a *application) registryOptions(verb string) oci.Options {
	shown := int64(-1)
	return oci.Options{Progress: func(done, total int64) {
		percent := 100 * done / max(total, 1)
		switch {
		case percent == shown:
		case isTerminal(a.stderr):
			a.status(fmt.Sprintf("%s %d KiB: %d%%", verb, (total+1023)>>10, percent))
		case done == 0:
			a.notef("%s %d KiB", verb, (total+1023)>>10)
		}
		shown = percent
	}}
}
