conversations:
  - name: books a room after the user's yes, then hands the journey on
    confirm: [hotel/book]
    neighbours:
      trains:
        accepts: {type: object, required: [to, date], properties: {to: {type: string}, date: {type: string}}}
    turns:
      - user: I always want a room with breakfast
        model:
          - {call: save_preferences, arguments: {changes: {breakfast: true}}}
          - {text: I will remember that.}
        expect: {agent: hotels, text: remember}
      - user: find me a hotel in Rome for 3 May 2027
        model:
          - {call: find_rooms, arguments: {city: Rome, date: "2027-05-03"}}
          - {text: Aurora has a room for 126 euros.}
        http:
          - url: "https://hotels.example/v1/rooms?city=Rome&date=2027-05-03"
            json:
              rooms:
                - {id: r1, hotel: Aurora, euros: 120, breakfast: true}
                - {id: r2, hotel: Termini, euros: 80}
        expect: {prompt: "On offer as r1: Aurora in Rome on 2027-05-03, for 126.00 euros"}
      - user: book that room
        model: [{call: book_room, arguments: {room_id: r1}}]
        expect: {status: pending_approval, call: {tool: hotel/book, arguments: {room: r1, date: "2027-05-03"}}}
      - user: "yes"
        tools: [{name: hotel/book, content: The reference is H-17.}]
        expect: {text: [booked Aurora, H-17], data: {booked: {city: Rome}}}
      - user: and how do I get there?
        model: [{call: find_train, arguments: {to: Rome, date: "2027-05-03"}}]
        expect:
          agent: trains
          envelope: {inputs: {to: Rome, date: "2027-05-03"}, claims: [{claim: Aurora, basis: observed}]}

  - name: takes a stay from an envelope, and books nothing after a no
    confirm: [hotel/book]
    turns:
      - user: book me the cheapest room there
        envelope: {task: Find the user a room., inputs: {city: Oslo, date: "2027-05-03"}}
        model:
          - {call: find_rooms, arguments: {city: Oslo, date: "2027-05-03"}}
          - {call: book_room, arguments: {room_id: r9}}
        http:
          - {url: "https://hotels.example/v1/rooms?city=Oslo", json: {rooms: [{id: r9, hotel: Fjord, euros: 140}]}}
        expect: {status: pending_approval, prompt: Oslo}
      - user: "no"
        expect: {agent: hotels, text: not booked}
