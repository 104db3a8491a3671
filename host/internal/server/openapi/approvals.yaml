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
      summary: Decide an approval, which starts a turn. One that is no longer pending is a 409.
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
                reason: {type: string, maxLength: 2000, description: For the trail. A sender is told why it was denied.}
                stream: {type: boolean, default: false}
      responses:
        "200": {$ref: "#/components/responses/Turn"}
components:
  schemas:
    Approval:
      type: object
      required: [id, conversation, turn, from, to, digest, message, why, status, created_at, expires_at]
      properties:
        id: {type: string}
        conversation: {type: string}
        turn: {type: integer}
        from: {type: string}
        to: {type: string}
        digest: {type: string, description: That of the receiver's module.}
        message: {type: string, description: The user's.}
        envelope: {type: object}
        why: {type: string, description: The rule that holds the move.}
        status: {type: string, enum: [pending, approved, denied, expired, cancelled]}
        created_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time"}
        decided_at: {$ref: "#/components/schemas/Time"}
        decided_by: {type: string}
        reason: {type: string}
