package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/host/internal/turn"
)

func init() { register(forOperators, (*application).approvalsCommand) }

func (a *application) approvalsCommand() *cobra.Command {
	return parent("approvals", "See and decide the moves and calls that wait for a person", "  baton approvals list",
		a.listApprovalsCommand(),
		a.decideCommand("approve", "Let a waiting move or call go ahead, and print the answer that follows", true),
		a.decideCommand("deny", "Refuse a waiting move or call, and print the answer that follows", false),
	)
}

func (a *application) listApprovalsCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the waiting moves with their envelopes, and the waiting calls",
		Example: "  baton approvals list --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			return a.withAPI(ctx, embedding{}, func(agents *host.Host) error {
				status := host.ApprovalPending
				if all {
					status = ""
				}
				approvals := []host.Approval{}
				for approval, err := range agents.Approvals(ctx, status) {
					if err != nil {
						return err
					}
					approvals = append(approvals, approval)
				}
				return a.report(approvals, func() { a.printApprovals(approvals) })
			})
		},
	}
	command.Flags().BoolVar(&all, "all", false, "list the settled ones too")
	return command
}

func (a *application) printApprovals(approvals []host.Approval) {
	if len(approvals) == 0 {
		a.printf("Nothing is waiting for approval.\n")
	}
	for _, approval := range approvals {
		subject := cmp.Or(approval.From, "the user") + " → " + approval.To
		if approval.Call != nil {
			subject = "a call by " + approval.To
		}
		if approval.By == config.ByUser {
			subject += ", for the user to decide"
		}
		a.printf("%s  %s  %s, in conversation %s\n", approval.ID, subject, approval.Status, approval.Conversation)
		lines := []string{
			fmt.Sprintf("  %-12s %s", "held because", approval.Why),
			fmt.Sprintf("  %-12s %s", "expires", approval.ExpiresAt.Format(timeLayout)),
			fmt.Sprintf("  %-12s %s", "message", terminal.Line(approval.Message)),
		}
		if approval.Call != nil {
			lines = append(lines, fmt.Sprintf("  %-12s %s", "call", strings.Join(turn.DescribeHeld(&approval), "\n"+strings.Repeat(" ", 15))))
		}
		var envelope abi.Envelope
		if json.Unmarshal(approval.Envelope, &envelope) == nil {
			lines = append(lines, explainEnvelope(envelope)...)
		}
		a.printf("%s\n\n", strings.Join(lines, "\n"))
	}
}

func (a *application) decideCommand(verb, short string, approve bool) *cobra.Command {
	decision := host.Decision{Approve: approve}
	var secrets secretFlags
	command := &cobra.Command{
		Use:     verb + " ID",
		Short:   short,
		Example: "  baton approvals " + verb + ` apr_4k2j --reason "checked the invoice"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx := command.Context()
			decision.ID, decision.By = args[0], operator()
			if decision.Secrets, err = secrets.values(a.getenv); err != nil {
				return err
			}
			return a.withAPI(ctx, embedding{needsAgents: true}, func(agents *host.Host) error {
				result, err := agents.Decide(ctx, decision)
				if err != nil {
					return err
				}
				if err := a.printResult(result); err != nil || result.Status != host.StatusFailed {
					return err
				}
				return errReported
			})
		},
	}
	command.Flags().StringVar(&decision.Reason, "reason", "", "say why, for the trail; the agent and the user are told why it was denied")
	secrets.add(command)
	return command
}
