package cli

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/turn"
)

// turnFlags are what `run` and `chat` say about every turn, and send with the first.
type turnFlags struct {
	conversation, user, agent, data, org string
	context, attach                      []string
	secrets                              secretFlags
}

func (f *turnFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.conversation, "conversation", "", "continue, or start, the conversation with this `id`")
	flags.StringVar(&f.user, "user", "", "the user's `id` (default: the conversation's)")
	flags.StringVar(&f.agent, "agent", "", "give every turn to the agent of this `name`")
	flags.StringArrayVar(&f.context, "context", nil, "tell the agents that are granted it `key=value` about the user")
	flags.StringArrayVar(&f.attach, "attach", nil, "send this `file` with the first message; repeat for more")
	flags.StringVar(&f.data, "turn-data", "", "send this `JSON` with the first message, as an application would")
	f.secrets.add(command)
}

func (f *turnFlags) addOrg(command *cobra.Command) {
	addOrgFlag(command, &f.org, "talk to this organisation's agents, in one of its conversations")
}

// secretFlags name variables, since other users of a machine can read a command line.
type secretFlags []string

func (f *secretFlags) add(command *cobra.Command) {
	command.Flags().StringArrayVar((*[]string)(f), "secret", nil, "give a caller's secret the value of an environment variable, as `name=VARIABLE`")
}

func (f secretFlags) values(getenv func(string) string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range f {
		name, variable, _ := strings.Cut(pair, "=")
		if values[name] = getenv(variable); values[name] == "" {
			return nil, usagef("--secret takes a secret's name, =, and the name of a variable that is set, as in login=LOGIN_TOKEN")
		}
	}
	return values, nil
}

func (f *turnFlags) request(getenv func(string) string) (host.Request, error) {
	secrets, err := f.secrets.values(getenv)
	if err != nil {
		return host.Request{}, err
	}
	request := host.Request{Conversation: f.conversation, User: f.user, Agent: f.agent, Org: f.org, Context: map[string]any{}, Secrets: secrets}
	if request.Conversation == "" {
		request.Conversation = turn.NewConversationID()
	}
	for _, pair := range f.context {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return request, usagef("--context takes key=value, not %q", pair)
		}
		request.Context[key] = value
	}
	if f.data != "" {
		if !json.Valid([]byte(f.data)) {
			return request, usagef(`--turn-data takes JSON, such as '{"seat":"12A"}'`)
		}
		request.Data = json.RawMessage(f.data)
	}
	request.Attachments, err = attach(nil, f.attach...)
	return request, err
}
