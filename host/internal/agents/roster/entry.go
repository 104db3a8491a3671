package roster

import (
	"strconv"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
)

// Entry is an agent before the operator's settings apply: a declaration, and the code behind it.
type Entry struct {
	// Name is the agent's name here, which is its own unless it was installed under another.
	Name string
	// Path says where it was found, for messages.
	Path string
	Declaration
	// Handle answers an abi.Turn with an abi.Outcome. Accept, which may be nil, answers an abi.Envelope
	// with an abi.Acceptance. Guard answers an abi.GuardInput with an abi.GuardAnswer. An entry has Handle, Guard or both.
	Handle, Accept, Guard Handler
	// Plugin is nil unless the agent is a Wasm module or a remote one. Turns never read it.
	Plugin *registry.Plugin

	// Grants are those agreed to at install. The configuration's replace them.
	Grants *config.Grants
	// Imposed are reasons, found outside the declaration, to route every turn of the agent.
	Imposed  []validate.Finding
	Standing store.Standing
	Origin   Origin
	// Epoch counts how often the name has passed to another vendor. An agent reads no data of an earlier epoch.
	Epoch int
	// Disabled keeps it out of the roster's Agents.
	Disabled bool
	// OnTrial marks a second version of the agent, which serves only the conversations that drew it.
	OnTrial bool
}

// Declaration is what one version of an agent says of itself, as far as that is valid.
type Declaration struct {
	Version, Digest string
	// Valid is set if its scope and table let it keep a conversation without the router.
	Valid     bool
	Identity  abi.Identity
	Scope     abi.Scope
	Transfers abi.Transfers
	// Accepts and ConfigSchema are nil where none was declared.
	Accepts, ConfigSchema *validate.Schema
	Faults, Warnings      []validate.Finding
	Imports               []string
	// Remote is nil unless the agent runs elsewhere.
	Remote *registry.Remote
}

// FromPlugin returns the entry of a Wasm module or a remote agent, under its own name.
func FromPlugin(plugin *registry.Plugin) Entry {
	return Entry{
		Name: plugin.Name, Path: plugin.Path, Plugin: plugin,
		Handle: handlerOf(plugin), Accept: exported(plugin.Module, abi.ExportAccept),
		Guard: exported(plugin.Module, abi.ExportGuard),
		Declaration: Declaration{
			Version: plugin.Version, Digest: plugin.Digest, Valid: plugin.Mode == registry.ModeDeclared,
			Identity: plugin.Identity, Scope: plugin.Scope, Transfers: plugin.Transfers, Accepts: plugin.Accepts, ConfigSchema: plugin.ConfigSchema,
			Faults: plugin.Problems, Warnings: plugin.Warnings, Imports: plugin.Imports, Remote: plugin.Remote,
		},
	}
}

// Origin is where an agent came from, and what is known of it.
type Origin struct {
	// Source is a reference, "file:" and a path, or [SourceFolder].
	Source string
	// Signer is the id of the key that signed it, and SignerName the operator's name for that key
	// if it is trusted.
	Signer, SignerName string
	// Review is nil unless the agent was installed.
	Review *store.Review
	// Reviews are the countersignatures that came with it, beside those that the store keeps. ReviewedBy names
	// the trusted keys behind both.
	Reviews    signing.Set
	ReviewedBy []string
}

// SourceFolder is the source of an agent from the plugins folder.
const SourceFolder = "folder"

// OnlyGuards reports whether it takes no turns.
func (e *Entry) OnlyGuards() bool { return e.Handle == nil && e.Guard != nil }

// Vendor tells one vendor's agents from another's. It is the signing key, and an unsigned agent is a vendor by itself.
func (e *Entry) Vendor() string {
	if e.Origin.Signer != "" {
		return e.Origin.Signer
	}
	return "unsigned:" + e.Namespace()
}

// Namespace keys the agent's stored data, and the ids that it is shown.
func (e *Entry) Namespace() string {
	if e.Epoch == 0 {
		return e.Name
	}
	return e.Name + "#" + strconv.Itoa(e.Epoch)
}
