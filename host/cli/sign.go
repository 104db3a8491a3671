package cli

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/signing"
)

func init() { register(forVendors, (*application).keygenCommand, (*application).signCommand) }

const defaultKeyName = "baton"

func (a *application) keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen [NAME]",
		Short: "Make a key to sign plugins with",
		Long: `Make an Ed25519 key, as standard PEM: NAME.key, which stays with you, and NAME.pub, which you
give to operators. NAME is "baton" by default, and may be a path. No file is ever replaced.`,
		Example: "  baton keygen acme",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := strings.TrimSuffix(append(args, defaultKeyName)[0], ".key")
			private, public := name+".key", name+".pub"
			key, err := signing.GenerateKeyFiles(private, public)
			if err != nil {
				return usageError{err}
			}
			id := signing.KeyID(key)
			return a.report(map[string]string{"id": id, "private_key": private, "public_key": public}, func() {
				a.printf("Made the key %s\nKeep %s secret, and out of version control. Give %s to operators.\n", id, private, public)
			})
		},
	}
}

func (a *application) signCommand() *cobra.Command {
	var keyFile string
	var review bool
	var choices market.Choices
	command := &cobra.Command{
		Use:   "sign FILE|REF",
		Short: "Sign a plugin, or countersign it as its reviewer",
		Long: `Add your signature beside a plugin's others, in FILE.sig or in its registry. It replaces only your key's
own, and those in FILE.sig that no longer fit the module.

With --review, sign the module together with the most that it may be granted: what it asks for, unless
--deny and --grant say otherwise. A review does not make you its vendor. Operators ask for one with
require_review.`,
		Example: "  baton sign billing/billing.wasm --key acme.key\n  baton sign --review registry.example.com/acme/billing:1.2.0 --key security.key --deny kv",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if !review && len(choices.Grant)+len(choices.Deny) > 0 {
				return usagef("only a review has grants; add --review")
			}
			key, err := signing.ReadPrivateKey(keyFile)
			if errors.Is(err, fs.ErrNotExist) {
				return usagef("there is no key %s; name yours with --key, or make one with `baton keygen`", keyFile)
			} else if err != nil {
				return usageError{err}
			}
			if review {
				return a.countersign(command.Context(), key, args[0], choices)
			}
			return a.sign(command.Context(), key, args[0])
		},
	}
	flags := command.Flags()
	flags.StringVar(&keyFile, "key", defaultKeyName+".key", "the private key's `file`")
	flags.BoolVar(&review, "review", false, "countersign it, with the grants that you reviewed")
	flags.StringSliceVar(&choices.Deny, "deny", nil, "leave a `need` out of the review: a kind, such as http, or one, such as context:email")
	flags.StringSliceVar(&choices.Grant, "grant", nil, "put a `grant` in the review: a need, links:URL, or http:URL or attachments:TYPE, which replaces a wider need")
	return command
}

// signable is a module, in a file or a registry, with the way to add a signature to it.
type signable struct {
	signing.Found
	wasm []byte
	// place is where its signatures are, and isFile says that add drops the rejected ones.
	place  string
	isFile bool
	add    func(signing.Signature) error
}

func (a *application) openSignable(ctx context.Context, source string) (signable, error) {
	if market.IsRemote(source) {
		return signable{}, usagef("%s is a remote agent, which has no code to sign", source)
	}
	file, ref := market.Locate(source)
	if file == "" {
		pulled, err := a.pull(ctx, ref)
		if err != nil {
			return signable{}, err
		}
		return signable{Found: pulled.Found, wasm: pulled.Wasm, place: source, add: func(signature signing.Signature) error {
			return oci.Attach(ctx, ref, pulled, signature, a.registryOptions("pushing"))
		}}, nil
	}
	wasm, err := registry.ReadFile(file)
	if err != nil {
		return signable{}, usageError{err}
	}
	if !bytes.HasPrefix(wasm, []byte("\x00asm")) {
		return signable{}, usagef("%s is not a Wasm module; sign the file that `baton build` made", file)
	}
	found, err := signing.Beside(file, wasm)
	return signable{Found: found, wasm: wasm, place: signing.Path(file), isFile: true, add: func(signature signing.Signature) error {
		return signing.WriteAll(file, found.Signatures.With(signature)...)
	}}, err
}

// signed is what `baton sign` did.
type signed struct {
	Digest string `json:"digest"`
	Signer string `json:"signer"`
	Place  string `json:"signature"`
	// Replaced says that the key had signed this before. Dropped counts the signatures that did not fit the module.
	Replaced bool            `json:"replaced,omitempty"`
	Dropped  int             `json:"dropped,omitempty"`
	Beside   int             `json:"beside,omitempty"`
	Review   *signing.Review `json:"review,omitempty"`
}

func (s signable) put(signature signing.Signature) (signed, error) {
	result := signed{
		Digest: signature.Digest, Signer: signature.KeyID(), Place: s.place, Review: signature.Review,
		Replaced: s.Signatures.Index(signature) >= 0, Beside: len(s.Signatures.With(signature)) - 1,
	}
	if s.isFile {
		result.Dropped = len(s.Rejected)
	}
	return result, s.add(signature)
}

func (a *application) sign(ctx context.Context, key ed25519.PrivateKey, source string) error {
	module, err := a.openSignable(ctx, source)
	if err != nil {
		return err
	}
	result, err := module.put(signing.Sign(key, module.wasm))
	if err != nil {
		return err
	}
	return a.report(result, func() {
		a.printf("Signed %s with %s, into %s\n", result.Digest, signing.ShortID(result.Signer), result.Place)
		a.printNeighbours(result, "signature")
		if signers := module.Signatures.Signers(); signers != nil && signers[0] != result.Signer {
			a.printf("%s signed first, so it stays the vendor wherever it is trusted. To vouch for another's plugin, use --review.\n", signing.ShortID(signers[0]))
		}
	})
}

func (a *application) printNeighbours(result signed, kind string) {
	if result.Replaced {
		a.printf("It replaces this key's earlier %s.\n", kind)
	}
	if result.Dropped > 0 {
		a.printf("Dropped %s that did not fit this module.\n", prose.Count(result.Dropped, "signature"))
	}
	if result.Beside > 0 {
		a.printf("It stands beside %s.\n", prose.Count(result.Beside, "other signature"))
	}
}
