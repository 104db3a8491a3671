paths:
  /v1/chat/completions:
    post:
      operationId: createChatCompletion
      tags: [openai]
      summary: Take a turn in OpenAI's protocol. Errors are in its shape too.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [model, messages]
              properties:
                model: {type: string, description: "`baton` is the marketplace, and `baton/NAME` starts at one agent."}
                messages: {type: array, items: {type: object}}
                stream: {type: boolean}
      responses:
        "200":
          description: A completion, or its chunks.
          content:
            application/json: {schema: {type: object, required: [id, object, model, choices]}}
            text/event-stream: {schema: {type: string}}
  /v1/responses:
    post:
      operationId: createResponse
      tags: [openai]
      summary: Take a turn in OpenAI's Responses protocol. Errors are in its shape too.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [model, input]
              properties:
                model: {type: string, description: "`baton` is the marketplace, and `baton/NAME` starts at one agent."}
                input: {type: [string, array], items: {type: object}}
                previous_response_id: {type: [string, "null"]}
                stream: {type: boolean}
      responses:
        "200":
          description: A response, or its events.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ModelResponse"}
            text/event-stream: {schema: {type: string}}
  /v1/responses/{response}:
    get:
      operationId: getResponse
      tags: [openai]
      summary: Read a response of this key's again.
      parameters:
        - {name: response, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The response.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ModelResponse"}
  /v1/models:
    get:
      operationId: listModels
      tags: [openai]
      summary: List the marketplace and its agents as models.
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Model"}}
  /v1/models/{model}:
    get:
      operationId: getModel
      tags: [openai]
      summary: Read one model.
      parameters:
        - {name: model, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The model.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Model"}
  /.well-known/agent-card.json:
    get:
      operationId: getAgentCard
      tags: [a2a]
      summary: The A2A card, whose skills are the agents' scopes.
      responses:
        "200":
          description: The card.
          content:
            application/json: {schema: {type: object, required: [name, skills]}}
  /a2a:
    post:
      operationId: callA2A
      tags: [a2a]
      summary: A2A over JSON-RPC. A context is a conversation.
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [jsonrpc, method]}}
      responses:
        "200":
          description: A JSON-RPC response, or a stream of them.
          content:
            application/json: {schema: {type: object, required: [jsonrpc]}}
            text/event-stream: {schema: {type: string}}
  /mcp:
    post:
      operationId: callMCP
      tags: [mcp]
      summary: The Model Context Protocol over streamable HTTP, with the tools `send_message` and `read_conversation`.
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [jsonrpc, method]}}
      responses:
        "200":
          description: A JSON-RPC response, after any notifications of progress.
          content:
            application/json: {schema: {type: object, required: [jsonrpc]}}
            text/event-stream: {schema: {type: string}}
        "202":
          description: A notification was taken.
        4XX:
          description: A refusal as a JSON-RPC error, whose `data.code` is the usual code. So is a 5XX.
          content:
            application/json: {schema: {type: object, required: [jsonrpc, error]}}
            text/plain: {schema: {type: string}}
components:
  schemas:
    Model: {type: object, required: [id, object], properties: {id: {type: string}}}
    ModelResponse: {type: object, required: [id, object, status, output], properties: {id: {type: string}}}
