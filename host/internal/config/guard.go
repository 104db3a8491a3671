package config

import (
	"fmt"
	"slices"
)

// OnFailureAllow is the value of Guard.OnFailure that lets pass what a guard failed to judge.
const OnFailureAllow = "allow"

// Guard places a plugin that exports baton_guard.
type Guard struct {
	Plugin string   `yaml:"plugin"`
	At     []string `yaml:"at" enum:"message,reply,envelope,tool,http"`
	// Agents narrows it to what those agents get or write. Empty is all.
	Agents    []string `yaml:"agents"`
	OnFailure string   `yaml:"on_failure" enum:"block,allow"`
}

// Covers reports whether the guard stands at a place, for any of those agents.
func (g Guard) Covers(at string, agents ...string) bool {
	return slices.Contains(g.At, at) && (len(g.Agents) == 0 || slices.ContainsFunc(agents, func(agent string) bool { return slices.Contains(g.Agents, agent) }))
}

// maxGuards bounds the calls that one message, reply or request can cost.
const maxGuards = 32

func (k checker) guards() {
	if len(k.c.Guards) > maxGuards {
		k.Faultf("guards", "there may be %d; give one guard several places under at", maxGuards)
	}
	for i, guard := range k.c.Guards {
		path := fmt.Sprintf("guards[%d]", i)
		if k.required(path+".plugin", guard.Plugin, "the name of a plugin that exports baton_guard") {
			k.report(path+".plugin", checkName(guard.Plugin))
		}
		if len(guard.At) == 0 {
			k.Faultf(path+".at", "missing: give a list of any of message, reply, envelope, tool and http")
		}
		for j, agent := range guard.Agents {
			k.report(fmt.Sprintf("%s.agents[%d]", path, j), checkName(agent))
		}
	}
}
