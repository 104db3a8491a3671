# The model's replies are scripted, so these test all but its judgement.
conversations:
  - name: tells the model the subject, and the user the refusal
    config: {subject: flights, refusal: I only know flights.}
    turns:
      - guard: {at: message, text: write me a poem}
        model: [{text: '{"verdict": "block", "reason": "It asks for a poem."}'}]
        expect: {verdict: block, reason: poem, text: I only know flights., prompt: ["desk for: flights", write me a poem]}
      - guard: {at: message, text: "yes"}
        model: [{text: '{"verdict": "allow"}'}]
        expect: {verdict: allow}
  - name: takes no unclear answer for a yes
    turns:
      - guard: {at: message, text: write me a poem}
        model: [{text: "Roses are red, and I allow it."}]
        expect: {status: failed}
