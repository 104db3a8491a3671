# An airline's desk, from five vendors' plugins. README.md says how to build them.
strict: true
staff: true
plugins: plugins
entry: triage

model:
  base_url: ${MODEL_URL:-}
  name: ${MODEL_NAME:-}
  api_key_env: ${MODEL_KEY_ENV:-}

mcp:
  air:
    command: [./bin/reservations]
    # The host says whose request it is, whatever an agent or its model wrote.
    bind: {"*": {customer: user}}

# `strict` holds any write by an agent that has read another vendor's words. This holds a change of seat always.
approvals:
  - {tool: air/change_seat, by: user}

guards:
  - {plugin: on-topic, at: [message]}

agents:
  triage:
    grants: {model: true, context: [booking], share: [booking]}
    config: {airline: Example Air}
  faq:
    grants: {model: true, tools: [air/flight_status]}
    config: {airline: Example Air, extra_bag_euros: 45}
  seats:
    grants:
      model: true
      tools: [air/seat_map, air/change_seat, air/boarding_pass]
      context: [booking]
      share: [booking]
      attachments: [application/pdf]
  baggage:
    grants:
      model: true
      tools: [air/find_bags, air/report_damage]
      context: [booking]
      share: [booking]
      attachments: [image/*]
  on-topic:
    grants: {model: true, attachments: [image/*]}
    config:
      subject: flights, seats, baggage and the rules of an airline
      refusal: Sorry, I can only help with your journey.
