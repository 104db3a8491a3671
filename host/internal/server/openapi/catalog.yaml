paths:
  /v1/catalog:
    get:
      operationId: searchCatalog
      tags: [marketplace]
      summary: Find plugins in the configured catalogue, as `baton search` does.
      parameters:
        - {name: search, in: query, description: "A name, a subject or a message. Without it, every plugin is listed.", schema: {type: string, maxLength: 1000}}
        - {name: unrouted, in: query, description: Suggest plugins for the messages that no agent takes., schema: {type: boolean}}
        - {name: since, in: query, description: "With `unrouted`. By default 30 days ago.", schema: {$ref: "#/components/schemas/Time"}}
        - {name: refresh, in: query, description: Ask the registries again now., schema: {type: boolean}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 10}}
      responses:
        "200":
          description: The best first. All but `reference`, `digest` and `installed` is the publisher's word.
          content:
            application/json:
              schema:
                type: object
                required: [plugins, catalog, warnings]
                properties:
                  plugins: {type: array, items: {$ref: "#/components/schemas/Offer"}}
                  catalog:
                    type: array
                    description: The configured entries. One that has never been read has no `read_at`.
                    items:
                      type: object
                      required: [shelf, plugins]
                      properties:
                        shelf: {type: string}
                        plugins: {type: integer}
                        read_at: {$ref: "#/components/schemas/Time"}
                        down: {type: string}
                        problems: {type: array, items: {type: string}}
                  warnings: {type: array, items: {type: string}}
                  unrouted: {type: integer, description: The messages that no agent takes.}
                  partial: {type: boolean, description: Whether a limit left some of them out.}
  /v1/catalog/plan:
    post:
      operationId: planAdmission
      tags: [marketplace]
      summary: Fetch and check a plugin that the catalogue offers, and say what admitting it would mean. Nothing is changed.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Admission"}
      responses:
        "200":
          description: A plan that the rules forbid is a 409, with the code that `baton install` gives.
          content:
            application/json:
              schema:
                type: object
                required: [plan, terms, consent, secrets]
                properties:
                  plan: {$ref: "#/components/schemas/Plan"}
                  terms:
                    type: array
                    description: What `baton install` prints before it asks.
                    items:
                      type: object
                      required: [kind, heading, lines]
                      properties:
                        kind: {type: string, examples: [facts, changes, prompt, powers, granted, withheld, flows, place, overlaps, checks, notes]}
                        heading: {type: string}
                        lines: {type: array, items: {type: string}}
                  consent: {type: string, description: "It stands for this module, these terms and the marketplace as it now is."}
                  secrets:
                    type: array
                    description: The configured secrets that can be granted, without their values.
                    items: {type: object, required: [name, for], properties: {name: {type: string}, for: {type: string}}}
  /v1/catalog/install:
    post:
      operationId: applyAdmission
      tags: [marketplace]
      summary: Install or upgrade as planned. It is a 409 if the module, the terms or the marketplace differ from the plan's.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Admission"
              required: [consent]
              properties: {consent: {type: string, description: That of the plan for the same body.}}
      responses:
        "200":
          description: This replica serves it already, and the others take it up by themselves.
          content:
            application/json:
              schema:
                type: object
                required: [plan, outcome]
                properties:
                  plan: {$ref: "#/components/schemas/Plan"}
                  outcome: {type: string}
components:
  schemas:
    Offer:
      type: object
      required: [reference, digest, name, version]
      properties:
        reference: {type: string}
        digest: {type: string}
        name: {type: string}
        version: {type: string}
        stated_vendor: {type: string}
        description: {type: string}
        guards: {type: boolean}
        topic: {type: string}
        needs: {type: [array, "null"], items: {type: object, required: [kind, words], properties: {kind: {type: string}, value: {type: string}, words: {type: string}}}}
        undeclared: {type: boolean, description: "It was pushed without its declaration, so its needs are unknown."}
        installed: {type: object, required: [agent, same], properties: {agent: {type: string}, version: {type: string}, same: {type: boolean}}}
        messages: {type: integer, description: The unrouted messages that it would take.}
        users: {type: integer}
        examples: {type: array, items: {type: string}}
    Admission:
      type: object
      description: The flags of `baton install` and `baton upgrade`.
      required: [reference]
      properties:
        reference: {type: string, description: Exactly as /v1/catalog gives it. Anything else is refused as `not_offered`.}
        name: {type: string, description: "The agent's name here, if not the plugin's own."}
        upgrade: {type: boolean}
        share: {type: integer, minimum: 0, maximum: 100, description: The percentage of new conversations for an upgrade on trial.}
        grant: {type: array, items: {type: string}, description: A private address is granted only if it is named here.}
        deny: {type: array, items: {type: string}}
        secrets: {type: object, additionalProperties: {type: string}, description: "From the plugin's name for a secret to yours. No other is granted."}
        allow_untrusted: {type: boolean}
        allow_moved_tag: {type: boolean}
        allow_downgrade: {type: boolean}
        new_signer: {type: boolean}
        keep_data: {type: boolean}
        skip_checks: {type: boolean}
    Plan:
      type: object
      description: All that `baton install --json` prints.
      required: [action, name, to, rights]
      properties:
        action: {type: string, enum: [install, upgrade, review, share, none]}
        name: {type: string}
        from: {type: object}
        to: {type: object, required: [version, digest, grants]}
        share: {type: integer}
        rights:
          type: array
          items:
            type: object
            required: [kind, words, granted]
            properties: {kind: {type: string}, value: {type: string}, words: {type: string}, granted: {type: boolean}, why: {type: string}}
