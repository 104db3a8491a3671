package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
)

func init() {
	register(forOperators, (*application).removeCommand, (*application).disableCommand, (*application).enableCommand)
}

func (a *application) removeCommand() *cobra.Command {
	return a.agentChange((*market.Admin).Remove, "removed", "", &cobra.Command{
		Use:   "remove AGENT",
		Short: "Uninstall an agent",
		Long: `Uninstall an agent. Its conversations go on through the router, and its old turns can still be
replayed. Its name stays bound to its key until "baton trust release".`,
		Example: "  baton remove billing",
	})
}

func (a *application) disableCommand() *cobra.Command {
	return a.agentChange((*market.Admin).Disable, "disabled", " Its conversations go on through the router.", &cobra.Command{
		Use:   "disable AGENT",
		Short: "Stop calls into an agent, within a second",
		Long: `Stop new calls into an agent, installed or from the plugins folder, on every running server within a
second. A call that is running ends as usual, and its conversations go on through the router.`,
		Example: "  baton disable billing",
	})
}

func (a *application) enableCommand() *cobra.Command {
	return a.agentChange((*market.Admin).Enable, "enabled", "", &cobra.Command{
		Use:     "enable AGENT",
		Short:   "Let a disabled agent serve again",
		Example: "  baton enable billing",
	})
}

// agentChange completes a command that does one thing to a named agent.
func (a *application) agentChange(change func(*market.Admin, context.Context, string, string) error, done, more string, command *cobra.Command) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, name := command.Context(), args[0]
		err := a.withAdmin(ctx, func(ledger *market.Admin) error { return change(ledger, ctx, name, operator()) })
		if errors.Is(err, store.ErrNotFound) && done != "removed" {
			// It may be a file that no host has loaded yet.
			err = a.withMarket(ctx, func(marketplace *market.Market) error { return change(marketplace.Admin, ctx, name, operator()) })
		}
		if err != nil {
			return err
		}
		return a.report(map[string]string{done: name}, func() { a.printf("%s is %s.%s\n", name, done, more) })
	}
	return command
}
