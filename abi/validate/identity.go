package validate

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/baton/baton/abi"
)

// Limits on a declaration. Lengths are in characters.
const (
	MaxTopics      = 200
	maxTransfers   = 200
	MaxExamples    = 5000 // in a scope, and again in a transfer table
	maxNeeds       = 100  // in each list of needs
	maxLabel       = 200  // a version, a vendor, a topic's name
	MaxDescription = 2000 // a description, an example, a when, a done, a URL
)

// Finding is one remark on a declaration. Message reads on from Field, a path, which is empty when
// the remark is on the whole.
type Finding struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

// Report lists what is wrong with a declaration. It is valid if there are no Problems.
type Report struct {
	Problems, Warnings []Finding
}

func (c *checker) report() Report {
	report := Report{Warnings: c.warnings}
	for _, p := range c.problems {
		report.Problems = append(report.Problems, Finding{p.Field, p.Reason})
	}
	return report
}

var (
	identityKeys = []string{"name", "version", "description", "vendor", "needs", "config"}
	needsKeys    = []string{"model", "kv", "http", "secrets", "context", "tools", "delegate", "attachments", "share"}

	namePattern   = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)
	keyPattern    = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)
	toolPattern   = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}/[A-Za-z0-9_./-]{1,128}$`)
	mediaPattern  = regexp.MustCompile(`^(\*/\*|[a-z]{1,32}/(\*|[a-z0-9][a-z0-9.+_-]{0,126}))$`)
	configPattern = regexp.MustCompile(`^\{\{config:[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}\}\}$`)
)

// Name says why name cannot be an agent's, or returns nil.
func Name(name string) error {
	switch {
	case name == abi.TargetRouter || name == abi.TargetHuman || name == "baton":
		return fmt.Errorf("%q is a reserved name: choose another", name)
	case !namePattern.MatchString(name):
		return fmt.Errorf("%s is not a valid name: use 1 to 40 lower-case letters, digits and hyphens, starting with a letter", quote(name))
	}
	return nil
}

const mediaAdvice = "write a media type in lower case, such as application/pdf, image/* or */*"

// MediaRange says why text cannot name a kind of attachment in a need or a grant, or returns nil.
func MediaRange(text string) error {
	if !mediaPattern.MatchString(text) {
		return fmt.Errorf("cannot be %s: %s", quote(text), mediaAdvice)
	}
	return nil
}

// Identity reads the answer of baton_describe. The value keeps whatever was valid, so a need that
// is at fault is never granted, and Name is empty if it cannot be used.
func Identity(data []byte) (abi.Identity, Report) {
	c := checker{unknown: warnUnknown}
	_, o, ok := c.document(data, identityKeys)
	if !ok {
		return abi.Identity{}, c.report()
	}
	var id abi.Identity
	id.Name, _ = c.name(c.need(o.get("name"), "give the agent a name, such as billing"))
	id.Version, _ = c.short(o.get("version"), maxLabel)
	if _, err := semver.NewVersion(id.Version); id.Version != "" && err != nil {
		c.warn("version", "is not a semantic version, so an upgrade cannot be told from a downgrade: write one like 1.2.0")
	}
	id.Description, _ = c.short(o.get("description"), MaxDescription)
	id.Vendor, _ = c.short(o.get("vendor"), maxLabel)
	if needs, ok := c.object(o.get("needs"), needsKeys); ok {
		const keyAdvice = "use up to 64 letters, digits, underscores, dots and hyphens"
		id.Needs = abi.Needs{
			Model:       c.boolean(needs.get("model")),
			KV:          c.boolean(needs.get("kv")),
			HTTP:        c.needs(needs.get("http"), c.prefix),
			Secrets:     c.needs(needs.get("secrets"), c.matching(keyPattern, keyAdvice)),
			Context:     c.needs(needs.get("context"), c.matching(keyPattern, keyAdvice)),
			Tools:       c.needs(needs.get("tools"), c.matching(toolPattern, "write server/tool, such as crm/lookup")),
			Delegate:    c.needs(needs.get("delegate"), c.name),
			Attachments: c.needs(needs.get("attachments"), c.matching(mediaPattern, mediaAdvice)),
			Share:       c.needs(needs.get("share"), c.matching(keyPattern, keyAdvice)),
		}
	}
	if config := o.get("config"); c.schema(config) != nil {
		id.Config = json.RawMessage(config.value)
	}
	return id, c.report()
}

// needs reads one list of needs, without repeats.
func (c *checker) needs(f field, read func(field) (string, bool)) []string {
	var out []string
	for _, need := range list(c, f, maxNeeds, read) {
		if !slices.Contains(out, need) {
			out = append(out, need)
		}
	}
	return out
}

func (c *checker) name(f field) (string, bool) {
	name, ok := c.text(f)
	if err := Name(name); ok && err != nil {
		c.fail(f.path(), "%v", err)
		return "", false
	}
	return name, ok
}

func (c *checker) matching(pattern *regexp.Regexp, advice string) func(field) (string, bool) {
	return func(f field) (string, bool) {
		text, ok := c.text(f)
		if ok && !pattern.MatchString(text) {
			c.fail(f.path(), "cannot be %s: %s", quote(text), advice)
			return "", false
		}
		return text, ok
	}
}

func (c *checker) prefix(f field) (string, bool) {
	text, ok := c.short(f, MaxDescription)
	if !ok || configPattern.MatchString(text) {
		return text, ok
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil ||
		strings.ContainsAny(text, `?#*{}\`) || strings.ContainsFunc(text, invisible) {
		c.fail(f.path(), "cannot be %s: write an http or https prefix with no wildcard, query or password, "+
			"such as https://api.example.com/v2/, or {{config:KEY}}", quote(text))
		return "", false
	}
	return text, true
}
