paths:
  /v1/conversations/{id}/turns:
    parameters:
      - $ref: "#/components/parameters/Conversation"
    post:
      operationId: takeTurn
      tags: [turns]
      summary: Take a turn. The first creates the conversation.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              anyOf: [{required: [message]}, {required: [data]}, {required: [attachments]}, {required: [decision]}]
              additionalProperties: false
              properties:
                message: {type: string, description: It may be empty beside data or an attachment.}
                data: {description: "Any JSON for the agent, such as a click on a widget."}
                attachments: {type: array, items: {$ref: "#/components/schemas/Upload"}}
                user: {type: string, description: "Scoped to the key. By default the conversation's user, or its id."}
                agent: {type: string, description: The agent that must take the turn.}
                context: {type: object, description: What you know of the user. An agent sees the keys that it is granted.}
                secrets: {$ref: "#/components/schemas/Secrets"}
                decision: {type: string, enum: [approve, deny], description: "In place of a message, the user's answer to the host's question."}
                approval: {type: string, description: The id of the approval that the decision is for.}
                stream: {type: boolean, default: false}
                background: {$ref: "#/components/schemas/Background"}
      responses:
        "200": {$ref: "#/components/responses/Turn"}
        "202": {$ref: "#/components/responses/Accepted"}
    get:
      operationId: listTurns
      tags: [turns]
      summary: Read the turns after one, and wait for the next if there are none.
      parameters:
        - {name: after, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 100}}
        - {name: wait, in: query, description: Seconds to wait., schema: {type: integer, minimum: 0, maximum: 60, default: 0}}
      responses:
        "200":
          description: The turns in order, which are none if the wait ran out.
          content:
            application/json:
              schema:
                type: object
                required: [turns, last_turn]
                properties:
                  turns: {type: array, items: {$ref: "#/components/schemas/Turn"}}
                  last_turn: {type: integer}
  /v1/conversations/{id}/reset:
    parameters:
      - $ref: "#/components/parameters/Conversation"
    post:
      operationId: reset
      tags: [turns]
      summary: Clear the pointer, the agents' states and any escalation, in a turn of its own.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                user: {type: string, description: "If the conversation is another user's, nothing is reset and the answer is a 409."}
      responses:
        "200": {$ref: "#/components/responses/Result"}
