# Baton's configuration. Every key is optional: to use one, delete the # in front of it.
# Paths are relative to this file, and ${NAME} is an environment variable.
# A running server reads this file once, so restart it after an edit.

# For a marketplace of strangers: an agent that has read another vendor's words writes nothing until
# the user says yes, tool servers are told who is asking, no plugin or model reads a card number or an
# IBAN, and an agent links only to what it is granted.
strict: true

# Any .wasm file in this folder serves as an agent, with no grants but those written below.
#plugins: plugins
# The database, with the trail and the installed modules. Keep it out of version control.
#data: .baton
# What `baton install` admitted, for `baton sync`. Keep it in version control.
#lock: baton.lock
# PostgreSQL in place of SQLite, for several replicas.
#database: ${DATABASE_URL}
# What the calls of all plugins may hold together. By default it is three quarters of the machine's, or the container's.
#memory: 2GiB

# A plugin from a registry needs a trusted key's signature. This asks the same of local files.
#require_signatures: true

# The agent that opens each conversation. Without one, the router chooses.
#entry: intake
# Who takes what no agent claims: an agent, or human, which tells the webhook.
#fallback: general
# A vendor's agent hands off to a role, which by default is the agent of that name.
#roles:
#  account: acme-accounts

# Any server that speaks OpenAI's protocol. The router and the agents can do without one.
#model:
#  base_url: http://localhost:11434/v1
#  name: qwen3
#  api_key_env: OPENAI_API_KEY
# For a provider with rules of its own: the API (chat or responses), and parameters to add or leave out.
#  api: chat
#  extra: {reasoning_effort: low}
#  omit: [stream_options]

# When to ask the model where a message belongs (never, unsure or always), and what to do when an
# agent answers outside its scope (off, flag or divert).
#router:
#  use_model: unsure
#  watch: flag

# The size of an envelope in tokens, the handoffs in one turn, and what follows one that an agent
# cannot repair (route, human or fail).
#handoff:
#  token_budget: 2000
#  max_hops: 8
#  on_defect: route

# Tool servers. bind sets an argument from what your application says of the user.
#mcp:
#  air:
#    url: https://air.example.com/mcp
#    bind: {"*": {customer: context.customer_id}}

# Values that plugins and models read as placeholders, and the tools and URLs that get them.
#mask:
#  card: {to: [air/pay]}
#  email: {agents: [billing]}
# Sources that must not reach an agent with such a destination. `baton flows` lists what can.
#forbid:
#  - {from: "tool:air/*", to: "http:ads.example.com"}
# Plugins that judge messages, replies, envelopes or calls.
#guards:
#  - {plugin: on-topic, at: [message]}

# Moves and calls that wait for an approver or for the user, and where to announce them.
#approvals:
#  - {from: "*", to: refunds}
#  - {tool: "air/cancel_*", by: user}
#webhook:
#  url: https://desk.example.com/baton
#  secret_env: WEBHOOK_SECRET

# The host puts a secret into an agent's requests to this address only. The agent never sees it.
#secrets:
#  billing_key: {env: BILLING_KEY, for: "https://api.example.com/"}

# Where `baton serve` listens. Any address but loopback needs `baton keys add`.
#server:
#  listen: 127.0.0.1:8080

# For every agent. timeout is by the clock, and cpu is the plugin's own work.
#defaults:
#  limits: {memory: 64MiB, timeout: 60s, cpu: 5s}

# For one agent. Grants here replace those agreed to at install.
#agents:
#  billing:
#    grants:
#      model: true
#      http: ["https://api.example.com/v2/"]
#      secrets: {api_key: billing_key}
#    config: {currency: EUR}
