package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry/signing"
)

func init() { register(forReviewers, (*application).verifyCommand) }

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
			return a.report(good, func() {
				a.printf("%s\nis signed by %s, %s\n", good.Digest, good.SignerName, good.Signer)
				for _, reviewer := range good.Reviewers {
					a.printf("The review by %s\n", reviewer.Words())
				}
			})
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
