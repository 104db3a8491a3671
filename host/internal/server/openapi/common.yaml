openapi: 3.1.0
info:
  title: Baton
  version: "1"
  description: >-
    Conversations with a marketplace of sandboxed agents. An operation's x-roles lists the roles whose
    keys may call it. Fields and enum values may be added, so ignore those that you do not know. A query parameter,
    body or field that a successful request had in vain is named in the response's Warning header.
security:
  - key: []
components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: Made with `baton keys add`. On loopback none is needed until the first has been made.
  parameters:
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    Cursor: {name: cursor, in: query, description: The `next` of the page before., schema: {type: string}}
  responses:
    Error:
      description: A refusal or a failure. A 429 or 503 comes with Retry-After.
      headers:
        Retry-After: {description: Seconds to wait., schema: {type: integer}}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code: {type: string, examples: [invalid_request, unauthorized, forbidden, not_found, conflict, rate_limited]}
            message: {type: string}
            problems:
              type: array
              description: Why a hand-back was refused.
              items:
                type: object
                required: [code, reason]
                properties: {code: {type: string}, field: {type: string}, reason: {type: string}}
    Next: {type: string, description: The cursor of the following page. The last page has none.}
    Time: {type: string, format: date-time}
