conversations:
  - name: books a train after the user's yes, then hands the stay on
    confirm: [rail/book]
    neighbours:
      hotels:
        accepts: {type: object, required: [city, date], properties: {city: {type: string}, date: {type: string}}}
    turns:
      - user: my home station is Milan
        model:
          - {call: set_home, arguments: {place: Milan}}
          - {text: I will remember that.}
        expect: {agent: trains, prompt: The home station is now Milano Centrale.}
      - user: is there a train to Rome on 3 May 2027?
        model:
          - {call: find_trains, arguments: {to: Rome, date: "2027-05-03"}}
          - {text: There is one at 08:10.}
        http:
          - url: "https://rail.example/v1/trains?from=Milano+Centrale&to=Roma+Termini"
            json: {trains: [{id: t1, departs: "08:10", euros: 59}]}
        expect: {prompt: "On offer as t1: the 08:10 from Milano Centrale to Roma Termini on 2027-05-03"}
      - user: book that train
        model: [{call: book_train, arguments: {id: t1}}]
        expect: {status: pending_approval, call: {tool: rail/book, arguments: {train: t1, date: "2027-05-03"}}}
      - user: "yes"
        tools: [{name: rail/book, content: The reference is R-4.}]
        expect: {text: ["booked the 08:10", R-4], data: {booked: {id: t1}}}
      - user: and where can I stay?
        model: [{call: find_hotel, arguments: {city: Rome, date: "2027-05-03"}}]
        expect:
          agent: hotels
          envelope: {inputs: {city: Rome, date: "2027-05-03"}, claims: [{claim: "08:10", basis: observed}]}

  - name: takes a journey from an envelope, and books nothing after a no
    confirm: [rail/book]
    turns:
      - user: book me the first train there from Berlin
        envelope: {task: Find the user a train., inputs: {to: Vienna, date: "2027-05-03"}}
        model:
          - {call: find_trains, arguments: {from: Berlin, to: Vienna, date: "2027-05-03"}}
          - {call: book_train, arguments: {id: t9}}
        http:
          - url: "https://rail.example/v1/trains?from=Berlin+Hbf&to=Wien+Hbf"
            json: {trains: [{id: t9, departs: "06:28", euros: 89.9}]}
        expect: {status: pending_approval, prompt: Vienna}
      - user: "no"
        expect: {agent: trains, text: not booked}
