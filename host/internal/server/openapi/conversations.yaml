paths:
  /v1/conversations:
    get:
      operationId: listConversations
      tags: [conversations]
      summary: List or search conversations, the latest first. A chat key gets only its own.
      parameters:
        - {name: search, in: query, description: "Words that were all said, or part of the id or the user. At most 512 bytes.", schema: {type: string}}
        - {name: user, in: query, schema: {type: string}}
        - {name: agent, in: query, description: An agent that took part., schema: {type: string}}
        - {name: status, in: query, description: The last turn's., schema: {type: string}}
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Org"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page. That of a search may be short or empty, and still have a next.
          content:
            application/json:
              schema:
                type: object
                required: [conversations]
                properties:
                  conversations: {type: array, items: {$ref: "#/components/schemas/Conversation"}}
                  next: {$ref: "#/components/schemas/Next"}
  /v1/conversations/{id}:
    parameters:
      - $ref: "#/components/parameters/Conversation"
    get:
      operationId: getConversation
      tags: [conversations]
      summary: Read a conversation, with its first 100 turns.
      responses:
        "200":
          description: The conversation. If `last_turn` is past its turns, listTurns has the rest.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Conversation"
                  - type: object
                    required: [turns]
                    properties:
                      turns: {type: array, items: {$ref: "#/components/schemas/Turn"}}
    delete:
      operationId: eraseConversation
      tags: [conversations]
      summary: Erase a conversation's content. A tombstone stays on the trail.
      responses:
        "200": {$ref: "#/components/responses/Erased"}
  /v1/conversations/{id}/events:
    parameters:
      - $ref: "#/components/parameters/Conversation"
    get:
      operationId: listConversationEvents
      tags: [conversations]
      summary: Read a conversation's trail. A chat key gets no payloads.
      parameters:
        - {name: kind, in: query, description: "Kinds of event, joined by commas.", schema: {type: string}}
        - {name: agent, in: query, schema: {type: string}}
        - {name: turn, in: query, schema: {type: integer, minimum: 1}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200": {$ref: "#/components/responses/Events"}
  /v1/users/{user}:
    delete:
      operationId: eraseUser
      tags: [conversations]
      summary: Erase a user's conversations, and what agents keep for the user.
      description: A chat key erases its own user of that name, and an admin that of every owner unless it names one.
      parameters:
        - {name: user, in: path, required: true, schema: {type: string, maxLength: 200}}
        - $ref: "#/components/parameters/Owner"
      responses:
        "200": {$ref: "#/components/responses/Erased"}
components:
  parameters:
    Conversation:
      name: id
      in: path
      required: true
      description: Yours to choose. All keys share one space of ids, so make it hard to guess.
      schema: {type: string, minLength: 1, maxLength: 200}
    Owner: {name: owner, in: query, description: A key's owner. It is ignored for a chat key., schema: {type: string}}
  responses:
    Erased:
      description: How many conversations were erased.
      content:
        application/json:
          schema: {type: object, required: [erased], properties: {erased: {type: integer}}}
    Events:
      description: One page, in order.
      content:
        application/json:
          schema:
            type: object
            required: [events]
            properties:
              events: {type: array, items: {$ref: "#/components/schemas/Event"}}
              next: {$ref: "#/components/schemas/Next"}
  schemas:
    Conversation:
      type: object
      required: [id, user, owner, active, status, last_turn, created_at, updated_at]
      properties:
        id: {type: string}
        user: {type: string}
        owner: {type: string, description: "That of the key which began it, or empty."}
        active: {type: string, description: "The pointer, or empty."}
        status: {type: string, description: The last turn's.}
        last_turn: {type: integer}
        working: {type: boolean, description: Set while its next turn runs in the background.}
        snippet:
          type: object
          description: Only in a listing, where a search found its words.
          required: [turn, speaker, parts]
          properties:
            turn: {type: integer}
            speaker: {type: string, description: "user, assistant or staff."}
            parts:
              type: array
              description: Plain text, to be joined. Those with match set are what was asked for.
              items: {type: object, required: [text], properties: {text: {type: string}, match: {type: boolean}}}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    Event:
      type: object
      required: [conversation, seq, turn, kind, at, digest, hash]
      properties:
        conversation: {type: string}
        seq: {type: integer}
        turn: {type: integer}
        kind: {type: string}
        agent: {type: string}
        at: {$ref: "#/components/schemas/Time"}
        salt: {type: string, contentEncoding: base64}
        digest: {type: string, contentEncoding: base64}
        hash: {type: string, contentEncoding: base64}
        payload: {type: object, description: Absent once erased.}
