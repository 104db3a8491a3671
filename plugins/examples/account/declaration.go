package main

import (
	"encoding/json"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
)

var identity = abi.Identity{
	Name: "account", Version: "1.0.0", Vendor: desk.Vendor,
	Description: "API keys, team members, the plan tier and signing in.",
	Needs:       abi.Needs{Model: true, KV: true, Context: []string{"account_id"}},
}

var scope = abi.Scope{
	Topics: []abi.Topic{
		{Topic: "api_keys", Description: "Listing, creating, rotating and revoking API keys and access tokens", Examples: []string{
			"list my API keys", "revoke the staging key", "I need a new access token", "our secret key leaked on GitHub",
			"when do API keys expire?", "regenerate the production credentials", "are the keys still valid after the plan ends?",
			"which key was used most recently?", "delete an old token", "create another API key",
			"where can I find my API key?", "a token was exposed and must be disabled", "how many keys can I generate?",
		}},
		{Topic: "members", Description: "Team members, invitations, seats and roles", Examples: []string{
			"who is on my team?", "invite a colleague", "remove a user who left the company", "make a teammate an admin",
			"how many seats are free?", "who has access to our workspace?", "change a member's role and permissions",
			"who is the owner of the organisation?", "give my coworker access",
			"add another person to the account", "deactivate an employee", "resend the invitation to our new hire",
		}},
		{Topic: "plan_tier", Description: "Which plan tier the account has, its limits, upgrades and downgrades", Examples: []string{
			"which plan am I on?", "upgrade us to Business", "downgrade to the Starter tier", "what does my tier include?",
			"compare the plans", "we have outgrown our quota and need a higher tier", "switch to a smaller package",
			"is there an enterprise plan?",
			"what are the limits of the Team plan?", "move us to a higher plan", "what is the difference between Starter and Business?",
		}},
		{Topic: "sign_in", Description: "Passwords, two-factor authentication and the profile", Examples: []string{
			"reset my password", "I cannot log in", "turn on two-factor authentication", "I am locked out of my account",
			"change the email address on my profile", "I lost the phone with my authenticator app", "do you support single sign-on?",
			"my login does not work", "update my username",
			"enable 2FA or MFA", "the verification code is not accepted when I sign in", "I forgot my login details",
		}},
	},
	Accepts: json.RawMessage(`{"type":"object","required":["account_id"],"properties":{
		"account_id":{"type":"string"},
		"plan_ends_on":{"type":"string","description":"YYYY-MM-DD, if the user is cancelling"}}}`),
}

var transfers = abi.Transfers{
	Transfers: []abi.Transfer{desk.ToBilling, desk.ToTechSupport},
	Otherwise: abi.TargetRouter,
	Done:      "The user's account question is settled, and they have thanked us or said goodbye.",
}

var rules = []desk.Rule{
	{Topic: "api_keys", Cues: []string{"key", "keys", "token*", "credential*", "rotat*", "revok*"}},
	desk.GoodsElsewhere,
	{To: "billing", Cues: desk.BillingCues},
	{Topic: "sign_in", Cues: []string{"password*", "log in", "login", "sign in", "sign on", "sso", "2fa", "two factor", "locked out", "authenticator", "username", "profile", "my email"}},
	{Topic: "plan_tier", Cues: []string{"upgrad*", "downgrad*", "tier*", "starter", "enterprise", "business plan", "quota"}},
	{Topic: "members", Cues: []string{"member*", "teammate*", "colleague*", "coworker*", "invit*", "seat*", "admin*", "owner", "role*", "my team", "our team", "user", "users", "has access"}},
	{To: "billing", Cues: []string{"cancel*"}},
	{To: "tech-support", Cues: desk.TechCues},
	{Topic: "plan_tier", Cues: []string{"which plan", "what plan", "my plan", "our plan", "plans", "package"}},
}
