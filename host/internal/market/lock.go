package market

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/textfile"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/signing"
)

// lockVersion is the format's. A release reads every version up to its own.
const lockVersion = 1

// lock is baton.lock: a market without its history. It has no times of changes or operators' names, so two
// machines with the same marketplace have the same file.
type lock struct {
	Version int            `yaml:"version"`
	Agents  map[string]pin `yaml:"agents,omitempty"`
	// Disabled is keyed by the agent's name, Keys by the key's id, and Revoked, which gives the
	// reason, by either that or a digest.
	Disabled map[string]bool     `yaml:"disabled,omitempty"`
	Names    map[string]lockName `yaml:"names,omitempty"`
	Keys     map[string]lockKey  `yaml:"keys,omitempty"`
	Revoked  map[string]string   `yaml:"revoked,omitempty"`
	// Reviews holds those of the agents' modules, by digest.
	Reviews map[string][]lockReview `yaml:"reviews,omitempty"`
}

// pin is an agent's current version.
type pin struct {
	Plugin         string        `yaml:"plugin"`
	Version        string        `yaml:"version,omitempty"`
	Digest         string        `yaml:"digest"`
	Source         string        `yaml:"source"`
	Manifest       string        `yaml:"manifest,omitempty"`
	Signer         string        `yaml:"signer,omitempty"`
	AllowUntrusted bool          `yaml:"allow_untrusted,omitempty"`
	Grants         config.Grants `yaml:"grants"`
}

type lockName struct {
	Signer string `yaml:"signer,omitempty"`
	Epoch  int    `yaml:"tenure" min:"0" max:"1000000"`
}

type lockKey struct {
	Name string `yaml:"name"`
	// PublicKey is the line between the markers of the key's PEM.
	PublicKey string `yaml:"public_key"`
}

func (k lockKey) parse() (ed25519.PublicKey, error) {
	der, err := base64.StdEncoding.DecodeString(k.PublicKey)
	if err != nil {
		return nil, err
	}
	return signing.ParsePublicKey(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

func pinOf(v store.Version) pin {
	return pin{
		Plugin: v.Plugin, Version: v.Version, Digest: v.Digest, Source: v.Source, Manifest: v.Manifest,
		Signer: v.Signer, AllowUntrusted: v.Waived, Grants: join(config.Grants{}, v.Grants),
	}
}

func newLock() *lock {
	return &lock{
		Agents: map[string]pin{}, Names: map[string]lockName{}, Disabled: map[string]bool{},
		Keys: map[string]lockKey{}, Revoked: map[string]string{}, Reviews: map[string][]lockReview{},
	}
}

func lockOf(market *store.Market) *lock {
	l := newLock()
	l.Version = lockVersion
	for name, versions := range market.Agents {
		l.Agents[name] = pinOf(versions.Current())
		if digest := l.Agents[name].Digest; len(market.Reviews[digest]) > 0 {
			l.Reviews[digest] = lockReviews(market.Reviews[digest])
		}
	}
	for name, binding := range market.Bindings {
		l.Names[name] = lockName(binding)
	}
	for name := range market.Disabled {
		l.Disabled[name] = true
	}
	for id, key := range market.Keys {
		block, _ := pem.Decode(signing.EncodePublicKey(key.Key))
		l.Keys[id] = lockKey{Name: key.Name, PublicKey: base64.StdEncoding.EncodeToString(block.Bytes)}
	}
	for subject, revocation := range market.Revocations {
		l.Revoked[subject] = revocation.Reason
	}
	return l
}

// readLock returns an error that matches [fs.ErrNotExist] if there is no file.
func readLock(path string) (*lock, error) {
	text, err := textfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseLock(path, text)
}

func parseLock(name string, text []byte) (*lock, error) {
	l := newLock()
	document := textfile.ReadYAML(name, text, l, nil)
	// A later format may have keys that this one would call mistakes.
	if l.Version > lockVersion {
		return nil, fmt.Errorf("%s has version %d, and this release reads up to %d; upgrade baton", name, l.Version, lockVersion)
	}
	if document.Err() == nil {
		l.check(document)
		l.checkReviews(document)
	}
	return l, document.Err()
}

func (l *lock) check(document *textfile.Document) {
	expect := func(ok bool, path, what string) {
		if !ok {
			document.Faultf(path, "expected %s", what)
		}
	}
	const aDigest, aKeyID = "sha256: and 64 hex digits", "ed25519: and 64 hex digits"
	// An empty file must not read as a marketplace with no agents.
	expect(l.Version >= 1, "version", "version: 1; `baton sync --write` makes the file anew")
	for name, agent := range l.Agents {
		path := "agents." + name
		_, malformed := oci.ParseReference(agent.Source)
		isFile := strings.HasPrefix(agent.Source, filePrefix) && agent.Source != filePrefix
		if IsRemote(agent.Source) {
			_, malformed = parseRemote(agent.Source)
		}
		expect(validate.Name(name) == nil, path, "an agent's name")
		expect(validate.Name(agent.Plugin) == nil, path+".plugin", "the plugin's own name")
		expect(digestSyntax.MatchString(agent.Digest), path+".digest", aDigest)
		expect(isFile || malformed == nil, path+".source", "a reference, file: and a path, or a2a: and a URL")
		expect((isFile || IsRemote(agent.Source)) && agent.Manifest == "" || digestSyntax.MatchString(agent.Manifest), path+".manifest", aDigest)
		expect(agent.Signer == "" || keyIDSyntax.MatchString(agent.Signer), path+".signer", aKeyID)
		agent.Grants = join(config.Grants{}, agent.Grants) // so that an empty list equals none
		l.Agents[name] = agent
	}
	for name, binding := range l.Names {
		expect(validate.Name(name) == nil, "names."+name, "an agent's name")
		expect(binding.Signer == "" || keyIDSyntax.MatchString(binding.Signer), "names."+name+".signer", aKeyID)
	}
	for name := range l.Disabled {
		expect(validate.Name(name) == nil, "disabled."+name, "an agent's name")
	}
	names := map[string]bool{}
	for id, trusted := range l.Keys {
		key, err := trusted.parse()
		expect(err == nil && signing.KeyID(key) == id, "keys."+id+".public_key", "the public key that has this id")
		expect(keyNameSyntax.MatchString(trusted.Name) && !names[trusted.Name], "keys."+id+".name", "a name of its own")
		names[trusted.Name] = true
	}
	for subject, reason := range l.Revoked {
		expect(digestSyntax.MatchString(subject) || keyIDSyntax.MatchString(subject), "revoked."+subject, "a digest or a key's id")
		expect(len(reason) <= maxReason, "revoked."+subject, fmt.Sprintf("a reason of at most %d bytes", maxReason))
	}
}

// lockToSync is readLock for an operator who asked for it.
func (a *Admin) lockToSync() (*lock, error) {
	wanted, err := readLock(a.cfg.Lock)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unknown("there is no %s; copy it from the machine to reproduce, or write this one's with `baton sync --write`", a.cfg.Lock)
	}
	if err != nil {
		return nil, invalid("%v", err)
	}
	return wanted, nil
}
