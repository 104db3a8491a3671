package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
)

func init() { register(forOperators, (*application).trustCommand) }

func (a *application) trustCommand() *cobra.Command {
	return parent("trust", "Say whose plugins may be installed, and revoke keys and digests", "  baton trust add acme.pub",
		a.trustAddCommand(), a.trustListCommand(), a.trustRemoveCommand(), a.trustRevokeCommand(), a.trustReleaseCommand())
}

func (a *application) trustAddCommand() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:     "add FILE",
		Short:   "Trust a vendor's or a reviewer's public key",
		Example: "  baton trust add acme.pub --name acme",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			key, err := signing.ReadPublicKey(args[0])
			if err != nil {
				return usageError{err}
			}
			id, name := signing.KeyID(key), cmp.Or(name, strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0])))
			return a.withAdmin(command.Context(), func(ledger *market.Admin) error {
				if err := ledger.Trust(command.Context(), key, name, operator()); err != nil {
					return err
				}
				return a.report(map[string]string{"id": id, "name": name}, func() { a.printf("Trusted %s: %s\n", name, id) })
			})
		},
	}
	command.Flags().StringVar(&name, "name", "", "your `name` for the key (default: the file's)")
	return command
}

func (a *application) trustListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the keys, the names bound to them, and what is revoked",
		Example: "  baton trust list --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withAdmin(command.Context(), func(ledger *market.Admin) error {
				keys, err := ledger.Keys(command.Context())
				if err != nil {
					return err
				}
				return a.report(keys, func() {
					if len(keys) == 0 {
						a.printf("No key is trusted. Add a vendor's with `baton trust add`.\n")
						return
					}
					var rows [][]string
					for _, key := range keys {
						rows = append(rows, []string{signing.ShortID(key.ID), cmp.Or(key.Name, "-"), key.Status, cmp.Or(strings.Join(key.Names, ", "), "-"), key.Reason})
					}
					a.table([]string{"ID", "NAME", "STATUS", "AGENT NAMES", "REASON"}, rows)
				})
			})
		},
	}
}

func (a *application) trustRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove KEY",
		Short: "Admit nothing more that a key has signed",
		Long: `Stop trusting a key, named by its name, its id or its .pub file. Agents that it signed go on serving,
unless require_signatures is on. To stop them, revoke the key. Its reviews stop counting at once.`,
		Example: "  baton trust remove acme",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.bar(command, args[0], "is no longer trusted", "Installed agents that it signed", func(ledger *market.Admin, key string) (market.Barred, error) {
				return ledger.Distrust(command.Context(), key, operator())
			})
		},
	}
}

func (a *application) trustRevokeCommand() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:   "revoke KEY|DIGEST",
		Short: "Bar a key or a module for good, and stop the agents that have it",
		Long: `Bar a key, named by its name, its id or its .pub file, or a module, named by its digest or its .wasm
file. Running servers stop calling it within a second. This cannot be undone.`,
		Example: `  baton trust revoke acme --reason "the key leaked"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.bar(command, args[0], "is revoked", "Installed agents that stop serving", func(ledger *market.Admin, subject string) (market.Barred, error) {
				return ledger.Revoke(command.Context(), subject, reason, operator())
			})
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "say why, for the trail and for whoever is refused")
	return command
}

func (a *application) bar(command *cobra.Command, argument, done, affected string, change func(*market.Admin, string) (market.Barred, error)) error {
	subject, err := subjectOf(argument)
	if err != nil {
		return usageError{err}
	}
	return a.withAdmin(command.Context(), func(ledger *market.Admin) error {
		barred, err := change(ledger, subject)
		if err != nil {
			return err
		}
		return a.report(barred, func() {
			a.printf("%s %s.\n", barred.Subject, done)
			if len(barred.Agents) > 0 {
				a.printf("%s: %s\n", affected, strings.Join(barred.Agents, ", "))
			}
			if len(barred.Reviewed) > 0 {
				a.printf("Installed agents that stop serving, unless another review covers them: %s\n", strings.Join(barred.Reviewed, ", "))
			}
		})
	})
}

// subjectOf returns the digest of a module's file, the id of a key's, and anything else as it is.
func subjectOf(argument string) (string, error) {
	if info, err := os.Stat(argument); err != nil || info.IsDir() || filepath.Ext(argument) == "" {
		return argument, nil
	}
	if strings.EqualFold(filepath.Ext(argument), ".wasm") {
		wasm, err := registry.ReadFile(argument)
		return registry.Digest(wasm), err
	}
	key, err := signing.ReadPublicKey(argument)
	if err != nil {
		return "", err
	}
	return signing.KeyID(key), nil
}

func (a *application) trustReleaseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "release AGENT",
		Short: "Free a removed agent's name for another vendor",
		Long: `Free a name from the key that it is bound to. Whoever has it next reads none of the kv, state or
history that was kept under it.`,
		Example: "  baton trust release billing",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withAdmin(command.Context(), func(ledger *market.Admin) error {
				if err := ledger.Release(command.Context(), args[0], operator()); err != nil {
					return err
				}
				return a.report(map[string]string{"released": args[0]}, func() { a.printf("The name %s is free.\n", args[0]) })
			})
		},
	}
}
