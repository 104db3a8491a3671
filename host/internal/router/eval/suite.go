// Package eval measures a marketplace on a suite of labelled conversations: [Load] a folder, then [Run]
// it through the router alone, or have a [Player] play it through the agents.
package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/text/textfile"
)

// maxFile bounds each file of a suite.
const maxFile = 64 << 20

// Suite is a set of agents, and conversations labelled with the agent that should take each turn.
type Suite struct {
	Agents []router.Profile
	Cases  []Case
}

// Case is one conversation.
type Case struct {
	ID string
	// Turns each name the Agent that should take the message, or "" for nobody.
	Turns []router.Exchange
}

// Load reads agents.json and cases.jsonl from a folder. An error names the file and the line.
func Load(dir string) (*Suite, error) {
	agents, err := loadAgents(filepath.Join(dir, "agents.json"))
	if err != nil {
		return nil, err
	}
	return LoadCases(dir, agents)
}

// LoadCases reads only cases.jsonl, to measure agents that come from elsewhere, such as a marketplace.
func LoadCases(dir string, agents []router.Profile) (*Suite, error) {
	path := filepath.Join(dir, "cases.jsonl")
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, a := range agents {
		known[a.Name] = true
	}
	suite, number := &Suite{Agents: agents}, 0
	for line := range bytes.Lines(data) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c, err := parseCase(line, known)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		suite.Cases = append(suite.Cases, c)
	}
	if len(suite.Cases) == 0 {
		return nil, fmt.Errorf("%s holds no cases; write one a line, as in %s", path, caseExample)
	}
	return suite, nil
}

const (
	caseExample   = `{"id":"1","turns":[{"user":"text","agent":"billing"}]}`
	agentsExample = `{"agents":[{"name":"billing","description":"...","scope":[{"topic":"refunds","examples":["..."]}]}]}`
)

func parseCase(line []byte, known map[string]bool) (Case, error) {
	var written struct {
		ID    json.RawMessage `json:"id"`
		Turns []struct {
			User  string          `json:"user"`
			Agent json.RawMessage `json:"agent"`
			Reply string          `json:"reply"`
		} `json:"turns"`
	}
	if err := json.Unmarshal(line, &written); err != nil {
		return Case{}, fmt.Errorf("%s; each line is one case, as in %s", explain(err), caseExample)
	}
	if len(written.Turns) == 0 {
		return Case{}, fmt.Errorf("the case has no turns; write it as in %s", caseExample)
	}
	c := Case{ID: strings.Trim(string(written.ID), `"`)}
	for i, t := range written.Turns {
		turn := router.Exchange{User: t.User, Reply: t.Reply}
		switch {
		case strings.TrimSpace(t.User) == "":
			return Case{}, fmt.Errorf("turns[%d].user is missing or blank; give the user's message", i)
		case json.Unmarshal(t.Agent, &turn.Agent) != nil:
			return Case{}, fmt.Errorf("turns[%d].agent is missing or not text; give an agent's name, or null for out of scope", i)
		case string(t.Agent) != "null" && !known[turn.Agent]:
			return Case{}, fmt.Errorf("turns[%d].agent is %.60q, which is not one of the agents; correct it, or write null for out of scope", i, turn.Agent)
		}
		c.Turns = append(c.Turns, turn)
	}
	return c, nil
}

func loadAgents(path string) ([]router.Profile, error) {
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	var written struct {
		Agents []struct {
			Name        string      `json:"name"`
			Description string      `json:"description"`
			Scope       []abi.Topic `json:"scope"`
		} `json:"agents"`
	}
	if err := json.Unmarshal(data, &written); err != nil {
		return nil, fmt.Errorf("%s:%d: %s; write it as in %s", path, lineOf(data, err), explain(err), agentsExample)
	}
	if len(written.Agents) == 0 {
		return nil, fmt.Errorf("%s lists no agents; write it as in %s", path, agentsExample)
	}
	var profiles []router.Profile
	first := map[string]int{}
	for i, a := range written.Agents {
		if strings.TrimSpace(a.Name) == "" {
			return nil, fmt.Errorf("%s: agents[%d].name is missing or blank; name the agent", path, i)
		}
		if j, repeated := first[a.Name]; repeated {
			return nil, fmt.Errorf("%s: agents[%d] and agents[%d] are both named %.60q; rename one", path, j, i, a.Name)
		}
		first[a.Name] = i
		profiles = append(profiles, router.Profile{Name: a.Name, Description: a.Description, Topics: a.Scope})
	}
	return profiles, nil
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; a suite is a folder that holds agents.json and cases.jsonl", err)
	} else if err != nil {
		return nil, fmt.Errorf("%w; give the folder that holds agents.json and cases.jsonl", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is over %d MiB; split the suite", path, maxFile>>20)
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// explain words a JSON error without Go's type names.
func explain(err error) string {
	mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return "not JSON: " + err.Error()
	case mistyped.Field == "":
		return "found a JSON " + mistyped.Value + " in place of an object"
	}
	return mistyped.Field + " cannot be a JSON " + mistyped.Value
}

func lineOf(data []byte, err error) int {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
	}
	return 1 + bytes.Count(data[:max(0, min(int(offset)-1, len(data)))], []byte("\n"))
}
