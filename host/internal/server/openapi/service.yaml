paths:
  /v1/me:
    get:
      operationId: getMe
      tags: [service]
      summary: Say who is calling. A 401 means that keys are needed.
      responses:
        "200":
          description: Without keys, the caller is an admin.
          content:
            application/json:
              schema:
                type: object
                required: [role, keys_required]
                properties:
                  role: {type: string, enum: [chat, staff, approver, auditor, admin]}
                  keys_required: {type: boolean}
                  key: {$ref: "#/components/schemas/Key"}
  /v1/agents:
    get:
      operationId: listAgents
      tags: [agents]
      summary: List the agents that are serving.
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema:
                type: object
                required: [agents]
                properties:
                  agents: {type: array, items: {$ref: "#/components/schemas/Agent"}}
  /v1/usage:
    get:
      operationId: getUsage
      tags: [service]
      summary: Sum what the agents used over whole UTC days, on all replicas.
      parameters:
        - {name: since, in: query, description: "The first day: a date, or days ago such as 7d.", schema: {type: string}}
        - {name: until, in: query, description: "The last day, likewise.", schema: {type: string}}
        - $ref: "#/components/parameters/Owner"
        - $ref: "#/components/parameters/Org"
        - {name: by, in: query, description: "What `lines` are summed by: day, org, signer, agent or version, or several with commas. With day, `since` is required, and the period has 366 days at most.", schema: {type: string, examples: ["org,signer"]}}
        - {name: format, in: query, description: "csv gives the lines alone, by agent unless `by` is set.", schema: {type: string, enum: [json, csv]}}
      responses:
        "200":
          description: The sums.
          content:
            text/csv: {schema: {type: string}}
            application/json:
              schema:
                type: object
                required: [agents, vendors, total, edges]
                properties:
                  agents: {type: array, items: {$ref: "#/components/schemas/Spent"}}
                  vendors: {type: array, items: {$ref: "#/components/schemas/Spent"}}
                  lines: {type: array, items: {$ref: "#/components/schemas/Spent"}}
                  total: {$ref: "#/components/schemas/Spent"}
                  since: {type: string, format: date, description: "By day, the first day. A day on which nothing was used has no line."}
                  until: {type: string, format: date, description: "By day, the last day."}
                  incomplete_until: {type: string, format: date, description: "With `owner`, the day up to which an earlier release kept no sums by owner."}
                  edges:
                    type: array
                    items:
                      type: object
                      required: [from, to, via, count]
                      properties: {from: {type: string}, to: {type: string}, via: {type: string}, count: {type: integer}}
  /metrics:
    get:
      operationId: getMetrics
      tags: [service]
      summary: This replica's metrics, for Prometheus.
      responses:
        "200":
          description: The text format.
          content:
            text/plain: {schema: {type: string}}
  /healthz:
    get:
      operationId: getHealth
      tags: [service]
      summary: Answer while the process lives.
      responses:
        "200": {$ref: "#/components/responses/Probe"}
  /readyz:
    get:
      operationId: getReadiness
      tags: [service]
      summary: Answer 200 while the database answers and takes writes, and otherwise 503.
      responses:
        "200": {$ref: "#/components/responses/Probe"}
  /openapi.json:
    get:
      operationId: getOpenAPI
      tags: [service]
      summary: This document.
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/json: {schema: {type: object, required: [openapi, paths]}}
components:
  responses:
    Probe:
      description: All is well.
      content:
        application/json:
          schema: {type: object, required: [status], properties: {status: {const: ok}}}
  schemas:
    Key:
      type: object
      required: [id, name, role, owner, created_at]
      properties:
        id: {type: string}
        name: {type: string}
        role: {type: string}
        owner: {type: string}
        org: {type: string, description: The id of the organisation to which the key is confined.}
        requests_per_minute: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        revoked_at: {$ref: "#/components/schemas/Time"}
    Agent:
      type: object
      description: An auditor or admin gets all that `baton agents --json` prints, and others only what is named here.
      required: [name, version, mode, scope]
      properties:
        name: {type: string}
        version: {type: string}
        description: {type: string}
        vendor: {type: string}
        mode: {type: string, examples: [declared, routed]}
        scope: {type: object}
        remote:
          type: object
          description: Present if the agent runs elsewhere. Only auditors and admins are told where.
          required: [sandboxed]
          properties: {sandboxed: {const: false}, endpoint: {type: string}, protocol: {type: string}}
        require: {type: array, items: {type: string}, description: "The optional fields that an envelope for it must have. For staff, auditors and admins."}
    Spent:
      type: object
      required: [turns, model_calls, tool_calls, tokens_in, tokens_out, fuel, defects, failures, breaches, denials, tokens_estimated, stored_bytes]
      properties:
        day: {type: string, format: date}
        org: {type: string}
        org_id: {type: string, description: It tells an organisation from a removed one of its name.}
        agent: {type: string}
        version: {type: string}
        digest: {type: string}
        vendor:
          type: string
          description: >-
            The account: the operator's name for the key that signed the agent, or else that key's id, `unsigned:AGENT`, or `unrecorded:AGENT`
            for what an earlier release counted. It is empty for the router, and on a line by organisation alone.
        signer: {type: string, description: The id of that key.}
        stated_vendor: {type: string, description: What the agent calls its vendor. Nothing is summed by it.}
        tool_calls: {type: integer}
        turns: {type: integer, description: A turn counts once for each agent that took part.}
        model_calls: {type: integer}
        tokens_in: {type: integer}
        tokens_out: {type: integer}
        fuel: {type: integer}
        defects: {type: integer}
        failures: {type: integer}
        breaches: {type: integer}
        denials: {type: integer}
        tokens_estimated: {type: integer, description: The part of the tokens that no provider reported.}
        stored_bytes: {type: integer, description: What was added to the trail.}
