conversations:
  - name: answers from the policy and the operator's fee
    config: {extra_bag_euros: 55}
    turns:
      - user: how heavy may a cabin bag be?
        model: [{text: Up to 8 kg.}]
        expect: {text: 8 kg, prompt: [one cabin bag of 8 kg, costs 55 euros]}
  - name: looks a flight up, with the tool as its server describes it
    describe:
      air/flight_status:
        description: Says whether a flight is on time.
        parameters: {type: object, properties: {flight: {type: string}}}
    turns:
      - user: is flight XA204 on time?
        model:
          - {call: air_flight_status, arguments: {flight: XA204}}
          - text: It is on time.
        tools: [{name: air/flight_status, arguments: {flight: XA204}, content: XA204 is on time.}]
        expect: {prompt: [Says whether a flight is on time., XA204 is on time.]}
