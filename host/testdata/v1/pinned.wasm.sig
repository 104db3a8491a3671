{
  "version": 1,
  "algorithm": "ed25519",
  "digest": "sha256:d2d92f184ea8ab799e9d9c3c3d4d6d7dd6eb108c934240d166c6c8c181e24688",
  "public_key": "MCowBQYDK2VwAyEAebtdiA4/OuibnEWM2/+ILvdCPVwQ6jE82tgpSKz61x8=",
  "signature": "y/ikv/JwJ1MjW69zoJW++yeM6HGLVb3QM6clATL/pC5BegFePa1Nb0cQinnPTfpwqvxeozVRpIHG5OXhaJ+SBQ=="
}
