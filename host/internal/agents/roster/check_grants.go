package roster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/router/overlap"
)

// checkGrants finds the needs for files and facts that the configuration leaves unmet. No call of the plugin's is
// denied for those, so they are easy to miss. What was withheld at an install was withheld on purpose.
func (r *Roster) checkGrants() (findings []overlap.Finding) {
	for _, plugin := range r.Plugins {
		if plugin.Grants != plugin.Settings.Grants {
			continue
		}
		warn := func(kind string, unmet []string, effect string) {
			if len(unmet) > 0 {
				findings = append(findings, overlap.Finding{
					Severity: overlap.Warning, Code: "need_ungranted", Agent: plugin.Name,
					Message: fmt.Sprintf("%s needs %s (%s) and has no such grant, so %s", plugin.Name, kind, strings.Join(unmet, ", "), effect),
					Hint:    fmt.Sprintf("List what it may have under agents.%s.grants.%s.", plugin.Name, kind),
				})
			}
		}
		needs, rights := plugin.Identity.Needs, plugin.Rights
		if len(rights.Attachments) == 0 {
			warn("attachments", needs.Attachments, "it learns only that a file was attached")
		}
		unshared := slices.DeleteFunc(slices.Clone(needs.Share), func(key string) bool { return slices.Contains(rights.Share, key) })
		warn("share", unshared, "no other agent gets those facts")
	}
	return findings
}
