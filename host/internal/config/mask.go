package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/text/detect"
	"github.com/baton/baton/host/internal/text/placeholder"
)

// Mask says who may have the values of one kind, which everyone else reads as placeholders.
type Mask struct {
	// Pattern finds the values. The built-in kinds need none, and Regions are for phone alone.
	Pattern string   `yaml:"pattern"`
	Regions []string `yaml:"regions"`
	// To holds URL prefixes, and tools as patterns for [Matches].
	To []string `yaml:"to"`
	// Agents read the values in the clear. "*" is all.
	Agents []string `yaml:"agents"`
}

// ReadBy reports whether an agent reads the kind in the clear.
func (m Mask) ReadBy(agent string) bool {
	return slices.Contains(m.Agents, agent) || slices.Contains(m.Agents, "*")
}

// GoesToTool reports whether a tool gets the values.
func (m Mask) GoesToTool(tool string) bool {
	return slices.ContainsFunc(m.To, func(to string) bool { return !isURL(to) && Matches(to, tool) })
}

// URLs lists the prefixes under which a request gets the values.
func (m Mask) URLs() []string {
	return slices.DeleteFunc(slices.Clone(m.To), func(to string) bool { return !isURL(to) })
}

func isURL(destination string) bool { return strings.Contains(destination, "://") }

// maxMasks bounds the passes over each text.
const maxMasks = 32

var kindName = regexp.MustCompile("^" + placeholder.Kind + "$")

func (k checker) masks() {
	if len(k.c.Mask) > maxMasks {
		k.Faultf("mask", "there may be %d kinds", maxMasks)
	}
	for kind, mask := range k.c.Mask {
		path := "mask." + kind
		if !kindName.MatchString(kind) || kind == "secret" || kind == "config" {
			k.Faultf(path, "name the kind with up to 32 lower-case letters, digits, _ and -, starting with a letter, and neither secret nor config")
		}
		if mask.Pattern == "" && !detect.BuiltIn(kind) {
			k.Faultf(path, "give a pattern, since only card, iban, email and phone are built in")
		}
		k.optional(path+".pattern", mask.Pattern, detect.CheckPattern)
		if len(mask.Regions) > 0 && kind != detect.Phone {
			k.Faultf(path+".regions", "this is for phone alone; remove it")
		}
		for i, region := range mask.Regions {
			k.report(fmt.Sprintf("%s.regions[%d]", path, i), detect.CheckRegion(region))
		}
		for i, to := range mask.To {
			check := k.c.checkToolPattern
			if isURL(to) {
				check = checkPrefix
			}
			k.report(fmt.Sprintf("%s.to[%d]", path, i), check(to))
		}
		for i, agent := range mask.Agents {
			if agent != "*" {
				k.report(fmt.Sprintf("%s.agents[%d]", path, i), checkName(agent))
			}
		}
	}
}
