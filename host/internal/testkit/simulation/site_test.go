package simulation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry/signing"
	"github.com/baton/baton/sandbox"
)

const yaml = `
staff: true
fallback: weather
router: {use_model: never, watch: "off"}
mcp: {desk: {in_process: true}}
mask: {card: {to: [desk/pay]}}
approvals: [{tool: desk/pay, by: user}, {tool: desk/refund}, {from: "*", to: music}]
`

var vendors = []string{"acorn", "birch", "cedar"}

type organisation struct {
	name   string
	agents []string
}

func (o *organisation) has(agent string) bool { return slices.Contains(o.agents, agent) }

// owner is the organisation's API key.
func (o *organisation) owner() string { return store.OwnerIn(o.name, "key") }

// user has the same name as one in each other organisation.
type user struct {
	org  *organisation
	name string
	// life counts their erasures.
	life int
}

func (u *user) mark() string { return fmt.Sprintf("user-%s-%s-%d", u.org.name, u.name, u.life) }

type conversation struct {
	id   string
	user *user
	// mark is in each of its messages, and changes when it is erased.
	mark string
	// crashed is set once a process has died in one of its turns, after which a guest may be told of a lost call.
	crashed bool
}

// site is an operator's whole deployment.
type site struct {
	*world
	t      *testing.T
	random *rand.Rand
	cfg    *config.Config
	// operator is the command line. It never dies, and the checks read through it.
	operator *hosttest.Host
	market   *market.Market
	replicas [2]*app.App
	runtime  *sandbox.Runtime

	users         []*user
	conversations []*conversation
	versions      int
	begun         int
	log           []string
}

func openSite(t *testing.T, database store.Options, seed uint64) *site {
	s := &site{t: t, random: rand.New(rand.NewPCG(seed, 0)), cfg: hosttest.Config(t, yaml), runtime: must.Get(sandbox.Open(sandbox.Options{}))}
	t.Cleanup(func() { must.OK(t, s.runtime.Close()) })
	s.world = &world{t: t, owners: map[string]plugin{}, approved: map[int]bool{}, made: map[int]bool{}, spent: map[string]spending{}, seen: map[string]int{}}
	s.cfg.Data, s.cfg.Database, s.cfg.Strict = database.Dir, database.URL, seed%2 == 0
	s.operator = hosttest.OpenPlugins(t, s.options())
	s.market = market.New(s.operator.App)
	for _, vendor := range vendors {
		must.OK(t, s.market.Trust(t.Context(), hosttest.PublicKey(vendor), vendor, "ops"))
	}
	for i, name := range names {
		s.install(plugin{name: name, vendor: vendors[i%len(vendors)]})
	}
	for _, org := range []*organisation{{"", names}, {"acme", names}, {"globex", names[:3]}} {
		if s.users = append(s.users, &user{org: org, name: "ann"}, &user{org: org, name: "bob"}); org.name != "" {
			must.Get(s.market.AddOrg(t.Context(), org.name, store.OrgSettings{Agents: org.agents}, "ops"))
		}
	}
	for i := range s.replicas {
		s.replicas[i] = must.Get(app.Open(t.Context(), s.options()))
		t.Cleanup(func() { must.OK(t, s.replicas[i].Close()) })
	}
	return s
}

func (s *site) options() app.Options {
	return app.Options{Config: s.cfg, Runtime: s.runtime, Model: s.world, Tools: s.world}
}

// restart replaces a replica that has died.
func (s *site) restart(i int) {
	_ = s.replicas[i].Close() // Its database has gone.
	s.replicas[i] = must.Get(app.Open(s.t.Context(), s.options()))
}

// publish signs the plugin's next version. The request skips the checks, which such a plugin would fail.
func (s *site) publish(p plugin) market.Request {
	s.versions++
	p.version = s.versions
	path, wasm := filepath.Join(s.t.TempDir(), p.name+".wasm"), p.wasm()
	must.OK(s.t, os.WriteFile(path, wasm, 0o600))
	must.OK(s.t, signing.WriteFile(path, signing.Sign(hosttest.Key(p.vendor), wasm)))
	return market.Request{Source: path, SkipChecks: true}
}

func (s *site) install(p plugin) {
	plan, err := s.market.PlanInstall(s.t.Context(), s.publish(p))
	must.OK(s.t, err)
	must.OK(s.t, s.market.Apply(s.t.Context(), plan, "ops"))
	s.owners[p.name] = p
}

// note adds to the story that a failure prints.
func (s *site) note(format string, values ...any) {
	s.log = append(s.log, fmt.Sprintf(format, values...))
}
