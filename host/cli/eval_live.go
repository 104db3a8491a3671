package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/liveeval"
	"github.com/baton/baton/host/internal/router/eval"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/host/internal/turn/hostcall"
)

func (a *application) evalLive(ctx context.Context, host *app.App, dir, first string) error {
	agents := host.Agents.Roster()
	if first != "" && agents.Agent(first) == nil {
		return usagef("--agent: there is no agent %q; the agents are: %s", first, strings.Join(agents.Names(), ", "))
	}
	suite, err := eval.LoadCases(dir, agents.Profiles)
	if err != nil {
		return usageError{err}
	}
	if !slices.ContainsFunc(agents.Agents, func(agent *roster.Agent) bool { return slices.Contains(hostcall.Can(agent, nil), abi.ImportModel) }) {
		a.notef("warning: no agent can call a model; set `model` in baton.yaml, and grant it")
	}
	done, total := 0, 0
	for _, c := range suite.Cases {
		total += len(c.Turns)
	}
	progress := func(played liveeval.Played) {
		done++
		verdict := "right"
		if !played.Right {
			verdict = "wrong"
		}
		a.notef("%d/%d %s: %s, %s (%.0f s)", done, total, terminal.Clip(played.Case, 40), verdict, answeredBy(played.Result), played.Seconds)
	}
	return host.WithScratch(ctx, func(scratch *app.App) error {
		a.notef("playing %d turns", total)
		report, err := liveeval.Player{Turns: scratch.Turns, First: first, Progress: progress}.Play(ctx, suite)
		if report.Turns == 0 {
			return err
		}
		// A run that was cut short has been paid for, so its figures are still shown.
		return cmp.Or(a.report(report, func() { a.printLive(report) }), err)
	})
}

// answeredBy names the agent whose answer ended a turn, or else says how it ended.
func answeredBy(result record.Result) string {
	if result.Status == record.StatusOK {
		return cmp.Or(result.Agent, "the host")
	}
	return strings.TrimSpace(result.Agent + " " + result.Status)
}

func (a *application) printLive(report liveeval.Report) {
	var rows [][]string
	for _, played := range report.Played {
		var codes []string
		for _, defect := range played.Defects {
			codes = append(codes, string(defect.Code))
		}
		slices.Sort(codes)
		used := played.Usage
		rows = append(rows, []string{terminal.Clip(played.Case, 24), terminal.Clip(played.User, 40), cmp.Or(played.Expected, "nobody"), answeredBy(played.Result),
			strconv.Itoa(used.ModelCalls), strconv.Itoa(used.TokensIn + used.TokensOut), strings.Join(slices.Compact(codes), ", ")})
	}
	a.table([]string{"CASE", "MESSAGE", "EXPECTED", "ANSWERED", "CALLS", "TOKENS", "DEFECTS"}, rows)
	a.printf("\n")

	var defects []string
	for _, code := range slices.Sorted(maps.Keys(report.Defects)) {
		defects = append(defects, fmt.Sprint(report.Defects[code], " ", code))
	}
	a.table([]string{"turns", strconv.Itoa(report.Turns)}, [][]string{
		{"right agent", fmt.Sprintf("%d (%.1f%%)", report.Right, 100*report.Accuracy)},
		{"failed", strconv.Itoa(report.Failed)},
		{"model calls", strconv.Itoa(report.ModelCalls)},
		{"tokens", fmt.Sprintf("%d in, %d out", report.TokensIn, report.TokensOut)},
		{"defects", cmp.Or(strings.Join(defects, ", "), "none")},
		{"time", fmt.Sprintf("%.0f s", report.Seconds)},
	})
	for _, played := range report.Played {
		if played.Status == record.StatusFailed && len(played.Defects) > 0 {
			a.printf("\nThe first failure, in %s: %s\n", terminal.Clip(played.Case, 40), terminal.Clip(played.Defects[len(played.Defects)-1].Message, 300))
			break
		}
	}
}
