package config

import (
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/text/urls"
)

// What an argument can be bound to: the user, or the context's key after the prefix.
const (
	BindUser    = "user"
	BindContext = "context."
)

// MCPServer is started with Command, reached at URL, or stands for the tools of a program that embeds the host.
type MCPServer struct {
	Command []string `yaml:"command"`
	// Dir is where the command runs: by default, the folder of the file.
	Dir string `yaml:"dir" path:"true"`
	// PassEnv names the variables that the command inherits, beyond PATH and HOME.
	PassEnv   []string      `yaml:"pass_env"`
	URL       string        `yaml:"url"`
	TokenEnv  string        `yaml:"token_env"`
	Timeout   time.Duration `yaml:"timeout" min:"1ms"`
	InProcess bool          `yaml:"in_process"`

	Identify *bool `yaml:"identify"`
	// TokenSecret names the caller's secret that is the bearer token of each call.
	TokenSecret string `yaml:"token_secret"`
	// ReadOnly has patterns for the tools that change nothing. If it is nil, the server's annotations count.
	ReadOnly []string `yaml:"read_only"`
	// Bind has, by pattern of tools, the arguments that the host sets, and from what.
	Bind map[string]map[string]string `yaml:"bind"`
}

// Identifies reports whether the server is told who makes each call.
func (s MCPServer) Identifies() bool { return s.Identify != nil && *s.Identify }

// CallerGives reports whether name is a secret whose value comes with each turn.
func (c *Config) CallerGives(name string) bool {
	secret, declared := c.Secrets[name]
	return declared && secret.Env == "" || c.isTokenSecret(name)
}

func (c *Config) isTokenSecret(name string) bool {
	for _, server := range c.MCP {
		if name != "" && server.TokenSecret == name {
			return true
		}
	}
	return false
}

// BoundContext lists the keys of the context from which some argument is set.
func (c *Config) BoundContext() (keys []string) {
	for _, server := range c.MCP {
		for _, arguments := range server.Bind {
			for _, origin := range arguments {
				if key, ok := strings.CutPrefix(origin, BindContext); ok {
					keys = append(keys, key)
				}
			}
		}
	}
	return keys
}

func (k checker) mcp(name string, server MCPServer) {
	path := "mcp." + name
	switch {
	case name == "" || strings.Contains(name, "/"):
		k.Faultf(path, "a server's name cannot be empty or have a /, since a tool is named server/tool")
	case server.InProcess:
		if len(server.Command) > 0 || server.URL != "" {
			k.Faultf(path, "in_process goes with neither command nor url")
		}
	case (len(server.Command) == 0) == (server.URL == ""):
		k.Faultf(path, "give either command or url")
	case server.URL != "" && (k.Has(path+".pass_env") || k.Has(path+".dir")):
		k.Faultf(path, "pass_env and dir go with command; a server at a url takes token_env")
	case server.URL == "" && server.TokenEnv != "":
		k.Faultf(path+".token_env", "this goes with url; a command takes pass_env")
	case server.URL == "":
		k.required(path+".command[0]", server.Command[0], "the program to run")
	}
	k.optional(path+".url", server.URL, checkURL)
	k.optional(path+".token_env", server.TokenEnv, checkVariable)
	for i, variable := range server.PassEnv {
		k.report(fmt.Sprintf("%s.pass_env[%d]", path, i), checkVariable(variable))
	}
	if server.TokenSecret != "" {
		k.tokenSecret(path+".token_secret", server)
	}
	for i, pattern := range server.ReadOnly {
		k.ownTool(fmt.Sprintf("%s.read_only[%d]", path, i), name, pattern)
	}
	for pattern, arguments := range server.Bind {
		k.ownTool(path+".bind."+pattern, name, pattern)
		for argument, origin := range arguments {
			if origin != BindUser && (!strings.HasPrefix(origin, BindContext) || origin == BindContext) {
				k.Faultf(path+".bind."+pattern+"."+argument, "expected user, or context.KEY for a key of the caller's context")
			}
		}
	}
}

func (k checker) ownTool(path, server, pattern string) {
	if strings.HasPrefix(pattern, server+"/") {
		k.Faultf(path, "name the tool without its server here")
	}
}

func (k checker) tokenSecret(path string, server MCPServer) {
	secret := k.c.Secrets[server.TokenSecret]
	address, _ := urls.Parse(server.URL)
	switch destination, err := urls.ParsePrefix(secret.For); {
	case server.URL == "":
		k.Faultf(path, "this goes with url; for any other server use identify or bind")
	case server.TokenEnv != "":
		k.Faultf(path, "token_env is the bearer token too; keep one of the two")
	case secret.Env != "":
		k.Faultf(path, "this secret has env, so it is the same for every user; use token_env, or remove its env")
	case err == nil && !address.MayBeUnder(destination):
		k.Faultf(path, "the server's url is not under this secret's `for`; widen that, or remove it")
	}
}
