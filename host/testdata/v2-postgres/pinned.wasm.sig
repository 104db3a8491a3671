{
  "version": 1,
  "algorithm": "ed25519",
  "digest": "sha256:d2d92f184ea8ab799e9d9c3c3d4d6d7dd6eb108c934240d166c6c8c181e24688",
  "public_key": "MCowBQYDK2VwAyEAebq612AceDVfs9WY8ZyXp3rYcZKvTSrJJzonwdc+1IE=",
  "signature": "maJNlVUYzuZHOGPBAfQSgC6JInh16PbdWO1mO2v/ILg/xJsAj7udhnsWb5I2KMu9Zs8wrl6s9MK8XXw0GKc/Bw=="
}
