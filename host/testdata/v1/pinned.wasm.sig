{
  "version": 1,
  "algorithm": "ed25519",
  "digest": "sha256:d2d92f184ea8ab799e9d9c3c3d4d6d7dd6eb108c934240d166c6c8c181e24688",
  "public_key": "MCowBQYDK2VwAyEAQgKJwAdfyWgV8bdKUdzkEBsLbt8KTx6sukWzkZcKKlU=",
  "signature": "W98rUDVaivpBn0dFrUH0rmXIoPOgB9q7uFQrzudPJgLwFz5BvtvLYXYFoAvqzyDsgA1NWJ9nG20TxIay5wmVCQ=="
}
