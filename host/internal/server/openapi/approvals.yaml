paths:
  /v1/approvals:
    get:
      operationId: listApprovals
      tags: [approvals]
      summary: List approvals, the oldest first.
      parameters:
        - {name: status, in: query, schema: {type: string, enum: [pending, approved, denied, expired, cancelled, all], default: pending}}
        - {name: conversation, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [approvals]
                properties:
                  approvals: {type: array, items: {$ref: "#/components/schemas/Approval"}}
                  next: {$ref: "#/components/schemas/Next"}
  /v1/approvals/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getApproval
      tags: [approvals]
      summary: Read one approval.
      responses:
        "200":
          description: The approval.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Approval"}
    post:
      operationId: decide
      tags: [approvals]
      summary: Decide an approval, which starts a turn. One that is no longer pending, or is the user's, is a 409.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [decision]
              additionalProperties: false
              properties:
                decision: {type: string, enum: [approve, deny]}
                reason: {type: string, maxLength: 2000, description: For the trail. The agent and the user are told why it was denied.}
                secrets: {$ref: "#/components/schemas/Secrets"}
                stream: {type: boolean, default: false}
                background: {$ref: "#/components/schemas/Background"}
      responses:
        "200": {$ref: "#/components/responses/Turn"}
        "202": {$ref: "#/components/responses/Accepted"}
components:
  schemas:
    Decider: {type: string, enum: [approver, user]}
    HeldCall:
      type: object
      description: A tool with its arguments, or else an HTTP request, as it will be made. A move has none.
      properties:
        tool: {type: string}
        arguments: {type: object}
        method: {type: string}
        url: {type: string}
        headers: {type: object, additionalProperties: {type: string}}
        body: {type: string}
        body_base64: {type: string, contentEncoding: base64}
    Approval:
      type: object
      required: [id, conversation, turn, from, to, digest, message, why, status, by, created_at, expires_at]
      properties:
        id: {type: string}
        conversation: {type: string}
        turn: {type: integer}
        from: {type: string}
        to: {type: string, description: "The receiver of a move, or the agent that makes a call."}
        digest: {type: string, description: That of its module.}
        message: {type: string, description: The user's.}
        envelope: {type: object}
        why: {type: string, description: The rule that holds it.}
        by: {$ref: "#/components/schemas/Decider"}
        call: {$ref: "#/components/schemas/HeldCall"}
        caller:
          type: object
          description: What had reached the agent when it made the call. A move has none, and a listing leaves it out.
          required: [sources, influencers]
          properties:
            sources: {type: array, items: {type: string}}
            influencers: {type: array, items: {type: string}, description: The agents among them whom it does not trust.}
        status: {type: string, enum: [pending, approved, denied, expired, cancelled]}
        created_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time"}
        decided_at: {$ref: "#/components/schemas/Time"}
        decided_by: {type: string}
        reason: {type: string}