components:
  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: A repeat of the request in this conversation returns the first result, or goes on with a turn that was cut short.
      schema: {type: string, maxLength: 200}
  responses:
    Result:
      description: The turn.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Result"}
    Accepted:
      description: A background turn, which is sure to end. Read it with `listTurns`.
      content:
        application/json:
          schema:
            type: object
            required: [conversation, turn]
            properties: {conversation: {type: string}, turn: {type: integer, minimum: 1}}
    Turn:
      description: The stored turn, also when its agent failed. With `stream`, its events, ending in `result` or `error`.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Result"}
        text/event-stream:
          schema: {type: string}
          x-events:
            text: {$ref: "#/components/schemas/TextEvent"}
            route: {$ref: "#/components/schemas/RouteEvent"}
            handoff: {$ref: "#/components/schemas/HandoffEvent"}
            progress: {$ref: "#/components/schemas/ProgressEvent"}
            defect: {$ref: "#/components/schemas/Defect"}
            result: {$ref: "#/components/schemas/Result"}
            error: {$ref: "#/components/schemas/Error"}
  schemas:
    Secrets:
      type: object
      additionalProperties: {type: string}
      description: This turn's values for the secrets that a caller gives. They are never stored.
    Background: {type: boolean, default: false, description: "Answer with 202 at once, and run the turn without its caller."}
    Via: {type: string, enum: [direct, entry, router, pointer, transfer, divert, fallback, approval, return]}
    Result:
      type: object
      required: [conversation, turn, status, agent, active, text, path, defects, usage]
      properties:
        conversation: {type: string}
        turn: {type: integer, minimum: 1}
        status:
          type: string
          enum: [ok, unrouted, pending_approval, escalated, blocked, failed, working]
          description: With `working` the message was not taken, since the turn of this number is running in the background.
        agent: {type: string, description: "The agent whose answer, or failure, ended the turn. It is `human` in a turn of the staff's."}
        active: {type: string, description: "The pointer after the turn, or empty."}
        text: {type: string}
        data: {description: What the agent has for the calling application.}
        transfer_data: {type: object, description: "By agent, the data that came with its transfer."}
        attachments: {type: array, description: The files for the user., items: {$ref: "#/components/schemas/Attachment"}}
        path:
          type: array
          items:
            type: object
            required: [agent, via]
            properties: {agent: {type: string}, via: {$ref: "#/components/schemas/Via"}}
        delegations:
          type: array
          items:
            type: object
            required: [from, to, status]
            properties: {from: {type: string}, to: {type: string}, status: {type: string}}
        defects: {type: array, items: {$ref: "#/components/schemas/Defect"}}
        approval:
          type: object
          required: [id, expires_at]
          properties:
            id: {type: string}
            expires_at: {$ref: "#/components/schemas/Time"}
            by: {$ref: "#/components/schemas/Decider"}
            call: {$ref: "#/components/schemas/HeldCall"}
        usage:
          type: object
          required: [model_calls, router_calls, router_model_calls, tokens_in, tokens_out]
          properties:
            model_calls: {type: integer}
            router_calls: {type: integer}
            router_model_calls: {type: integer}
            tokens_in: {type: integer}
            tokens_out: {type: integer}
    Defect:
      type: object
      required: [agent, code, field, message]
      properties: {agent: {type: string}, code: {type: string}, field: {type: string}, message: {type: string}}
    Turn:
      allOf:
        - $ref: "#/components/schemas/Result"
        - type: object
          required: [parent, at, cause, message]
          properties:
            parent: {type: integer, description: "The turn that this one follows, or 0."}
            at: {$ref: "#/components/schemas/Time"}
            cause: {type: string, enum: [message, reset, forget, approval, reminder, reply, hand_back], description: The last two are a person's.}
            message: {type: string}
            message_data: {description: The data that came with the message.}
            message_attachments: {type: array, items: {$ref: "#/components/schemas/Attachment"}}
            staff: {type: string, description: The name of the key that replied or handed back. A chat key is not shown it.}
            answer: {type: string, description: What the user said to decide the approval that started the turn.}
            parts:
              type: array
              items:
                type: object
                required: [agent]
                properties: {agent: {type: string}, text: {type: string}, transferred_to: {type: string}}
    TextEvent:
      type: object
      description: The pieces add up to the result's text. The agent is empty for the host's own words.
      required: [agent, text]
      properties: {agent: {type: string}, text: {type: string}}
    ProgressEvent:
      type: object
      description: What a tool says of a call that is running.
      required: [agent, tool, progress]
      properties: {agent: {type: string}, tool: {type: string}, progress: {type: number}, total: {type: number}, message: {type: string}}
    RouteEvent:
      type: object
      description: The host chose an agent, or nobody. Only an admin is shown `decision` and `watch`.
      required: [agent, via]
      properties:
        agent: {type: string}
        via: {$ref: "#/components/schemas/Via"}
        from: {type: string}
        decision: {$ref: "#/components/schemas/RouterDecision"}
        watch: {$ref: "#/components/schemas/RouterDecision"}
    RouterDecision:
      type: object
      required: [agent, tier, confidence, reason]
      properties: {agent: {type: string}, tier: {type: string}, confidence: {type: number}, reason: {type: string}}
    HandoffEvent:
      type: object
      description: A crossing was acknowledged. Only an admin is shown `role`, `tokens` and `envelope`.
      required: [from, to, ack_by, delegation]
      properties:
        from: {type: string}
        to: {type: string}
        ack_by: {type: string, enum: [receiver, host]}
        delegation: {type: boolean}
        role: {type: string}
        tokens: {type: integer}
        envelope: {type: object}
