package flows

import "github.com/baton/baton/host/internal/agents/roster"

// RemoteCaveats names the agents beyond which no flow can be followed: all of them, or the holder alone.
func RemoteCaveats(r *roster.Roster, holder string) (lines []string) {
	for _, agent := range r.Agents {
		if agent.Remote != nil && (holder == "" || holder == agent.Name) {
			lines = append(lines, agent.Name+" is "+agent.Remote.Words()+".")
		}
	}
	return lines
}
