package market

import (
	"cmp"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry/buildinfo"
	"github.com/baton/baton/registry/signing"
)

// VersionWords names a version to a person.
func VersionWords(version store.Version) string {
	return cmp.Or(terminal.Clip(version.Version, 40), ShortDigest(version.Digest))
}

// ShortDigest is enough of a digest to tell modules apart.
func ShortDigest(digest string) string { return digest[:min(len(digest), len("sha256:")+12)] }

// SignerWords names a signer by the operator's name for it, and with withID by its id too.
func SignerWords(id, name string, withID bool) string {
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

// ReviewedGrants lists what a review allows, and is never empty.
func ReviewedGrants(review *signing.Review) []string {
	if len(review.Grants) == 0 {
		return []string{"no grants"}
	}
	return review.Grants
}

// Words says who reviewed, and what they allow.
func (r Reviewer) Words() string {
	return SignerWords(r.ID, r.Name, true) + " allows " + terminal.Clip(strings.Join(ReviewedGrants(&r.Review), ", "), 300)
}

// BuildWords sums up what a module says it was built from.
func BuildWords(build *buildinfo.Summary) string {
	words := terminal.Clip(build.Language, 40)
	if len(build.Runtime) > 0 {
		words += " on " + terminal.Clip(build.Runtime[0].String(), 80)
	}
	return words + ", with " + prose.Count(len(build.Dependencies), "other package")
}

// FindingLines has a line for each finding.
func FindingLines(findings []validate.Finding) (lines []string) {
	for _, finding := range findings {
		lines = append(lines, terminal.Line(strings.TrimPrefix(finding.Field+": "+finding.Message, ": ")))
	}
	return lines
}
