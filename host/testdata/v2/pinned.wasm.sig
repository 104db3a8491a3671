{
  "version": 1,
  "algorithm": "ed25519",
  "digest": "sha256:d2d92f184ea8ab799e9d9c3c3d4d6d7dd6eb108c934240d166c6c8c181e24688",
  "public_key": "MCowBQYDK2VwAyEAtTQODNquE4NpfEMkTM/DKGqQhO2pIVwrP61fx4/Nu6A=",
  "signature": "PRv+zyCuQCuttBk2bi6xnzUscnxazR69jLq6rA32mcul9OjcIc/13+P9lDU12r9GOnSkVDzI273txclXxHsqCA=="
}
