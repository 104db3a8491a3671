# The pointer and the approval must outlive the release that wrote them.
idle_timeout: 36500d
approvals:
  - {from: "*", to: vault, expires_in: 36500d}
roles: {echo: pinned}
agents:
  teller:
    roles: {echo: vault}
