paths:
  /v1/conversations/{id}/attachments/{attachment}:
    parameters:
      - $ref: "#/components/parameters/Conversation"
      - {name: attachment, in: path, required: true, description: Its id., schema: {type: string}}
    get:
      operationId: getAttachment
      tags: [conversations]
      summary: Download a file of a conversation that the key may read.
      responses:
        "200":
          description: Its bytes. A type that a browser might run, such as HTML or SVG, is sent as application/octet-stream.
          content:
            "*/*": {schema: {type: string, contentMediaType: application/octet-stream}}
components:
  schemas:
    Upload:
      type: object
      required: [data]
      additionalProperties: false
      properties:
        name: {type: string}
        type: {type: string, description: "A media type, which the bytes must bear out. By default that of the data URL, or of the bytes."}
        data: {type: string, description: "The bytes in base64, or a data: URL."}
    Attachment:
      type: object
      required: [id, name, type, size]
      properties: {id: {type: string}, name: {type: string}, type: {type: string}, size: {type: integer}}
