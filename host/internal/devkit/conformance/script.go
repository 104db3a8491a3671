package conformance

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/text/textfile"
)

// ScriptFolder is where a project keeps its scripted conversations.
const ScriptFolder = "tests"

// conversation is one of a vendor's scripts.
type conversation struct {
	Name string `yaml:"name"`
	setting
	Turns []scriptedTurn `yaml:"turns"`

	// path is where it stands in its file, and document the lines of that.
	file, path string
	document   *textfile.Document
}

type scriptedTurn struct {
	User        string          `yaml:"user"`
	Data        json.RawMessage `yaml:"data"`
	Attachments []attachment    `yaml:"attachments"`
	// Envelope has the turn arrive by a handoff.
	Envelope map[string]any `yaml:"envelope"`
	// Guard is an input for the plugin's guard, in place of a message for its handler.
	Guard *guardInput `yaml:"guard"`
	replies
	Expect expectation `yaml:"expect"`
}

// FindScripts lists the YAML files in a folder, which need not exist.
func FindScripts(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if (extension == ".yaml" || extension == ".yml") && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func readScripts(paths []string, s *subject) ([]conversation, error) {
	var all []conversation
	var faults []error
	for _, path := range paths {
		read, err := readScript(path, s)
		all, faults = append(all, read...), append(faults, err)
	}
	return all, errors.Join(faults...)
}

func readScript(path string, s *subject) ([]conversation, error) {
	raw, err := textfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var script struct {
		Conversations []conversation `yaml:"conversations"`
	}
	document := textfile.ReadYAML(path, raw, &script, nil)
	if err := document.Err(); err != nil {
		return nil, err
	}
	if len(script.Conversations) == 0 {
		document.Faultf("conversations", "is missing or empty; list at least one, with its turns")
	}
	for i := range script.Conversations {
		c := &script.Conversations[i]
		c.file, c.path, c.document = path, fmt.Sprintf("conversations[%d]", i), document
		c.Name = cmp.Or(c.Name, fmt.Sprintf("%s, conversation %d", filepath.Base(path), i+1))
		c.check(s)
	}
	return script.Conversations, document.Err()
}

func (c *conversation) faultf(path, format string, args ...any) {
	c.document.Faultf(c.path+"."+path, format, args...)
}

func (c *conversation) has(path string) bool { return c.document.Has(c.path + "." + path) }

func (c *conversation) check(s *subject) {
	for name, stated := range c.Neighbours {
		if err := validate.Name(name); err != nil {
			c.faultf("neighbours."+name, "%v", err)
		} else if name == s.plugin.Name || name == senderName(s.plugin) {
			c.faultf("neighbours."+name, "this name is taken; a neighbour is named after a role in the transfer table")
		}
		if _, err := validate.CompileSchema(stated.Accepts); stated.Accepts != nil && err != nil {
			c.faultf("neighbours."+name+".accepts", "%v", err)
		}
	}
	for name, prefix := range c.Secrets {
		if !slices.Contains(s.plugin.Identity.Needs.Secrets, name) || !isPrefix(prefix) {
			c.faultf("secrets."+name, "give a name from needs.secrets, and the URL prefix that it is for")
		}
	}
	for i, held := range c.Confirm {
		if !isPrefix(held) && !slices.ContainsFunc(s.plugin.Identity.Needs.Tools, func(tool string) bool { return config.Matches(held, tool) }) {
			c.faultf(fmt.Sprintf("confirm[%d]", i), "give a tool from needs.tools, in which * stands for any text, or a URL prefix")
		}
	}
	c.checkShared(s)
	for name := range c.Describe {
		if !slices.Contains(s.plugin.Identity.Needs.Tools, name) {
			c.faultf("describe."+name, "give a tool from needs.tools, as server/tool")
		}
	}
	if len(c.Turns) == 0 {
		c.faultf("turns", "is missing or empty; list at least one, as `- user: hello`")
	}
	for i, t := range c.Turns {
		path := fmt.Sprintf("turns[%d]", i)
		switch size := int(s.Config.Turn.MessageSize); {
		case t.Guard != nil:
			c.checkGuardTurn(s, path, t)
		case s.onlyGuards():
			c.faultf(path, "the plugin only guards, and takes no turns; write `guard: {at: message, text: hello}`")
		case strings.TrimSpace(t.User) == "" && t.Data == nil && len(t.Attachments) == 0 || len(t.User) > size:
			c.faultf(path+".user", "must hold the user's message, of %d bytes at most, unless the turn has `data` or `attachments`", size)
		case t.Expect.Verdict != "" || t.Expect.Reason != nil:
			c.faultf(path+".expect", "only a turn with `guard` has a verdict and a reason")
		}
		if _, err := regexp.Compile(t.Expect.Matches); err != nil {
			c.faultf(path+".expect.matches", "%v", err)
		}
		if t.Expect.Prompt != nil && t.Model == nil {
			c.faultf(path+".expect.prompt", "only a scripted model's prompt can be read; give this turn `model` replies")
		}
		c.checkAttachments(s, path, t.Attachments)
		c.checkReplies(s, path, t.replies)
	}
}

func (c *conversation) checkReplies(s *subject, path string, scripted replies) {
	for i, reply := range scripted.Model {
		if (reply.Text != "" || reply.Call != "") == (reply.Error != "") {
			c.faultf(fmt.Sprintf("%s.model[%d]", path, i), "give `text`, `call` or both; or else `error`")
		}
	}
	for i, reply := range scripted.HTTP {
		if reply.URL == "" {
			c.faultf(fmt.Sprintf("%s.http[%d].url", path, i), "is missing; give the start of the URL that this answers")
		}
		if reply.Body != "" && reply.JSON != nil {
			c.faultf(fmt.Sprintf("%s.http[%d].json", path, i), "give `body` or `json`, not both")
		}
	}
	for i, reply := range scripted.Tools {
		if reply.Name == "" {
			c.faultf(fmt.Sprintf("%s.tools[%d].name", path, i), "is missing; name the tool, as server/tool")
		}
		c.checkAttachments(s, fmt.Sprintf("%s.tools[%d]", path, i), reply.Attachments)
	}
}

// filledEnvelope fills in the required fields that a script left out.
func filledEnvelope(written map[string]any) (json.RawMessage, error) {
	var fields map[string]any
	if err := json.Unmarshal([]byte(plainEnvelope), &fields); err != nil {
		return nil, err
	}
	maps.Copy(fields, written)
	return json.Marshal(fields)
}

func isPrefix(url string) bool {
	_, err := egress.ParsePrefix(url)
	return err == nil
}
