conversations:
  - name: notes the booking number, and knows it in the next turn
    config: {airline: Test Air}
    turns:
      - user: hello, my booking is K7QX2M
        model:
          - {call: share_facts, arguments: {booking: K7QX2M}}
          - text: Hello. How can I help?
        expect: {share: {booking: K7QX2M}, prompt: front desk of Test Air}
      - user: I want another seat
        model:
          - call: transfer_to_seats
            arguments: {task: Change the passenger's seat., inputs: {}, constraints: [], done_criteria: [They have the seat that they want.]}
        expect: {to: seats, prompt: '<quoted kind="shared fact" from="triage">{"booking":"K7QX2M"}'}
