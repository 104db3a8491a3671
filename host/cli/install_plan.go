package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
)

// printPlan shows what an operator is asked to consent to. A vendor's text never starts a line, so
// it cannot pass for ours.
func (a *application) printPlan(plan *market.Plan) {
	title := plan.Name + " " + versionOf(plan.To)
	if plan.From.Serial != 0 && plan.Action != market.ActionReview {
		title = plan.Name + " " + versionOf(plan.From) + " → " + versionOf(plan.To)
	}
	facts := []string{"source  " + plan.To.Source, "digest  " + plan.To.Digest, "signer  " + signerOf(plan.To.Signer, plan.SignerName, true)}
	for _, reviewer := range plan.Reviewers {
		facts = append(facts, "review  "+describeReviewer(reviewer))
	}
	if plan.Remote != nil {
		facts = append(facts, "is      "+plan.Remote.Words())
	}
	if plan.Prompt != nil && plan.From.Serial == 0 {
		facts = append(facts, "is      a prompt with no code, which `baton inspect` shows")
	}
	if plan.Build != nil && plan.From.Serial == 0 {
		facts = append(facts, "runs    "+describeBuild(plan.Build)+", by its own word; `baton inspect` lists them")
	}
	if plan.Description != "" {
		facts = append(facts, fmt.Sprintf("says    %q", clip(plan.Description, 200)))
	}
	a.printSection(title, facts)

	var changes, overlaps []string
	for _, change := range plan.Changes {
		changes = append(changes, map[bool]string{true: "widens: ", false: "        "}[change.Widens]+change.Words)
	}
	a.printSection("What changes:", changes)
	a.printVerbatim("Its prompt and tools change:", plan.PromptDiff)
	if plan.From.Serial == 0 {
		a.printPowers(plan)
	}
	a.printRights(plan.Rights)
	a.printSection("You also let it link to:", plan.To.Grants.Links)
	a.printAddedFlows(plan)
	if plan.From.Serial == 0 {
		a.printPlace(plan)
	}
	for _, finding := range plan.Overlaps {
		overlaps = append(overlaps, finding.Message)
	}
	a.printSection("It overlaps with other agents:", overlaps)

	if plan.Mode == registry.ModeRouted {
		a.printFindings("It is admitted as routed, so the router decides each of its turns:", plan.Problems)
	} else if plan.Mode == registry.ModeGuard && len(plan.Problems) > 0 {
		a.printFindings("It is admitted as a guard, which may fail wherever it is placed:", plan.Problems)
	} else if len(plan.To.Review.Skipped) == 0 {
		a.printf("It behaves as it declares.\n")
	}
	a.printFindings("It is unverified, since checks were skipped:", plan.To.Review.Skipped)
	a.printSection("Note:", plan.Notes)
	a.printf("\n")
}

func (a *application) printRights(rights []market.Right) {
	var granted, withheld []string
	for _, right := range rights {
		if right.Granted {
			granted = append(granted, right.Words)
		} else {
			withheld = append(withheld, right.Words+": "+right.Why)
		}
	}
	a.printSection("It asks to, and will be allowed to:", granted)
	a.printSection("It asks to, and will not be allowed to:", withheld)
}

func (a *application) printPlace(plan *market.Plan) {
	var topics, targets []string
	for _, topic := range plan.Topics {
		topics = append(topics, fmt.Sprintf("%q: %q", clip(topic.Topic, 40), clip(topic.Description, 100)))
	}
	for _, target := range plan.Targets {
		targets = append(targets, describeTarget(target))
	}
	a.printSection("It takes messages about:", topics)
	a.printSection("It hands conversations to:", targets)
	a.printSection("It will be handed conversations by:", plan.Senders)
}

func describeReviewer(reviewer market.Reviewer) string {
	return signerOf(reviewer.ID, reviewer.Name, true) + " allows " + clip(strings.Join(reviewedGrants(&reviewer.Review), ", "), 300)
}

func describeTarget(target market.Target) string {
	switch target.Agent {
	case target.Role:
		return target.Role
	case abi.TargetRouter:
		return target.Role + ", a role that no agent has yet, so the router will choose"
	}
	return target.Role + ", which is " + target.Agent
}

func versionOf(version store.Version) string {
	return cmp.Or(clip(version.Version, 40), shortDigest(version.Digest))
}

func shortDigest(digest string) string { return digest[:min(len(digest), len("sha256:")+12)] }

// signerOf names a signer by the operator's name for it, and with withID by its id too.
func signerOf(id, name string, withID bool) string {
	switch {
	case id == "":
		return "unsigned"
	case name == "" && withID:
		return id + ", which is not trusted"
	case name == "":
		return signing.ShortID(id) + " (untrusted)"
	case withID:
		return name + " (" + signing.ShortID(id) + ")"
	}
	return name
}
