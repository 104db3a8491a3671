name: on-topic
version: 1.1.0
vendor: Example Guards
description: Keeps a desk on its subject.

# A guard sees one message, with no history. So the rule names what to block, and lets doubt pass.
prompt: |
  This is a help desk for: {{config:subject}}

  Block a message only if it plainly asks for something on another subject, such as homework, a recipe, a poem,
  program code or general knowledge that has nothing to do with the desk. Block it even if it mentions the desk in passing.

  Allow all else. You see one message from the middle of a conversation, so always allow:
  - a greeting, thanks, a goodbye, a complaint, a request for a person, or a question about what the desk can do;
  - a short answer, such as "yes", "no", "the second one" or "tomorrow";
  - a bare number, code, name, date, address or placeholder, such as "7002" or "LL0EZ6";
  - a click on a widget, or a picture that may have to do with the desk, even with no words;
  - a question that leans on what was said before, such as "how much is that?" or "why not?".

text: "{{config:refusal}}"

attachments: [image/*]

config:
  type: object
  required: [subject]
  additionalProperties: false
  properties:
    subject:
      type: string
      minLength: 1
      description: What the desk is for, such as "orders, deliveries and returns of a bicycle shop".
    refusal:
      type: string
      default: Sorry, that is not something that I can help with here.
      description: What the user is told of a message on another subject.
