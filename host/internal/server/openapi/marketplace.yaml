paths:
  /v1/marketplace:
    get:
      operationId: getMarketplace
      tags: [marketplace]
      summary: List every agent, disabled ones too, with the transfer graph.
      responses:
        "200":
          description: The marketplace.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Marketplace"}
  /v1/marketplace/findings:
    get:
      operationId: listFindings
      tags: [marketplace]
      summary: What `baton check` finds between the agents.
      responses:
        "200":
          description: All the findings, errors first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Findings"}
  /v1/flows:
    get:
      operationId: listFlows
      tags: [marketplace]
      summary: What data can go where, as `baton flows --json` prints it.
      parameters:
        - {name: agent, in: query, schema: {type: string}, description: "Only what can leave through this agent, or through `router`. One that is not serving is a 404."}
      responses:
        "200":
          description: Every flow, in the order of their sources. There are about as many as sources times sinks.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Flows"}
  /v1/flows/overview:
    get:
      operationId: getFlowsOverview
      tags: [marketplace]
      summary: The flows, folded for a reader, with what `forbid` stops.
      parameters:
        - {name: agent, in: query, schema: {type: string}, description: "Only what can leave through this agent, or through `router`. One that is not serving is a 404."}
        - {name: source, in: query, schema: {type: string}, description: Only this source. One that nobody reads is a 404.}
      responses:
        "200":
          description: How each bundle of sources fares at each group of sinks.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FlowsOverview"}
  /v1/agents/{name}/diff:
    parameters:
      - $ref: "#/components/parameters/AgentName"
    get:
      operationId: compareVersions
      tags: [marketplace]
      summary: How two kept versions of an installed agent differ. If one is revoked, or there is no earlier one, it is a 409.
      parameters:
        - {name: to, in: query, schema: {type: string}, description: "A version, digest, or # and serial. By default the one on trial, or else the current one."}
        - {name: from, in: query, schema: {type: string}, description: By default the version that `to` replaces.}
      responses:
        "200":
          description: Both versions, each with its needs under `rights`, and the changes as an upgrade lists them.
          content:
            application/json:
              schema:
                type: object
                required: [from, to, changes]
                properties:
                  from: {type: object, required: [serial, version, digest, rights]}
                  to: {type: object, required: [serial, version, digest, rights]}
                  changes: {type: array, items: {type: object, required: [area, kind, subject, widens, words]}}
                  prompt_diff: {type: array, items: {type: string}, description: "For a prompt agent, the lines of a unified diff."}
  /v1/agents/{name}:
    parameters:
      - $ref: "#/components/parameters/AgentName"
    get:
      operationId: getAgent
      tags: [marketplace]
      summary: Read one agent, where its roles lead, and its versions.
      responses:
        "200": {$ref: "#/components/responses/AgentDetail"}
  /v1/agents/{name}/disable:
    parameters:
      - $ref: "#/components/parameters/AgentName"
    post:
      operationId: disableAgent
      tags: [marketplace]
      summary: Stop new calls into an agent.
      responses:
        "200": {$ref: "#/components/responses/AgentDetail"}
  /v1/agents/{name}/enable:
    parameters:
      - $ref: "#/components/parameters/AgentName"
    post:
      operationId: enableAgent
      tags: [marketplace]
      summary: Let a disabled agent serve again.
      responses:
        "200": {$ref: "#/components/responses/AgentDetail"}
  /v1/agents/{name}/restore:
    parameters:
      - $ref: "#/components/parameters/AgentName"
    post:
      operationId: restoreAgent
      tags: [marketplace]
      summary: Undo a demotion. An agent that is not demoted is a 404.
      responses:
        "200": {$ref: "#/components/responses/AgentDetail"}
  /v1/agents/{name}/rollback:
    parameters:
      - $ref: "#/components/parameters/AgentName"
    post:
      operationId: rollbackAgent
      tags: [marketplace]
      summary: End an agent's trial, or else return it to the version before. Without one it is a 409.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                from: {type: string, description: "The version, digest, or # and serial, that you expect to leave. Any other is a 409."}
                to: {type: string, description: A kept version to go to instead.}
      responses:
        "200": {$ref: "#/components/responses/AgentDetail"}
  /v1/agents/{name}/promote:
    parameters:
      - $ref: "#/components/parameters/AgentName"
    post:
      operationId: promoteAgent
      tags: [marketplace]
      summary: Make the version on trial the current one. Without one it is a 409.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                to: {type: string, description: The version that you expect to be on trial. Any other is a 409.}
      responses:
        "200": {$ref: "#/components/responses/AgentDetail"}
  /v1/agents/{name}/share:
    parameters:
      - $ref: "#/components/parameters/AgentName"
    post:
      operationId: reshareAgent
      tags: [marketplace]
      summary: Change the share of new conversations that the version on trial gets. Without one it is a 409.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [share]
              properties:
                share: {type: integer, minimum: 1, maximum: 100}
                of: {type: string, description: The version that you expect to be on trial. Any other is a 409.}
                from: {type: integer, description: The share that you expect it to have. Any other is a 409.}
      responses:
        "200": {$ref: "#/components/responses/AgentDetail"}
