package view

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry/signing"
)

// Heading says whose a line of the sums is. It has only what the line is summed by.
type Heading struct {
	Day   string `json:"day,omitempty"`
	Org   string `json:"org,omitempty"`
	OrgID string `json:"org_id,omitempty"`
	Agent string `json:"agent,omitempty"`
	// Vendor is the account, which no plugin can choose: the operator's name for the Signer, or else that key's id, or the
	// agent's name after "unsigned:" or "unrecorded:". It is empty for the router.
	Vendor  string `json:"vendor"`
	Signer  string `json:"signer,omitempty"`
	Version string `json:"version,omitempty"`
	Digest  string `json:"digest,omitempty"`
}

// A key's name has no colon, so it cannot be taken for one of these.
const (
	unsignedPrefix   = "unsigned:"
	unrecordedPrefix = "unrecorded:"
)

// IsUnrecorded reports whether it was counted before signers were.
func (h Heading) IsUnrecorded() bool { return strings.HasPrefix(h.Vendor, unrecordedPrefix) }

// Grouping is what lines are summed by. A version is always of one agent, and an agent of one signer, since a name can
// pass from one vendor to another.
type Grouping struct{ day, org, signer, agent, version bool }

// The groupings that every answer has.
var (
	BySigner = Grouping{signer: true}
	ByAgent  = Grouping{signer: true, agent: true}
)

// ParseGrouping reads a list such as "org,signer". An empty one is no grouping, or ByAgent if one is required.
func ParseGrouping(list string, required bool) (g Grouping, err error) {
	if list == "" && required {
		return ByAgent, nil
	} else if list == "" {
		return g, nil
	}
	for name := range strings.SplitSeq(list, ",") {
		switch strings.TrimSpace(name) {
		case "day":
			g.day = true
		case "org":
			g.org = true
		case "version":
			g.signer, g.agent, g.version = true, true, true
		case "agent":
			g.signer, g.agent = true, true
		case "signer":
			g.signer = true
		default:
			return g, fmt.Errorf("%w: by takes day, org, signer, agent or version, or several with commas, not %.40q", store.ErrInvalid, name)
		}
	}
	return g, nil
}

func (g Grouping) headingOf(row store.UsageLine, market *store.Market) (h Heading) {
	if g.day {
		h.Day = row.Day.Format(time.DateOnly)
	}
	if g.org {
		h.Org, h.OrgID = cmp.Or(market.Orgs[row.Org].Name, row.Org), row.Org
	}
	switch signer := row.Build.Signer; {
	case !g.signer, signer == "" && (row.Agent == abi.TargetRouter || row.Agent == ""):
	case signer == "":
		h.Vendor = unrecordedPrefix + row.Agent
	case strings.HasPrefix(signer, unsignedPrefix):
		h.Vendor = signer
	default:
		h.Vendor, h.Signer = cmp.Or(market.Keys[signer].Name, signer), signer
	}
	if g.agent {
		h.Agent = row.Agent
	}
	if g.version {
		h.Version, h.Digest = row.Build.Version, row.Build.Digest
	}
	return h
}

func (g Grouping) sum(rows []store.UsageLine, market *store.Market) []Spent {
	lines, places := []Spent{}, map[Heading]int{}
	for _, row := range rows {
		heading := g.headingOf(row, market)
		at, seen := places[heading]
		if !seen {
			at, places[heading], lines = len(lines), len(lines), append(lines, Spent{Heading: heading})
		}
		if lines[at].add(row.Usage); g.agent {
			lines[at].StatedVendor = cmp.Or(row.Vendor, lines[at].StatedVendor)
		}
	}
	slices.SortStableFunc(lines, func(a, b Spent) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.OrgID, b.OrgID), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Vendor, b.Vendor))
	})
	return lines
}

// pick keeps those of the cells that the grouping has.
func (g Grouping) pick(day, org, agent, signer, version []string) (cells []string) {
	for i, has := range []bool{g.day, g.org, g.agent, g.signer, g.version} {
		if has {
			cells = append(cells, [][]string{day, org, agent, signer, version}[i]...)
		}
	}
	return cells
}

// Titles names the [Grouping.Labels].
func (g Grouping) Titles() []string {
	return g.pick([]string{"DAY"}, []string{"ORG"}, []string{"AGENT"}, []string{"SIGNER"}, []string{"VERSION", "DIGEST"})
}

// Labels is a heading for a person to read. Ids are short, and what is empty is explained.
func (g Grouping) Labels(h Heading) []string {
	account := cmp.Or(h.Vendor, "(the host)")
	if account == h.Signer {
		account = signing.ShortID(account)
	}
	return g.pick([]string{h.Day}, []string{cmp.Or(h.OrgID, "(none)")}, []string{h.Agent}, []string{account}, []string{h.Version, fmt.Sprintf("%.19s", h.Digest)})
}

// WriteCSV writes lines under a header, with the names that they have in JSON.
func (g Grouping) WriteCSV(w io.Writer, lines []Spent) error {
	rows := [][]string{append(g.pick([]string{"day"}, []string{"org", "org_id"}, []string{"agent"}, []string{"vendor", "signer"}, []string{"version", "digest"}),
		"turns", "model_calls", "tool_calls", "tokens_in", "tokens_out", "tokens_estimated", "stored_bytes", "fuel", "defects", "failures", "breaches", "denials")}
	for _, l := range lines {
		cells := g.pick([]string{l.Day}, asTexts(l.Org, l.OrgID), asTexts(l.Agent), asTexts(l.Vendor, l.Signer), asTexts(l.Version, l.Digest))
		figures := fmt.Sprint(l.Turns, l.ModelCalls, l.ToolCalls, l.TokensIn, l.TokensOut, l.TokensEstimated, l.StoredBytes, l.Fuel, l.Defects, l.Failures, l.Breaches, l.Denials)
		rows = append(rows, append(cells, strings.Fields(figures)...))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

var (
	// Some spreadsheets part cells at a semicolon, whatever the quotes.
	formulaStart = regexp.MustCompile(`(^|[;,])([\s"]*[=+\-@＝＋－＠])`)
	// 1.10 would become 1.1, and 2026-06 a date.
	numberLike = regexp.MustCompile(`^(\d*[.,]?\d+([eE][+-]?\d+)?|\d+([-/:]\d+)+)$`)
)

func asTexts(cells ...string) []string {
	for i, cell := range cells {
		cells[i] = asText(cell)
	}
	return cells
}

// asText puts an apostrophe before what a spreadsheet would run or convert.
func asText(cell string) string {
	if cell = terminal.Line(cell); numberLike.MatchString(cell) {
		return "'" + cell
	}
	return formulaStart.ReplaceAllString(cell, "$1'$2")
}
