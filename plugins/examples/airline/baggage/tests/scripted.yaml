conversations:
  - name: reports what a picture shows, and then asks a person
    shared: {seats: {booking: K7QX2M}}
    confirm: [air/report_damage]
    turns:
      - user: my suitcase is damaged
        attachments: [{sample: suitcase.png}]
        model: [{call: report_damage, arguments: {booking: K7QX2M, damage: A wheel is off.}}]
        expect: {status: pending_approval, prompt: [suitcase.png, The booking number is K7QX2M.]}
      - user: "yes"
        tools: [{name: air/report_damage, content: The report has the reference DR-1001.}]
        expect: {text: DR-1001, share: {booking: K7QX2M}}
      - user: I want compensation for it
        model: [{call: ask_a_person, arguments: {wish: They want a new suitcase.}}]
        expect: {to: human, envelope: {inputs: {booking: K7QX2M}, claims: [{claim: DR-1001}]}}
  - name: reports nothing without a picture
    turns:
      - user: my suitcase is damaged, on booking K7QX2M
        model:
          - {call: report_damage, arguments: {booking: K7QX2M, damage: A wheel is off.}}
          - text: Please send a picture.
        expect: {prompt: there is no picture yet}
