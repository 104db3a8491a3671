paths:
  /v1/router/review:
    get:
      operationId: reviewRouting
      tags: [router]
      summary: List the messages that the router has most to learn from, grouped, each with a proposal.
      parameters:
        - {name: since, in: query, description: By default 30 days ago., schema: {$ref: "#/components/schemas/Time"}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 20}}
        - $ref: "#/components/parameters/Org"
      responses:
        "200":
          description: The most instructive groups first.
          content:
            application/json:
              schema:
                type: object
                required: [groups, more, turns, since, partial]
                properties:
                  groups: {type: array, items: {$ref: "#/components/schemas/ReviewGroup"}}
                  more: {type: integer, description: The groups beyond the limit.}
                  turns: {type: integer, description: The turns that were read.}
                  since: {$ref: "#/components/schemas/Time"}
                  partial: {type: boolean, description: Whether a limit left some of the period's messages out.}
  /v1/router/labels:
    get:
      operationId: listLabels
      tags: [router]
      summary: List the labels and the dismissals, the newest first.
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Org"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [labels]
                properties:
                  labels: {type: array, items: {$ref: "#/components/schemas/Label"}}
                  next: {$ref: "#/components/schemas/Next"}
    post:
      operationId: decideLabels
      tags: [router]
      summary: Accept, correct, dismiss or remove labels. The batch is stored whole or not at all, and the router is trained once.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [decisions]
              additionalProperties: false
              properties:
                decisions:
                  type: array
                  minItems: 1
                  maxItems: 500
                  items:
                    type: object
                    required: [id, action]
                    additionalProperties: false
                    properties:
                      id: {type: string, description: A group's or a label's. Only a group's can be accepted.}
                      action: {type: string, enum: [accept, assign, nobody, dismiss, remove]}
                      agent: {type: string, description: With assign alone.}
      responses:
        "200":
          description: What each message has become, in the order of the decisions.
          content:
            application/json:
              schema:
                type: object
                required: [labels]
                properties:
                  labels: {type: array, items: {$ref: "#/components/schemas/Label"}}
components:
  schemas:
    ReviewGroup:
      type: object
      required: [id, text, conversation, others, messages, users, verdict, why]
      properties:
        id: {type: string, description: It names the message and the proposal.}
        text: {type: string, description: "The message that a decision labels, with {{KIND}} for each masked value."}
        conversation: {type: string}
        org: {type: string, description: The id of the organisation whose messages they are.}
        others: {type: array, items: {type: string}, description: Up to three other wordings.}
        messages: {type: integer}
        users: {type: integer}
        verdict: {type: string, enum: [agent, nobody], description: The proposal.}
        agent: {type: string}
        why: {type: string}
    Label:
      type: object
      required: [id, verdict, text, conversation, by, at]
      properties:
        id: {type: string}
        verdict: {type: string, enum: [agent, nobody, dismissed, removed]}
        agent: {type: string}
        text: {type: string}
        conversation: {type: string}
        org: {type: string, description: The id of the organisation whose router learns it.}
        idle: {type: string, description: Why the router does not learn from it now.}
        by: {type: string}
        at: {$ref: "#/components/schemas/Time"}
