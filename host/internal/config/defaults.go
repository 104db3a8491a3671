package config

import "time"

// The defaults of what a file may hold any number of.
const (
	DefaultApprovalExpiry = 24 * time.Hour
	DefaultMCPTimeout     = 30 * time.Second
)

var defaultModelAttachments = MediaTypes{"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf", "text/*", "application/json"}

// Default returns the configuration of an empty file, its paths still relative.
func Default() *Config {
	return &Config{
		Plugins:     "plugins",
		Data:        ".baton",
		Lock:        "baton.lock",
		Engine:      "wazero",
		IdleTimeout: 30 * time.Minute,
		Router:      Router{UseModel: UseModelUnsure, Watch: WatchFlag, Demote: Demote{Breaches: 8, Window: 12}},
		Handoff:     Handoff{TokenBudget: 2000, MaxHops: 8, OnDefect: OnDefectRoute},
		Turn: TurnLimits{
			Timeout:       5 * time.Minute,
			MessageSize:   32 << 10,
			HostCalls:     1000,
			ModelCalls:    32,
			Tokens:        400_000,
			DelegateDepth: 3,
			DelegateWidth: 8,
			Delegations:   32,
			Waits:         16,
			Background:    1000,
		},
		Attachments: AttachmentLimits{Size: 16 << 20, PerMessage: 8, MessageSize: 20 << 20, PerConversation: 100, ConversationSize: 128 << 20},
		Replies: Replies{
			Unrouted:        "Sorry, I can't help with that. Here is what I can help with:",
			Failed:          "Sorry, something went wrong on our side. Please try again.",
			Reset:           "Let's start again. What can I help you with?",
			Forgotten:       "The assistants can no longer read this conversation. What can I help you with?",
			Blocked:         "Sorry, I can't help with that.",
			Done:            "That's done. Is there anything else I can help with?",
			PendingApproval: "A person needs to approve this first. I'll carry on once they have decided.",
			NotApproved:     "Sorry, that wasn't approved, so I haven't gone ahead.",
			Escalated:       "I've passed this to a person, who will take it from here.",
			WithStaff:       "Your message has been passed on.",
			HandedBack:      "You are talking to the assistant again.",
			PendingInChat:   "Write again after that to see the outcome. Asking for something else sooner withdraws the request.",
			EscalatedInChat: "To talk to the assistant again, send /reset.",
			Confirm:         "{agent} needs your permission for this:",
			ConfirmHow:      `Answer "yes" to go ahead, or "no".`,
			StillWaiting:    "Your request is still waiting for a person's approval. I'll carry on once they have decided.",
			NotWaiting:      "That request is no longer waiting for your answer, so this answer has changed nothing.",
			Withdrawn:       "I've withdrawn the request that was waiting for approval.",
			Denied:          "The person who reviewed this said no:",
			Working:         "I'm still working on your last message. Please send this one again when that is done.",
		},
		Answers:  defaultAnswers(),
		Audit:    Audit{CheckpointEvery: time.Hour},
		Server:   defaultServer(),
		Defaults: defaultAgent(),
	}
}

func defaultAgent() Agent {
	return Agent{
		History: History{Last: new(20), Others: new(false)},
		Limits:  Limits{Memory: 64 << 20, Timeout: time.Minute, CPU: 5 * time.Second, StoredPerDay: 16 << 30, KVKeys: 1000, KVSize: 1 << 20},
	}
}

// fillEntries gives defaults to the entries of lists and maps, which Default cannot know.
func (c *Config) fillEntries() {
	for i, rule := range c.Approvals {
		c.Approvals[i] = rule.WithDefaults()
	}
	for name, server := range c.MCP {
		c.MCP[name] = overlay(MCPServer{Dir: ".", Timeout: DefaultMCPTimeout}, server)
	}
}
