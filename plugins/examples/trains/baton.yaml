# For `baton run`, `test` and `dev` in this folder. `baton test` plays both servers and the model itself.
# To chat, put in the addresses of your own, and add a model.
plugins: .
mcp:
  rail: {url: "https://rail.example/mcp"}
approvals:
  - {tool: rail/book, by: user}
agents:
  trains:
    config: {api: "https://rail.example/v1"}
    grants: {model: true, kv: true, http: ["https://rail.example/v1"], tools: [rail/book]}
