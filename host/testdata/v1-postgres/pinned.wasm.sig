{
  "version": 1,
  "algorithm": "ed25519",
  "digest": "sha256:d2d92f184ea8ab799e9d9c3c3d4d6d7dd6eb108c934240d166c6c8c181e24688",
  "public_key": "MCowBQYDK2VwAyEAbglTZp9Fik18rSH4u4WXvmTdSm/bxuDR1JNk74Y6MCk=",
  "signature": "HOfYC6ysnePzKaUZuKvDykaXfWu+32Ysx43o+n53h3Po/XhjxOMwIgsc3DuBCwxoE9QkYrA6oQ7Nkae2mQRBDQ=="
}
