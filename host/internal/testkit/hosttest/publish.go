package hosttest

import (
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/signing"
)

// Publish pushes a plugin to a registry or a layout, as `baton push` does, and returns the reference.
func (h *Host) Publish(tb testing.TB, plugin Fixed, reference string) string {
	tb.Helper()
	loaded, err := h.Agents.LoadAs(tb.Context(), plugin.Name, plugin.Name, plugin.Wasm())
	must.OK(tb, err)
	defer loaded.Module.Close()
	module := oci.Module{Wasm: loaded.Wasm, Identity: loaded.Identity, Claim: loaded.Claim()}
	if plugin.Vendor != "" {
		module.Signatures = []signing.Signature{signing.Sign(Key(plugin.Vendor), loaded.Wasm)}
	}
	_, err = oci.Push(tb.Context(), must.Get(oci.ParseReference(reference)), module, oci.Options{})
	must.OK(tb, err)
	return reference
}
