paths:
  /v1/queue:
    get:
      operationId: listQueue
      tags: [staff]
      summary: List the escalated conversations, the one that was escalated longest ago first.
      parameters:
        - {name: waiting, in: query, description: Only those whose user waits for an answer., schema: {type: boolean, const: true}}
        - {name: conversation, in: query, description: Only the one with this id., schema: {type: string}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [queue]
                properties:
                  queue: {type: array, items: {$ref: "#/components/schemas/Escalation"}}
                  next: {$ref: "#/components/schemas/Next"}
  /v1/conversations/{id}/replies:
    parameters:
      - $ref: "#/components/parameters/Conversation"
    post:
      operationId: reply
      tags: [staff]
      summary: Answer the user of an escalated conversation, in a turn of its own. Any other conversation is a 409.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              anyOf: [{required: [text]}, {required: [attachments]}]
              additionalProperties: false
              properties:
                text: {type: string}
                attachments: {type: array, items: {$ref: "#/components/schemas/Upload"}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
  /v1/conversations/{id}/hand-back:
    parameters:
      - $ref: "#/components/parameters/Conversation"
    post:
      operationId: handBack
      tags: [staff]
      summary: End an escalation, and say who gets the user's next message. No agent answers now.
      description: A refusal is a 400 whose error lists `problems`. A conversation that is not escalated is a 409.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                to: {type: string, default: router, description: "An agent or a role. The router chooses by the envelope's task, or without one by the next message."}
                envelope: {type: object, description: Checked like an agent's. It is required unless `to` is the router.}
      responses:
        "200": {$ref: "#/components/responses/Result"}
components:
  schemas:
    Escalation:
      type: object
      required: [conversation, user, owner, since, waiting, last_turn, last_message]
      properties:
        conversation: {type: string}
        user: {type: string}
        owner: {type: string}
        since: {$ref: "#/components/schemas/Time"}
        waiting: {type: boolean, description: No reply follows the user's last message.}
        last_turn: {type: integer}
        last_message:
          type: object
          required: [turn, at, text]
          properties:
            turn: {type: integer}
            at: {$ref: "#/components/schemas/Time"}
            text: {type: string}
            data: {}
            attachments: {type: array, items: {$ref: "#/components/schemas/Attachment"}}
        ticket: {$ref: "#/components/schemas/Ticket"}
    Ticket:
      type: object
      description: Why a conversation is with the staff. One that an earlier release escalated has none.
      required: [turn, at, reason]
      properties:
        turn: {type: integer}
        at: {$ref: "#/components/schemas/Time"}
        from: {type: string, description: The agent that asked. The host has no name.}
        reason: {type: string}
        envelope: {type: object}
        inherited:
          type: array
          description: The constraints that were in force.
          items: {type: object, required: [from, constraint], properties: {from: {type: string}, constraint: {type: string}}}
        staff: {type: string, description: Who replied last.}
