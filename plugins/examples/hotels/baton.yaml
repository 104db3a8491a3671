# For `baton run`, `test` and `dev` in this folder. `baton test` plays both servers and the model itself.
# To chat, put in the addresses of your own, and add a model.
plugins: .
mcp:
  hotel: {url: "https://hotels.example/mcp"}
approvals:
  - {tool: hotel/book, by: user}
agents:
  hotels:
    config: {api: "https://hotels.example/v1"}
    grants: {model: true, kv: true, http: ["https://hotels.example/v1"], tools: [hotel/book]}
