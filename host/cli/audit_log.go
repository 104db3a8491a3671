package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/terminal"
)

// logRows is how many rows are lined up at a time, so that a long log streams.
const logRows = 1000

func (a *application) auditLogCommand() *cobra.Command {
	var filter audit.LogFilter
	var bundle, org string
	var limit uint
	command := &cobra.Command{
		Use:   "log [CONVERSATION]",
		Short: "List events, oldest first",
		Long: `List the trail's events, oldest first, with times in UTC. With --json each is a line with its whole
payload. Changes to agents and grants are in the conversation @system.`,
		Example: "  baton audit log --conversation c1\n  baton audit log --agent billing --kind host_call --since 24h\n  baton audit log --denied --json",
		Args:    argumentFor("conversation"),
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withSource(command.Context(), bundle, func(source audit.Source) (err error) {
				if stored, ok := source.(*store.Store); ok {
					if filter.Org, err = orgID(command.Context(), stored, org); err != nil {
						return err
					}
				}
				log := &logPrinter{application: a}
				defer log.flush()
				for entry, err := range audit.Log(command.Context(), source, filter) {
					if err == nil {
						err = log.add(entry)
					}
					if err != nil || log.entries == limit {
						return err
					}
				}
				if log.entries == 0 {
					a.notef("No event matches.")
				}
				return nil
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&filter.Conversation, "conversation", "", "only this conversation")
	flags.IntVar(&filter.Turn, "turn", 0, "only this turn")
	flags.StringVar(&filter.Agent, "agent", "", "only this agent")
	flags.StringSliceVar(&filter.Kinds, "kind", nil, "only these kinds: "+strings.Join(record.Kinds(), ", "))
	flags.BoolVar(&filter.Denied, "denied", false, "only the host calls that were denied")
	flags.UintVar(&limit, "limit", 0, "stop after this many events")
	periodFlags(command, &filter.Since, &filter.Until)
	addOrgFlag(command, &org, "only this organisation's conversations")
	bundleFlag(command, &bundle)
	command.MarkFlagsMutuallyExclusive("bundle", "org")
	return command
}

type logPrinter struct {
	*application
	entries uint
	rows    [][]string
}

func (p *logPrinter) add(entry audit.Entry) error {
	if p.entries++; p.json {
		return p.printJSON(entry)
	}
	p.rows = append(p.rows, []string{
		entry.At.UTC().Format(time.DateTime), terminal.Clip(entry.Conversation, 200), fmt.Sprint(entry.Turn), fmt.Sprint(entry.Seq),
		terminal.Clip(entry.Kind, 20), cmp.Or(terminal.Clip(entry.Agent, 40), "-"), entry.Summary,
	})
	if len(p.rows) == logRows {
		p.flush()
	}
	return nil
}

func (p *logPrinter) flush() {
	if len(p.rows) > 0 {
		p.table([]string{"TIME", "CONVERSATION", "TURN", "EVENT", "KIND", "AGENT", "WHAT"}, p.rows)
	}
	p.rows = nil
}

func (a *application) auditTraceCommand() *cobra.Command {
	var conversation, bundle string
	command := &cobra.Command{
		Use:   "trace ENVELOPE",
		Short: "Show where an envelope's claims and constraints came from, or were lost",
		Long: `Walk back from an envelope through its parents, and show who stated, changed or dropped each
constraint, claim, decision and unchecked point. They are matched by their words, so one that was
reworded shows as dropped, beside a new one.`,
		Example: "  baton audit log --kind envelope\n  baton audit trace ENVELOPE --conversation c1",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withSource(command.Context(), bundle, func(source audit.Source) error {
				trace, err := audit.TraceEnvelope(command.Context(), source, conversation, args[0])
				if err != nil {
					return err
				}
				return a.report(trace, func() { a.printTrace(trace) })
			})
		},
	}
	command.Flags().StringVar(&conversation, "conversation", "", "the envelope's conversation, which spares a search")
	bundleFlag(command, &bundle)
	return command
}

func (a *application) printTrace(trace *audit.Trace) {
	a.printf("Conversation %s, oldest envelope first:\n", terminal.Clip(trace.Conversation, 200))
	if trace.Earlier != "" {
		a.printf("     There are earlier ones: trace %s.\n", terminal.Clip(trace.Earlier, 60))
	}
	for i, hop := range trace.Hops {
		verb, ack := "to", "not acknowledged"
		if hop.Delegation {
			verb = "delegating to"
		}
		if hop.AckBy != "" {
			ack = "acknowledged by the " + hop.AckBy
		}
		a.printf("%3d  %s\n", i+1, terminal.Clip(fmt.Sprintf("%s %s %s in turn %d, %s (%s)", hop.From, verb, cmp.Or(hop.To, "nobody"), hop.Turn, ack, hop.ID), 240))
		a.printf("     task: %s\n", terminal.Clip(hop.Envelope.Task, 240))
	}
	for _, thread := range trace.Threads {
		fate := ""
		if thread.Inherited && !thread.Reached {
			fate = "  [dropped, but the host kept it in force]"
		} else if !thread.Reached {
			fate = "  [lost]"
		}
		a.printf("\n%s %q%s\n", strings.ReplaceAll(thread.Kind, "_", " "), terminal.Clip(thread.Text, 240), fate)
		for _, step := range thread.Steps {
			a.printf("%3d  %s\n", step.Hop, terminal.Clip(strings.TrimSuffix(step.Did+" by "+step.Agent+": "+step.Detail, ": "), 400))
		}
	}
}
