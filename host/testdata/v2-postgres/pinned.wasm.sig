{
  "version": 1,
  "algorithm": "ed25519",
  "digest": "sha256:d2d92f184ea8ab799e9d9c3c3d4d6d7dd6eb108c934240d166c6c8c181e24688",
  "public_key": "MCowBQYDK2VwAyEAbUy/bi0wcCjIqnnG+EibvzvzQ/ykk44OqFDtcuodGdE=",
  "signature": "wPQQPYC1mcNQqJY3NfAtbbXfeTO38FbYffGcjN3jibCWd5Pn9gizM5MwL8p7VK4/cxu56+wQjoO26+/qA05KAg=="
}
