package cli

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry/signing"
)

type verifyTrailFlags struct {
	bundle, org               string
	keys, kept, conversations []string
}

func (a *application) auditVerifyCommand() *cobra.Command {
	var flags verifyTrailFlags
	command := &cobra.Command{
		Use:   "verify [BUNDLE]",
		Short: "Check that nothing on the trail was edited, moved or removed",
		Long: `Check every chain, checkpoint and module, and name the place of any tampering. Exits 1 if there is
some. The strongest check gives checkpoints that were kept out of the host's reach.`,
		Example: "  baton audit verify\n  baton audit verify --checkpoint kept.json\n  baton audit verify --bundle case.zip --key audit.pub",
		Args:    argumentFor("bundle"),
		RunE: func(command *cobra.Command, _ []string) error {
			verdict, err := a.verifyTrail(command.Context(), flags)
			if err == nil {
				err = a.report(verdict, func() { a.printTrailVerdict(verdict) })
			}
			if err == nil && !verdict.OK {
				return errReported
			}
			return err
		},
	}
	command.Flags().StringArrayVar(&flags.kept, "checkpoint", nil, "a `file` or folder of checkpoints that were kept elsewhere; may be repeated")
	command.Flags().StringArrayVar(&flags.keys, "key", nil, "trust only this public key: a PEM `file`, or an id; may be repeated")
	command.Flags().StringArrayVar(&flags.conversations, "conversation", nil, "check only this conversation's chain; may be repeated")
	bundleFlag(command, &flags.bundle)
	addOrgFlag(command, &flags.org, "check only this organisation's chains")
	command.MarkFlagsMutuallyExclusive("bundle", "conversation")
	command.MarkFlagsMutuallyExclusive("bundle", "org")
	return command
}

func (a *application) verifyTrail(ctx context.Context, flags verifyTrailFlags) (verdict *audit.Verdict, err error) {
	var keys []string
	for _, key := range flags.keys {
		if !strings.HasPrefix(key, "ed25519:") {
			public, err := signing.ReadPublicKey(key)
			if err != nil {
				return nil, usagef("--key: %w", err)
			}
			key = signing.KeyID(public)
		}
		keys = append(keys, key)
	}
	if flags.bundle != "" {
		err = withBundle(flags.bundle, func(bundle *audit.Bundle) (err error) {
			verdict, err = bundle.Verify(ctx, audit.VerifyOptions{Keys: keys, Kept: audit.Kept(flags.kept...)})
			return err
		})
		return verdict, err
	}
	err = a.withTrail(ctx, func(cfg *config.Config, stored *store.Store) error {
		// A reviewer who names the public key need not be able to read the private one.
		options, err := audit.Configured(cfg, flags.kept...)
		if keys != nil {
			options.Keys = keys
		} else if err != nil {
			return usageError{err}
		}
		options.Conversations = flags.conversations
		if options.Org, err = orgID(ctx, stored, flags.org); err != nil {
			return err
		}
		verdict, err = audit.Verify(ctx, stored, options)
		return err
	})
	return verdict, err
}

func (a *application) printTrailVerdict(v *audit.Verdict) {
	if !v.OK {
		a.printf("The trail does NOT verify:\n")
		for _, fault := range v.Faults {
			a.printf("  %s\n", terminal.Clip(fault.Error(), 600))
		}
		if v.FaultsOmitted > 0 {
			a.printf("  and %d more\n", v.FaultsOmitted)
		}
		return
	}
	a.printf("The trail verifies: %s (%d erased), %s, %s.\n", prose.Count(v.Conversations, "conversation"), v.Erased, prose.Count(int(v.Events), "event"), prose.Count(v.Modules, "module"))
	if v.Attachments > 0 {
		a.printf("It agrees with the bytes of %s.\n", prose.Count(v.Attachments, "attachment"))
	}
	if v.Checkpoints > 0 {
		a.printf("It agrees with %s in the store.\n", prose.Count(v.Checkpoints, "checkpoint"))
	}
	if v.Kept > 0 {
		a.printf("It agrees with %s kept elsewhere.\n", prose.Count(v.Kept, "checkpoint"))
	}
	if len(v.Signers) > 0 {
		a.printf("Last signed %s, by %s.\n", v.SignedAt.UTC().Format(timeLayout), strings.Join(v.Signers, " or "))
	}
	for _, caveat := range v.Caveats {
		a.printf("Note: %s\n", caveat)
	}
}

func (a *application) auditCheckpointCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "checkpoint",
		Short: "Sign the trail as it stands, and print the checkpoint to keep elsewhere",
		Long: `Sign what the trail has gained since the last checkpoint, and print the latest checkpoint as a line of
JSON. It pins all that came before it. "baton serve" does this every audit.checkpoint_every.`,
		Example: "  baton audit checkpoint > kept.json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			return a.withTrail(ctx, func(cfg *config.Config, stored *store.Store) error {
				latest, made, err := audit.Notary{Store: stored, Config: cfg}.Checkpoint(ctx, 0)
				if err != nil {
					return err
				}
				if latest == nil {
					return usagef("the trail is empty, so there is nothing to sign; take a turn first")
				}
				signer, _ := latest.Signer() // The notary has checked it.
				a.notef("Checkpoint %d (%d new) covers %s, and is signed by %s.", latest.Number, made, prose.Count(int(latest.Events), "event"), signer)
				if !all {
					return a.printJSON(latest)
				}
				return a.printCheckpoints(ctx, stored)
			})
		},
	}
	command.Flags().BoolVar(&all, "all", false, "print every checkpoint, a line each")
	return command
}

func (a *application) printCheckpoints(ctx context.Context, stored *store.Store) error {
	for checkpoint, err := range stored.Checkpoints(ctx) {
		if err == nil {
			err = a.printJSON(json.RawMessage(checkpoint.Body))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
