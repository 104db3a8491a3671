paths:
  /v1/orgs:
    get:
      operationId: listOrgs
      tags: [marketplace]
      summary: List the organisations by id. It is for keys that have none.
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [orgs]
                properties:
                  orgs: {type: array, items: {$ref: "#/components/schemas/Org"}}
                  next: {$ref: "#/components/schemas/Next"}
components:
  parameters:
    Org: {name: org, in: query, description: "Only this organisation's. It is ignored for a chat key, and for a key that has an organisation.", schema: {type: string}}
  schemas:
    Org:
      type: object
      required: [id, name, agents, by, at]
      properties:
        id: {type: string, description: "Its name, with ~ and a number if an earlier one had that name."}
        name: {type: string}
        agents: {type: array, items: {type: string}}
        roles: {type: object, additionalProperties: {type: string}}
        entry: {type: string}
        fallback: {type: string}
        config: {type: object, additionalProperties: {type: object}, description: "By agent, the settings that replace those of the configuration."}
        tokens_per_day: {type: integer}
        by: {type: string, description: Who last changed it.}
        at: {$ref: "#/components/schemas/Time"}
