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
    post:
      operationId: addOrg
      tags: [marketplace]
      summary: Make an organisation.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/OrgSettings"
              required: [name, agents]
              properties: {name: {type: string, pattern: "^[a-z0-9][a-z0-9-]{0,39}$"}}
      responses:
        "200": {$ref: "#/components/responses/Org"}
  /v1/orgs/{name}:
    parameters:
      - $ref: "#/components/parameters/OrgName"
    get:
      operationId: getOrg
      tags: [marketplace]
      summary: Read an organisation, with its keys. /v1/usage has what it has spent.
      responses:
        "200":
          description: Revoked keys are listed too.
          content:
            application/json:
              schema:
                type: object
                required: [org, keys]
                properties:
                  org: {$ref: "#/components/schemas/Org"}
                  keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
    post:
      operationId: setOrg
      tags: [marketplace]
      summary: Replace each setting that the body names, and keep the rest.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/OrgSettings"
              properties:
                at: {$ref: "#/components/schemas/Time", description: "The organisation's `at`, as it was read. A change since then is a 409."}
      responses:
        "200": {$ref: "#/components/responses/Org"}
    delete:
      operationId: removeOrg
      tags: [marketplace]
      summary: End an organisation, and revoke its keys. Its conversations and usage stay.
      parameters:
        - {name: at, in: query, description: "The organisation's `at`, as it was read. A change since then is a 409.", schema: {$ref: "#/components/schemas/Time"}}
      responses:
        "200": {$ref: "#/components/responses/Org"}
  /v1/orgs/{name}/keys:
    post:
      operationId: addOrgKey
      tags: [marketplace]
      summary: Make a key that is confined to the organisation. A server without keys refuses, since its first key would shut the caller out.
      parameters:
        - $ref: "#/components/parameters/OrgName"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                name: {type: string, description: By default the role's.}
                role: {type: string, enum: [chat, staff, approver, auditor, admin], default: chat}
                requests_per_minute: {type: integer, minimum: 0}
                replaces: {type: string, description: "A key of the organisation, whose conversations the new one shares."}
      responses:
        "200":
          description: The key, with its secret, which cannot be shown again.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Key", required: [key], properties: {key: {type: string}}}
  /v1/orgs/{name}/keys/{key}:
    delete:
      operationId: revokeOrgKey
      tags: [marketplace]
      summary: Revoke one of the organisation's keys. Doing so again changes nothing.
      parameters:
        - $ref: "#/components/parameters/OrgName"
        - {name: key, in: path, required: true, description: Its id or name., schema: {type: string}}
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Key"}
components:
  responses:
    Org:
      description: The organisation as it now is.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Org"}
  parameters:
    OrgName: {name: name, in: path, required: true, description: The organisation's name or id., schema: {type: string}}
    Org: {name: org, in: query, description: "Only this organisation's. It is ignored for a chat key, and for a key that has an organisation.", schema: {type: string}}
  schemas:
    OrgSettings:
      type: object
      properties:
        agents: {type: array, items: {type: string}}
        roles: {type: object, additionalProperties: {type: string}}
        entry: {type: string}
        fallback: {type: string}
        config: {type: object, additionalProperties: {type: object}, description: "By agent, the settings that replace those of the configuration."}
        tokens_per_day: {type: integer}
    Org:
      $ref: "#/components/schemas/OrgSettings"
      required: [id, name, agents, by, at]
      properties:
        id: {type: string, description: "Its name, with ~ and a number if an earlier one had that name."}
        name: {type: string}
        removed: {type: boolean}
        by: {type: string, description: Who last changed it.}
        at: {$ref: "#/components/schemas/Time"}
