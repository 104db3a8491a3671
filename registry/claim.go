package registry

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
)

// maxClaimSize bounds an encoded [Claim], in bytes.
const maxClaimSize = 64 << 10

// Claim is a plugin's declaration as it is published beside the module, so that it can be read without that. Whoever
// can push to the registry wrote it, and no signature covers it.
type Claim struct {
	Identity  abi.Identity  `json:"describe"`
	Scope     abi.Scope     `json:"scope"`
	Transfers abi.Transfers `json:"transfers"`
	Guards    bool          `json:"guards,omitempty"`
	// Abridged is set if topics or rows were left out for size. Examples may always have been.
	Abridged bool `json:"abridged,omitempty"`
}

// Claim returns the plugin's declaration without its schemas, encoded and cut to fit. It is empty if the needs alone are too large.
func (p *Plugin) Claim() string {
	claim := Claim{Identity: p.Identity, Scope: abi.Scope{Topics: p.Scope.Topics}, Transfers: p.Transfers, Guards: p.Guards}
	claim.Identity.Config = nil
	if encoded := claim.Within(maxClaimSize).encode(); len(encoded) <= maxClaimSize {
		return string(encoded)
	}
	return ""
}

func (c Claim) encode() []byte {
	encoded, _ := json.Marshal(c) // Strings and flags.
	return encoded
}

// Within cuts a claim until its encoding has that size, if it can: first examples, then rows and then topics. Needs stay whole.
func (c Claim) Within(size int) Claim {
	c.Scope.Topics, c.Transfers.Transfers = slices.Clone(c.Scope.Topics), slices.Clone(c.Transfers.Transfers)
	for len(c.encode()) > size {
		topics, rows, most := c.Scope.Topics, c.Transfers.Transfers, 0
		for i := range rows {
			rows[i].Examples = rows[i].Examples[:min(len(rows[i].Examples), 1)]
		}
		for _, topic := range topics {
			most = max(most, len(topic.Examples))
		}
		switch {
		case most > 1:
			for i := range topics {
				topics[i].Examples = topics[i].Examples[:min(len(topics[i].Examples), most*3/4)]
			}
		case len(rows) > 0:
			c.Transfers.Transfers, c.Abridged = rows[:len(rows)/2], true
		case len(topics) > 0:
			c.Scope.Topics, c.Abridged = topics[:len(topics)*3/4], true
		default:
			return c
		}
	}
	return c
}

// ReadClaim keeps what is valid of an encoded claim, by the rules for a module's own declaration.
func ReadClaim(encoded string) (Claim, error) {
	if len(encoded) > maxClaimSize {
		return Claim{}, fmt.Errorf("its published declaration is over %d KiB", maxClaimSize>>10)
	}
	var parts struct {
		Describe, Scope, Transfers json.RawMessage
		Guards, Abridged           bool
	}
	if err := json.Unmarshal([]byte(encoded), &parts); err != nil {
		return Claim{}, fmt.Errorf("its published declaration cannot be read: %w", err)
	}
	claim := Claim{Guards: parts.Guards, Abridged: parts.Abridged}
	claim.Identity, _ = validate.Identity(parts.Describe)
	claim.Scope, _ = validate.Scope(parts.Scope)
	claim.Transfers, _ = validate.Transfers(parts.Transfers, claim.Identity.Name, claim.Scope)
	claim.Identity.Config, claim.Scope.Accepts = nil, nil
	return claim, nil
}

// Belies says how the module differs from an encoded claim, each in a few words.
func (p *Plugin) Belies(encoded string) (differences []string) {
	if encoded == "" || encoded == p.Claim() {
		return nil
	}
	claim, err := ReadClaim(encoded)
	if err != nil {
		return []string{err.Error()}
	}
	note := func(differs bool, format string, args ...any) {
		if differs {
			differences = append(differences, fmt.Sprintf(format, args...))
		}
	}
	said, is := claim.Identity, p.Identity
	note(said.Name != is.Name, "it is listed as %q, and calls itself %q", said.Name, is.Name)
	note(said.Version != is.Version, "it is listed as version %.40q, and is %.40q", said.Version, is.Version)
	note(said.Vendor != is.Vendor || said.Description != is.Description, "its vendor or description is another")
	note(claim.Guards != p.Guards, "it is a guard in only one of the two")
	listed, real := DescribeNeeds(said.Needs), DescribeNeeds(is.Needs)
	for _, need := range real {
		note(!slices.Contains(listed, need), "it also asks to %s", need.Words)
	}
	for _, need := range listed {
		note(!slices.Contains(real, need), "it does not ask to %s", need.Words)
	}
	var untrue []string
	for _, topic := range claim.Scope.Topics {
		if !slices.ContainsFunc(p.Scope.Topics, func(own abi.Topic) bool {
			return own.Topic == topic.Topic && own.Description == topic.Description && includes(own.Examples, topic.Examples)
		}) {
			untrue = append(untrue, topic.Topic)
		}
	}
	note(len(untrue) > 0, "it lacks these topics as they are listed: %s", validate.Shorten(strings.Join(untrue, ", "), 200))
	note(!claim.Abridged && len(p.Scope.Topics) > len(claim.Scope.Topics), "it has topics that are not listed")
	saidRoles, roles := rolesOf(claim.Transfers), rolesOf(p.Transfers)
	note(!includes(roles, saidRoles) || !claim.Abridged && !includes(saidRoles, roles), "it transfers to other roles")
	return differences
}

func includes(all, some []string) bool {
	has := make(map[string]bool, len(all))
	for _, text := range all {
		has[text] = true
	}
	return !slices.ContainsFunc(some, func(text string) bool { return !has[text] })
}

func rolesOf(table abi.Transfers) []string {
	roles := []string{table.Otherwise}
	for _, row := range table.Transfers {
		roles = append(roles, row.To)
	}
	return roles
}
