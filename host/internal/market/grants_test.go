package market_test

import (
	"fmt"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestLinksAreGrantedByNameAndKept(t *testing.T) {
	t.Parallel()
	const help, shop = "https://help.example.com/", "https://shop.example.com/"
	s := newSite(t, "links: granted")
	links := func(s *site) []string { return s.host.Agents.Roster().Agent("weather").Rights.AsGrants().Links }
	s.install(choosing(s.file(weather("1.0.0", "acme")), "links:"+help, ""))
	next := s.file(weather("2.0.0", "acme"))
	must.Equal(t, s.upgrade(from(next)).NeedsConsent(), false)
	must.Equal(t, s.upgrade(choosing(next, "links:"+shop, "")).NeedsConsent(), true)

	there := openSite(t, hosttest.Config(t, "links: granted"))
	s.copyTo(there)
	must.OK(t, there.sync(market.Request{}))
	must.Equal(t, links(there), []string{help, shop})

	for _, wrong := range [][2]string{{"links", ""}, {"links:help.example.com", ""}, {"", "links:https://other.example.com/"}} {
		_, err := s.try(market.ActionUpgrade, choosing(next, wrong[0], wrong[1]))
		must.Be(t, err, store.ErrInvalid)
	}
	must.Equal(t, s.upgrade(choosing(next, "", "links:"+help)).NeedsConsent(), false)
	must.Equal(t, links(s), []string{shop})
	s.upgrade(choosing(next, "", "links"))
	must.Equal(t, len(links(s)), 0)
}

func TestANarrowerURLStandsInForTheNeed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	plan := s.install(choosing(s.file(needy("1.0.0")), "http:"+api+"v2/", ""))
	must.Contain(t, plan.Rights[1].Words, "only under "+api+"v2/")
	next := s.file(needy("2.0.0"))
	must.Equal(t, s.upgrade(from(next)).To.Grants.HTTP, []string{api + "v2/"})
	_, err := s.try(market.ActionUpgrade, choosing(next, "http:https://other.example.com/", ""))
	must.Be(t, err, store.ErrInvalid)
	must.Equal(t, s.upgrade(choosing(next, "http", "")).To.Grants.HTTP, []string{api})
}

func TestBothEndsOfAForbiddenFlowAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, "links: granted\nforbid: [{from: 'context:*', to: 'http:*'}, {from: 'context:*', to: 'link:*'}]")
	plugin := weather("1.0.0", "acme")
	plugin.Needs = abi.Needs{Context: []string{"passport"}, HTTP: []string{api}}
	file := s.file(plugin)
	_, err := s.try(market.ActionInstall, from(file))
	must.Contain(t, err, "these grants bring context:passport to http:api.example.com")
	s.install(choosing(file, "", "http"))
	s.refusesTo(market.ActionUpgrade, market.CodeSettings, choosing(file, "links:"+api, ""))
}

func filing(version string, types ...string) hosttest.Fixed {
	plugin := weather(version, "acme")
	plugin.Needs = abi.Needs{Attachments: types, Share: []string{"city", "unit"}}
	return plugin
}

func TestFilesAndFactsAreGrantedInPartAndKept(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	rights := func(s *site) string {
		rights := s.host.Agents.Roster().Agent("weather").Rights
		return fmt.Sprint(rights.Attachments, rights.Share)
	}
	first := s.file(filing("1.0.0", "image/*", "image/gif", "application/pdf"))
	for _, wrong := range [][2]string{{"attachments:text/csv", ""}, {"attachments:*/*", ""}, {"attachments:image/P*", ""}, {"", "attachments:image/gif"}, {"", "share:town"}} {
		_, err := s.try(market.ActionInstall, choosing(first, wrong[0], wrong[1]))
		must.Be(t, err, store.ErrInvalid)
	}
	plan := s.install(choosing(first, "attachments:image/png", "attachments:application/pdf attachments:image/gif share:unit"))
	must.Contain(t, plan.Rights[0].Words, "image/*, in which masks hide nothing (only image/png)")
	must.Equal(t, rights(s), "[image/png] [city]")
	must.Equal(t, len(s.host.Agents.Roster().Check()), 0)

	// Asking for more, or for a little less, gets nothing that was withheld.
	must.Equal(t, s.upgrade(from(s.file(filing("2.0.0", "image/*", "image/jpeg")))).NeedsConsent(), false)
	next := s.file(filing("3.0.0", "*/*", "image/png"))
	must.Equal(t, s.upgrade(from(next)).NeedsConsent(), true)
	there := openSite(t, hosttest.Config(t, ""))
	s.copyTo(there)
	must.OK(t, there.sync(market.Request{}))
	must.Equal(t, rights(there), "[image/png] [city]")

	must.Equal(t, s.upgrade(choosing(next, "attachments share", "")).NeedsConsent(), true)
	must.Equal(t, rights(s), "[*/* image/png] [city unit]")
	findings := s.withConfig("agents: {weather: {grants: {share: [city]}}}").host.Agents.Roster().Check()
	must.Contain(t, findings, "weather needs attachments (*/*, image/png) and has no such grant")
	must.Contain(t, findings, "weather needs share (unit) and has no such grant")
}

func TestAReviewBoundsFilesAndFacts(t *testing.T) {
	t.Parallel()
	s, plugin := reviewingSite(t, ""), filing("1.0.0", "*/*")
	grants := must.Get(market.GrantsToReview(plugin.Needs, market.Choices{Grant: []string{"attachments:image/*"}, Deny: []string{"share:unit"}}))
	must.Equal(t, grants, []string{"attachments:image/*", "share:city"})
	file := s.reviewed(plugin, "security", 1, grants...)
	for grant, deny := range map[string]string{"": "share", "attachments:application/pdf": "share", "attachments:image/png": ""} {
		s.refusesTo(market.ActionInstall, market.CodeBeyondReview, choosing(file, grant, deny))
	}
	s.install(choosing(file, "attachments:image/png", "share:unit"))
	s.withConfig("require_review: [security]\nagents: {weather: {grants: {attachments: ['text/*']}}}").stops("and not attachments:text/*")
}
