package store

import (
	"slices"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
)

// MaxVersions is how many versions of an installed agent are kept to roll back to.
const MaxVersions = 20

// Version is one admission of a plugin under an agent's name.
type Version struct {
	// Serial counts the agent's admissions from 1. Replaces is the one that was current before.
	Serial   int  `json:"serial"`
	Replaces int  `json:"replaces,omitempty"`
	Current  bool `json:"current"`
	// Plugin is the name that the module gives itself.
	Plugin  string `json:"plugin"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
	Source  string `json:"source"`
	// Manifest is the digest of its OCI manifest, or empty if it came as a file.
	Manifest string `json:"manifest,omitempty"`
	// Signer is the id of the key that signed it, if any did.
	Signer string `json:"signer,omitempty"`
	// Waived says that the operator let it in without the trusted signature that it needed.
	Waived bool          `json:"waived,omitempty"`
	Grants config.Grants `json:"grants"`
	// Withheld lists the needs that this version or an earlier one had, and that Grants leaves out.
	Withheld []string `json:"withheld,omitempty"`
	Review   Review   `json:"review"`
	// Withdrawn says why the host took it off trial, if it did.
	Withdrawn string `json:"withdrawn,omitempty"`
	Act
}

// Review is what the conformance check made of a version: the checks that did not pass, by name.
type Review struct {
	Failed  []validate.Finding `json:"failed,omitempty"`
	Skipped []validate.Finding `json:"skipped,omitempty"`
}

// Versions are an installed agent's, oldest first. The methods never change their receiver.
type Versions []Version

// Current returns the version that should serve. It has no Serial if the agent is not installed.
func (all Versions) Current() Version {
	if i := slices.IndexFunc(all, func(v Version) bool { return v.Current }); i >= 0 {
		return all[i]
	}
	return Version{}
}

// Numbered returns the version of that serial. It has no Serial if none is kept.
func (all Versions) Numbered(serial int) Version {
	if i := slices.IndexFunc(all, func(v Version) bool { return v.Serial == serial }); i >= 0 {
		return all[i]
	}
	return Version{}
}

// With returns the versions with next as the newest and current one.
func (all Versions) With(next Version) Versions {
	next.Serial, next.Replaces = 1, all.Current().Serial
	if len(all) > 0 {
		next.Serial = all[len(all)-1].Serial + 1
	}
	all = append(slices.Clone(all), next)
	if len(all) > MaxVersions {
		oldest := slices.IndexFunc(all, func(v Version) bool { return !v.Current })
		all = slices.Delete(all, oldest, oldest+1)
	}
	return all.Serving(next.Serial)
}

// Replacing returns the versions with changed in place of the one of its serial.
func (all Versions) Replacing(changed Version) Versions {
	all = slices.Clone(all)
	for i := range all {
		if all[i].Serial == changed.Serial {
			all[i] = changed
		}
	}
	return all
}

// Serving returns the versions with the one of that serial as the current one.
func (all Versions) Serving(serial int) Versions {
	all = slices.Clone(all)
	for i := range all {
		all[i].Current = all[i].Serial == serial
	}
	return all
}

var installTable = keyedTable[Version]{"agent_versions", "name",
	"serial, replaces, serving, plugin, version, digest, source, manifest, signer, waived, grants, withheld, review, withdrawn, actor, at",
	func(v *Version) []any {
		return []any{
			&v.Serial, &v.Replaces, &v.Current, &v.Plugin, &v.Version, &v.Digest, &v.Source, &v.Manifest,
			&v.Signer, &v.Waived, asJSON{&v.Grants}, asJSON{&v.Withheld}, asJSON{&v.Review}, &v.Withdrawn, &v.By, &v.At,
		}
	}}
