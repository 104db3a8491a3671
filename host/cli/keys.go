package cli

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
)

func init() { register(forOperators, (*application).keysCommand) }

func (a *application) keysCommand() *cobra.Command {
	return parent("keys", "Make, list and revoke the server's API keys", "  baton keys add web-shop",
		a.addKeyCommand(), a.listKeysCommand(), a.revokeKeyCommand())
}

// inStore makes a command's RunE from a function of the store, whose refusal of an argument is a
// wrong call.
func (a *application) inStore(run func(command *cobra.Command, args []string, stored *store.Store) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := a.withStore(command.Context(), func(_ *config.Config, stored *store.Store) error { return run(command, args, stored) })
		if errors.Is(err, store.ErrInvalid) {
			return usageError{err}
		}
		return err
	}
}

func (a *application) addKeyCommand() *cobra.Command {
	var wanted auth.Wanted
	command := &cobra.Command{
		Use:   "add [NAME]",
		Short: "Make a key, and print it this once",
		Long: `Make a key, and print it this once: only its hash is kept. From the first key on, the server
answers nobody without one. The name, by default the role's, is for the trail and for you.

  chat      takes turns, and reads and erases its own conversations
  staff     reads and answers the conversations that are escalated, and hands them back
  approver  reads and decides approvals
  auditor   reads every conversation, the trail, usage and metrics
  admin     does all of that, and manages agents

With --org, the key does so only within that organisation, and has no say over the agents.`,
		Example: "  KEY=$(baton keys add web-shop)\n  baton keys add prometheus --role auditor\n  baton keys add web-shop-2 --replaces web-shop\n  baton keys add acme-shop --org acme",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.inStore(func(command *cobra.Command, args []string, stored *store.Store) error {
			wanted.Name, wanted.By = append(args, wanted.Role)[0], operator()
			key, secret, err := auth.Add(command.Context(), stored, wanted)
			if err != nil {
				return err
			}
			return a.report(struct {
				store.Key
				Secret string `json:"key"`
			}{key, secret}, func() {
				a.notef("Made the %s key %s (%s)%s. Keep it now: it cannot be shown again.", key.Role, key.Name, key.ID, inOrg(key.Org))
				a.printf("%s\n", secret)
			})
		}),
	}
	flags := command.Flags()
	flags.StringVar(&wanted.Role, "role", auth.Chat, "chat, staff, approver, auditor or admin")
	flags.IntVar(&wanted.PerMinute, "rate", 0, "`requests` a minute on each replica (default server.requests_per_minute)")
	flags.StringVar(&wanted.Replaces, "replaces", "", "share the conversations of this `key`, which works until you revoke it")
	addOrgFlag(command, &wanted.Org, "confine it to this organisation")
	return command
}

func (a *application) listKeysCommand() *cobra.Command {
	var org string
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the keys, revoked ones too",
		Example: "  baton keys list --json",
		Args:    cobra.NoArgs,
		RunE: a.inStore(func(command *cobra.Command, _ []string, stored *store.Store) error {
			id, errOrg := orgID(command.Context(), stored, org)
			keys, errKeys := stored.Keys(command.Context())
			if err := cmp.Or(errOrg, errKeys); err != nil {
				return err
			}
			keys = slices.DeleteFunc(keys, func(key store.Key) bool { return id != "" && key.Org != id })
			return a.report(append([]store.Key{}, keys...), func() { a.printKeys(keys, org) })
		}),
	}
	addOrgFlag(command, &org, "only this organisation's")
	return command
}

func (a *application) printKeys(keys []store.Key, org string) {
	if len(keys) == 0 && org != "" {
		a.printf("%s has no keys. Make one with `baton keys add --org %[1]s`.\n", org)
		return
	} else if len(keys) == 0 {
		a.printf("There are no keys, so `baton serve` answers on loopback alone. Make one with `baton keys add`.\n")
		return
	}
	header, rows := []string{"ID", "NAME", "ROLE", "RATE", "MADE", "REVOKED"}, [][]string{}
	for _, key := range keys {
		rate, revoked := "", ""
		if key.PerMinute > 0 {
			rate = strconv.Itoa(key.PerMinute) + "/min"
		}
		if !key.RevokedAt.IsZero() {
			revoked = key.RevokedAt.Format(timeLayout)
		}
		rows = append(rows, []string{key.ID, key.Name, key.Role, rate, key.CreatedAt.Format(timeLayout), revoked})
	}
	if slices.ContainsFunc(keys, func(key store.Key) bool { return key.Org != "" }) {
		header = slices.Insert(header, 3, "ORG")
		for i, key := range keys {
			rows[i] = slices.Insert(rows[i], 3, key.Org)
		}
	}
	a.table(header, rows)
}

func (a *application) revokeKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke ID|NAME|KEY",
		Short: "End a key's use, on every replica",
		Long: `End a key's use, on every replica, within a quarter of a second. Its conversations stay. Revoking
the last key leaves the server closed, not open.`,
		Example: "  baton keys revoke web-shop",
		Args:    cobra.ExactArgs(1),
		RunE: a.inStore(func(command *cobra.Command, args []string, stored *store.Store) error {
			key, err := auth.Revoke(command.Context(), stored, args[0], operator())
			if err != nil {
				return err
			}
			return a.report(key, func() { a.printf("The %s key %s (%s) is revoked.\n", key.Role, key.Name, key.ID) })
		}),
	}
}
