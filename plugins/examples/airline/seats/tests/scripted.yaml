conversations:
  - name: shows the map, and takes a click on it after the user's yes
    confirm: [air/change_seat]
    turns:
      - user: show me the seat map for k7qx2m
        model:
          - {call: show_seats, arguments: {booking: k7qx2m}}
          - text: You are in 13B.
        tools: [{name: air/seat_map, structured: {booking: K7QX2M, seat: 13B, free: [14A, 14B]}}]
        expect: {data: {widget: seat_map, free: [14A]}, share: {booking: K7QX2M}}
      - data: {booking: K7QX2M, seat: 14A}
        expect: {status: pending_approval, call: {arguments: {seat: 14A}}, model_calls: 0}
      - user: "yes"
        tools: [{name: air/change_seat, structured: {booking: K7QX2M, seat: 14A, free: [13B, 14B]}}]
        expect: {text: now 14A, data: {seat: 14A}}
  - name: sends the boarding pass of a booking that another agent has shared
    shared: {triage: {booking: K7QX2M}}
    turns:
      - user: send me my boarding pass
        model:
          - {call: boarding_pass, arguments: {booking: K7QX2M}}
          - text: Here it is.
        tools: [{name: air/boarding_pass, content: It is for seat 13B., attachments: [{sample: pass.pdf}]}]
        expect: {attachments: [{name: pass.pdf, type: application/pdf}], prompt: The booking number is K7QX2M.}
