package router_test

import (
	"slices"
	"testing"

	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/router/eval"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/plugins/examples/exampletest"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

// supportDeskProfiles reads the declarations of the real example plugins.
func supportDeskProfiles(t *testing.T) (profiles []router.Profile) {
	runtime, err := sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()
	for _, path := range must.Get(registry.Files(exampletest.Dir(t))) {
		p := must.Get(registry.LoadFile(t.Context(), runtime, path, registry.Options{}))
		profile := router.Profile{Name: p.Name, Description: p.Identity.Description, Topics: p.Scope.Topics, Declared: p.Mode == registry.ModeDeclared}
		if routed := slices.Contains([]string{"legacy-faq", "broken-table"}, p.Name); routed == profile.Declared || !routed && len(p.Warnings) > 0 {
			t.Errorf("%s is %s, with problems %v and warnings %v", p.Name, p.Mode, p.Problems, p.Warnings)
		}
		if profile.Declared {
			profile.Otherwise.Role = p.Transfers.Otherwise
			for _, row := range p.Transfers.Transfers {
				profile.Transfers = append(profile.Transfers, router.Row{When: row.When, Examples: row.Examples, Role: row.To, Agent: row.To})
			}
		}
		profiles = append(profiles, profile)
	}
	return profiles
}

// The paraphrases are model-written, after the declarations. Never move one into a declaration.
func TestSupportDeskPlacesParaphrases(t *testing.T) {
	suite, err := eval.LoadCases("../../../plugins/examples/testdata", supportDeskProfiles(t))
	if err != nil {
		t.Fatal(err)
	}
	if len(suite.Cases) != 100 {
		t.Fatalf("want two sets of 50, got %d cases", len(suite.Cases))
	}
	for cases := range slices.Chunk(suite.Cases, 50) {
		report, err := eval.Run(t.Context(), &eval.Suite{Agents: suite.Agents, Cases: cases}, router.Options{})
		if err != nil {
			t.Fatal(err)
		}
		placed := report.Turns
		for _, c := range report.Confusions {
			placed -= c.Count
			t.Logf("%d for %s went to %q, such as %q", c.Count, c.Expected, c.Got, c.Example)
		}
		if t.Logf("placed %d of %d", placed, report.Turns); placed < 45 {
			t.Error("want at least 45 of 50")
		}
	}
}

// legacy-faq has only a description, and intake wraps each message in a task.
func TestADescriptionAloneIsFoundWhateverTheTaskAdds(t *testing.T) {
	r := must.Get(router.Train(t.Context(), supportDeskProfiles(t), router.Options{}))
	const wordy = "Please look into this for them, kindly and thoroughly, and let everybody know afterwards how it went."
	for message, want := range map[string]string{
		"what are your opening hours?": "legacy-faq", "when do you close": "legacy-faq", "are you open on weekends?": "legacy-faq",
		"what is your phone number?": "legacy-faq", "who invented jazz?": "",
	} {
		for _, q := range []router.Query{
			{Message: message}, {Message: message, Task: "Answer the user, who asks: " + message}, {Message: message, Task: wordy}, {Message: wordy, Task: message},
		} {
			if got := r.Route(t.Context(), q).Agent; got != want {
				t.Errorf("%q with the task %q went to %q, want %q", q.Message, q.Task, got, want)
			}
		}
	}
}
