package market

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/urls"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/signing"
	"github.com/baton/baton/sandbox"
)

const filePrefix = "file:"

// source is a file, the address of a remote agent's card, or else a reference. Its paths are absolute.
type source struct {
	file string
	ref  oci.Reference
	card *urls.URL
	// granted holds the URLs that open private addresses to the fetching of a card.
	granted []string
}

// Locate reads what a person typed as a reference, or else returns it as the path of a file.
func Locate(text string) (file string, ref oci.Reference) {
	if s, err := parseSource(text); err == nil && s.file == "" && s.card == nil {
		return "", s.ref
	}
	return strings.TrimPrefix(text, filePrefix), ref
}

// parseSource reads what an operator typed.
func parseSource(text string) (s source, err error) {
	if IsRemote(text) {
		return parseRemote(text)
	}
	file, isFile := strings.CutPrefix(text, filePrefix)
	if info, err := os.Stat(file); isFile || err == nil && !info.IsDir() || strings.EqualFold(filepath.Ext(file), ".wasm") {
		s.file, err = filepath.Abs(file)
		return s, err
	}
	if s.ref, err = oci.ParseReference(text); err != nil {
		if info, statErr := os.Stat(text); statErr == nil && info.IsDir() {
			return s, invalid("%s is a folder; name a .wasm file, or a layout as oci-layout:FOLDER:TAG", text)
		}
		return s, invalid("there is no such file, and %v", err)
	}
	if s.ref.Layout != "" {
		s.ref.Layout, err = filepath.Abs(s.ref.Layout)
	}
	return s, err
}

// recordedSource reads what [Admin.describe] wrote.
func (a *Admin) recordedSource(text string) (s source, err error) {
	if IsRemote(text) {
		return parseRemote(text)
	}
	absolute := func(name string) string {
		if name = filepath.FromSlash(name); name == "" || filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(filepath.Dir(a.cfg.Lock), name)
	}
	if file, isFile := strings.CutPrefix(text, filePrefix); isFile && file != "" {
		return source{file: absolute(file)}, nil
	}
	s.ref, err = oci.ParseReference(text)
	s.ref.Layout = absolute(s.ref.Layout)
	return s, err
}

// describe is a source as it is stored. A path under the lock file's folder is relative to that, so
// that the two can travel together.
func (a *Admin) describe(s source) string {
	portable := func(name string) string {
		if within, err := filepath.Rel(filepath.Dir(a.cfg.Lock), name); err == nil && filepath.IsLocal(within) {
			name = within
		}
		return filepath.ToSlash(name)
	}
	if s.card != nil {
		return remote.SourcePrefix + strings.TrimSuffix(s.card.Std().String(), "/")
	}
	if s.file != "" {
		return filePrefix + portable(s.file)
	}
	if s.ref.Layout != "" {
		s.ref.Layout = portable(s.ref.Layout)
	}
	return s.ref.String()
}

// tagOf is the key of a source among the tags that have been seen, or "" if no tag is looked up.
func (a *Admin) tagOf(s source) string {
	if s.file != "" || s.card != nil || s.ref.Digest != "" {
		return ""
	}
	s.ref.Scheme = ""
	return a.describe(s)
}

// baseName is what a module that does not name itself is called after.
func (s source) baseName() string {
	return strings.TrimSuffix(path.Base(filepath.ToSlash(cmp.Or(s.file, s.ref.Repository, s.ref.Layout))), ".wasm")
}

// fetched is a module whose signatures have been verified, though not judged.
type fetched struct {
	wasm             []byte
	digest, manifest string
	claim            string
	signers          []string
	reviews          signing.Set
	// damage is set if it has a bad signature, and no good one of a vendor.
	damage error
}

func fetchedWith(found signing.Found, wasm []byte, digest, manifest string) fetched {
	return fetched{
		wasm: wasm, digest: digest, manifest: manifest,
		signers: found.Signatures.Signers(), reviews: found.Signatures.Reviews(), damage: named(found.Damage()),
	}
}

func fetch(ctx context.Context, s source, options oci.Options) (fetched, error) {
	if s.card != nil {
		return fetchCard(ctx, s)
	}
	if s.file != "" {
		return fetchFile(s.file)
	}
	artifact, err := oci.Pull(ctx, s.ref, options)
	if err != nil {
		return fetched{}, named(err)
	}
	got := fetchedWith(artifact.Found, artifact.Wasm, artifact.Digest, artifact.ManifestDigest)
	got.claim = artifact.Claim
	return got, nil
}

func fetchFile(file string) (fetched, error) {
	if info, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return fetched{}, unknown("there is no file %s; check the path", file)
	} else if err == nil && info.Size() > sandbox.MaxModuleSize {
		return fetched{}, refuse(CodeTooLarge, "%s is over the limit of %d MiB for a module; build a smaller one", file, sandbox.MaxModuleSize>>20)
	}
	wasm, found, err := loader.ReadSigned(file)
	if err != nil {
		return fetched{}, named(fmt.Errorf("%s: %w", filepath.Base(file), err))
	}
	return fetchedWith(found, wasm, registry.Digest(wasm), ""), nil
}

// vouch returns the signer that counts, as [trust.Vendor] does. It refuses a module that is revoked, or whose
// only signatures are broken, whatever the operator allows.
func (f fetched) vouch(market *store.Market, bound string) (string, error) {
	signer := trust.Vendor(market, f.signers, bound)
	if signer == "" && f.damage != nil {
		return "", f.damage
	}
	return signer, checkTrust(market, "", trust.Module{Digest: f.digest, Signer: signer, Waived: true})
}

// loadKept loads a version from the store. The caller closes its module.
func (m *Market) loadKept(ctx context.Context, name string, version store.Version) (*registry.Plugin, error) {
	wasm, err := m.agents.StoredModule(ctx, version.Digest)
	if err != nil {
		return nil, err
	}
	return m.agents.LoadAs(ctx, name, version.Plugin, wasm)
}

// Verification is a module with a good signature.
type Verification struct {
	Digest     string     `json:"digest"`
	Manifest   string     `json:"manifest,omitempty"`
	Signer     string     `json:"signer"`
	SignerName string     `json:"signer_name,omitempty"`
	Reviewers  []Reviewer `json:"reviewers,omitempty"`
}

// Verify checks that a file or reference is signed by a key that market trusts, and is not revoked.
// It runs none of the module's code.
func Verify(ctx context.Context, market *store.Market, from string, options oci.Options) (Verification, error) {
	if IsRemote(from) {
		return Verification{}, refuse(CodeUnsigned, "%s is a remote agent, which has no code that a vendor could sign", from)
	}
	s, err := parseSource(from)
	if err != nil {
		return Verification{}, err
	}
	got, err := fetch(ctx, s, options)
	if err != nil {
		return Verification{}, err
	}
	signer, err := got.vouch(market, "")
	switch {
	case err != nil:
	case signer == "":
		err = refuse(CodeUnsigned, "%s is not signed; its vendor does that with `baton sign`", from)
	case !market.Trusts(signer):
		err = refuse(CodeUntrusted, "%s has a good signature, but by the untrusted key %s; "+
			"name the vendor's public key with --key, or trust it with `baton trust add`", from, signer)
	}
	reviewers := reviewersOf(market, got.digest, got.reviews)
	if refusal, refused := errors.AsType[*Refusal](err); refused && len(reviewers) > 0 {
		refusal.Message += "; the review by " + reviewers[0].Name + " is good, but is no vendor's signature"
	}
	return Verification{Digest: got.digest, Manifest: got.manifest, Signer: signer, SignerName: market.Keys[signer].Name, Reviewers: reviewers}, err
}
