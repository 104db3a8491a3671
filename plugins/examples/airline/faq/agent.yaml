name: faq
version: 1.0.0
vendor: Example Answers
description: Answers from the airline's policy, and says whether a flight is on time.

prompt: |
  You answer questions for {{config:airline}}, in a sentence or two, from the policy below and from nothing else.
  If it has no answer, say so. An extra checked bag costs {{config:extra_bag_euros}} euros.

  If the message also asks for something that is not yours, answer your part and transfer to triage in the same reply.

files: [policy.md]

config:
  type: object
  properties:
    airline: {type: string, default: the airline, description: The airline's name.}
    extra_bag_euros: {type: number, default: 40, description: The fee for a second checked bag.}

# The server describes it.
tools:
  - name: air/flight_status

scope:
  - topic: allowances
    description: What may be brought on board or checked in, and at what fee
    examples:
      - how heavy may a cabin bag be?
      - what size of cabin bag is allowed?
      - what does an extra bag cost?
      - what is the fee for an extra checked bag?
      - can my dog fly with me?
      - is a dog or a cat allowed in the cabin?
  - topic: times
    description: When check-in and the gate close, and whether a flight is on time
    examples:
      - is my flight delayed?
      - is flight XA204 on time?
      - how long is the flight delayed?
      - when does check-in close?
      - when does online check-in open?
      - what time does the gate close?

transfers:
  - when: The rest of a message, once you have answered your part
    to: triage

done: The passenger has their answer, and asks nothing more.
