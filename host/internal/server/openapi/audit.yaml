paths:
  /v1/audit/events:
    get:
      operationId: listAuditEvents
      tags: [audit]
      summary: Read the whole trail, the newest first.
      parameters:
        - {name: conversation, in: query, description: "@system has the changes to agents and keys.", schema: {type: string}}
        - {name: agent, in: query, schema: {type: string}}
        - {name: kind, in: query, description: Kinds of event with commas between them., schema: {type: string}}
        - {name: denied, in: query, description: "Only the host calls that were denied. A page may then be short, or empty, and still have a next.", schema: {type: boolean}}
        - $ref: "#/components/parameters/SinceTime"
        - $ref: "#/components/parameters/UntilTime"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/AuditEvents"}
  /v1/audit/verify:
    post:
      operationId: verifyTrail
      tags: [audit]
      summary: Verify the chains, checkpoints and modules. Tampering is in the verdict, and is no error.
      responses:
        "200":
          description: As from `baton audit verify --json`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Verdict"}
  /v1/audit/export:
    get:
      operationId: exportTrail
      tags: [audit]
      summary: Download a signed bundle. A trail that does not verify is a 409.
      parameters:
        - {name: conversation, in: query, schema: {type: array, items: {type: string}}}
        - {name: agent, in: query, schema: {type: string}}
      responses:
        "200":
          description: The conversations named and those of the agent, or else all.
          content:
            application/zip: {}
  /v1/agents/{name}/report:
    parameters:
      - $ref: "#/components/parameters/AgentName"
    get:
      operationId: getAgentReport
      tags: [audit]
      summary: Set what an agent declares and is granted beside what it did.
      parameters:
        - $ref: "#/components/parameters/SinceTime"
        - $ref: "#/components/parameters/UntilTime"
      responses:
        "200":
          description: As from `baton audit report --json`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/AgentReport"}
  /v1/conversations/{id}/replay:
    parameters:
      - $ref: "#/components/parameters/Conversation"
    post:
      operationId: replayConversation
      tags: [audit]
      summary: Run each guest call again from the record. It has no effect.
      responses:
        "200":
          description: What matched, and what did not.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Replay"}
components:
  parameters:
    SinceTime: {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}}
    UntilTime: {name: until, in: query, description: Not included., schema: {$ref: "#/components/schemas/Time"}}
  schemas:
    AuditEvents:
      type: object
      required: [events]
      properties:
        events:
          type: array
          items:
            allOf:
              - $ref: "#/components/schemas/Event"
              - {required: [summary], properties: {summary: {type: string}}}
        next: {$ref: "#/components/schemas/Next"}
    Verdict:
      type: object
      required: [ok, conversations, events, checkpoints, unsigned_events, caveats, faults]
      properties:
        ok: {type: boolean}
        caveats: {type: array, items: {type: string}, description: What this verdict does not prove.}
        faults: {type: array, items: {type: object, required: [conversation, reason]}}
    AgentReport:
      type: object
      required: [agent, serving, findings, declared, observed, unseen]
      properties:
        findings: {type: array, items: {type: object, required: [level, text]}}
        declared:
          type: object
          properties:
            examination:
              type: object
              properties:
                build: {$ref: "#/components/schemas/Build"}
                build_problem: {type: string, description: Why what the module says it was built from is unreadable.}
        observed: {type: object, required: [destinations, carries, opaque, links, constraints, influenced, influencing]}
        flows: {type: array, items: {type: object, required: [source, sink, via, guarded_by, seen, carried]}}
        unseen: {type: array, minItems: 1, items: {type: string}, description: What the report could not see.}
    Build:
      type: object
      description: What a module says it was built from. Nothing checks that against its code.
      required: [language, runtime, dependencies, runtime_segments, source_files]
      properties:
        language: {type: string}
        runtime: {type: array, items: {$ref: "#/components/schemas/Package"}, description: The interpreter comes first.}
        dependencies: {type: array, items: {$ref: "#/components/schemas/Package"}}
        runtime_segments: {type: integer, description: How many leading data segments are the runtime's own.}
        source_files: {type: integer}
    Package:
      type: object
      required: [name, version]
      properties:
        name: {type: string}
        version: {type: string}
        licence: {type: string}
    Replay:
      type: object
      required: [ok, engine, calls, identical, departures, skips]
      properties:
        ok: {type: boolean, description: "Every call was run again, and did as the record says."}
        departures: {type: array, items: {type: object, required: [turn, agent, in, recorded, replayed]}}
        skips: {type: array, items: {type: object, required: [turn, agent, reason]}}
