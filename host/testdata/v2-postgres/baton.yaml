# The pointers, the states and the approvals must outlive the release that wrote them.
idle_timeout: 36500d
approvals:
  - {from: "*", to: vault, expires_in: 36500d}
  - {tool: bank/pay, expires_in: 36500d}
mcp:
  bank: {url: "${BANK_URL}", identify: true}
mask:
  card: {to: [bank/pay]}
staff: true
roles: {echo: pinned}
agents:
  teller:
    roles: {echo: vault}
  usher:
    roles: {echo: human}