components:
  parameters:
    AgentName: {name: name, in: path, required: true, schema: {type: string}}
  responses:
    AgentDetail:
      description: The agent as it is now.
      content:
        application/json:
          schema:
            type: object
            required: [agent, targets, versions]
            properties:
              agent: {$ref: "#/components/schemas/Agent"}
              targets: {type: object, additionalProperties: {type: string}, description: "For each role, an agent, router or human."}
              idle_targets: {type: object, additionalProperties: {type: string}, description: "For a role that leads to the router, the agent that would fill it if it were serving."}
              versions:
                type: array
                description: The oldest first. An agent from the plugins folder has none.
                items: {type: object, required: [serial, current, version, digest, source]}
              trial:
                type: object
                description: How the two versions have done since a gradual upgrade began, if one is going on.
                required: [share, since, current, trial]
                properties:
                  share: {type: integer, description: The percentage of new conversations that the version on trial gets.}
                  since: {type: string, format: date-time}
                  current: {$ref: "#/components/schemas/TrialSide"}
                  trial: {$ref: "#/components/schemas/TrialSide"}
  schemas:
    TrialSide:
      type: object
      required: [serial, version, digest, turns, failures, defects, breaches, tokens, micros]
    Marketplace:
      type: object
      required: [agents, refused, graph]
      properties:
        agents: {type: array, items: {$ref: "#/components/schemas/Agent"}}
        refused: {type: array, items: {type: object, required: [file, reason]}}
        graph:
          type: object
          required: [nodes, edges]
          properties:
            nodes: {type: array, items: {type: object, required: [id, label, kind]}}
            edges: {type: array, items: {type: object, required: [from, to, kind]}}
    Flows:
      type: object
      required: [flows]
      properties:
        flows:
          type: array
          items:
            type: object
            required: [source, sink, via, guarded_by]
            properties:
              source: {type: string, description: "message, agent:NAME, tool:SERVER/TOOL, http:HOST or context:KEY."}
              sink: {type: string, description: "http:HOST, tool:SERVER/TOOL, link:HOST or model:HOST."}
              via: {type: array, minItems: 1, items: {type: string}, description: From an agent that reads the source to the one that has the sink.}
              guarded_by: {type: array, items: {type: string}, description: "mask:KIND, approval:user, approval:approver, guard:NAME or links."}
              bound: {type: boolean, description: The host adds the source to the agent's calls of the tool.}
    FlowsOverview:
      type: object
      required: [bundles, outlets, ways, sources, notes]
      properties:
        bundles: {type: array, description: Sources of one kind that are told together., items: {type: object, required: [sources]}}
        outlets:
          type: array
          description: Sinks at which every bundle fares alike, the most open first.
          items:
            type: object
            required: [sinks, crossings]
            properties:
              sinks: {type: array, items: {type: object, required: [sink, words, through]}}
              crossings:
                type: array
                description: One for each bundle.
                items:
                  type: object
                  required: [reached]
                  properties:
                    reached: {type: integer, description: How many of the bundle's sources arrive.}
                    rules: {type: array, items: {type: string}, description: The rules on all their flows.}
                    partial: {type: array, items: {type: string}, description: The rules on only some.}
                    stopped: {type: array, items: {type: string}, description: The first 20 sources that do not arrive.}
                    forbid: {type: array, items: {type: object, required: [from, to]}, description: "The rules that stop them. With none, no way leads there."}
        ways: {type: array, description: "With `agent`, the first 200 ways to it.", items: {type: object, required: [via, sources]}}
        more_ways: {type: integer}
        sources: {type: array, items: {type: string}}
        notes: {type: array, items: {type: string}}
    Findings:
      type: object
      required: [findings]
      properties:
        findings: {type: array, items: {type: object, required: [severity, code, agent, message, hint]}}
        if_enabled:
          type: array
          description: What would be found about the disabled agents if they were all enabled.
          items: {type: object, required: [severity, code, agent, message, hint]}
