package cli

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
)

func init() {
	register(forVendors, (*application).keygenCommand, (*application).signCommand)
	register(forReviewers, (*application).verifyCommand)
}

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
	command := &cobra.Command{
		Use:     "sign FILE",
		Short:   "Sign a plugin, into FILE.sig",
		Example: "  baton sign billing/billing.wasm --key acme.key",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			key, err := signing.ReadPrivateKey(keyFile)
			if errors.Is(err, fs.ErrNotExist) {
				return usagef("there is no key %s; name yours with --key, or make one with `baton keygen`", keyFile)
			} else if err != nil {
				return usageError{err}
			}
			wasm, err := registry.ReadFile(args[0])
			if err != nil {
				return usageError{err}
			}
			if !bytes.HasPrefix(wasm, []byte("\x00asm")) {
				return usagef("%s is not a Wasm module; sign the file that `baton build` made", args[0])
			}
			signature := signing.Sign(key, wasm)
			signer, err := signature.Verify(wasm)
			if err == nil {
				err = signing.WriteFile(args[0], signature)
			}
			if err != nil {
				return err
			}
			written := signing.Path(args[0])
			return a.report(map[string]string{"digest": signature.Digest, "signer": signer.ID, "signature": written}, func() {
				a.printf("Signed %s with %s, into %s\n", signature.Digest, signing.ShortID(signer.ID), written)
			})
		},
	}
	command.Flags().StringVar(&keyFile, "key", defaultKeyName+".key", "the private key's `file`")
	return command
}

func (a *application) verifyCommand() *cobra.Command {
	var keyFile string
	command := &cobra.Command{
		Use:   "verify FILE|REF",
		Short: "Check that a plugin is signed by a trusted key",
		Long: `Check that a plugin is signed by one of this marketplace's trusted keys, and that neither it nor
the key is revoked. With --key, check it against that key alone. None of its code is run.`,
		Example: "  baton verify billing.wasm --key acme.pub\n  baton verify registry.example.com/acme/billing:1.2.0",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			known, err := a.keysToVerifyWith(command.Context(), keyFile)
			if err != nil {
				return err
			}
			good, err := market.Verify(command.Context(), known, args[0], a.registryOptions("fetching"))
			if err != nil {
				return a.refused(err)
			}
			return a.report(good, func() { a.printf("%s\nis signed by %s, %s\n", good.Digest, good.SignerName, good.Signer) })
		},
	}
	command.Flags().StringVar(&keyFile, "key", "", "the `file` of the public key that must have signed it")
	return command
}

func (a *application) keysToVerifyWith(ctx context.Context, keyFile string) (*store.Market, error) {
	if keyFile == "" {
		cfg, err := a.config()
		if err != nil {
			return nil, err
		}
		return readMarket(ctx, cfg)
	}
	key, err := signing.ReadPublicKey(keyFile)
	if err != nil {
		return nil, usageError{err}
	}
	return &store.Market{Keys: map[string]store.TrustedKey{signing.KeyID(key): {Name: keyFile, Key: key}}}, nil
}
