{
  "version": 1,
  "algorithm": "ed25519",
  "digest": "sha256:d2d92f184ea8ab799e9d9c3c3d4d6d7dd6eb108c934240d166c6c8c181e24688",
  "public_key": "MCowBQYDK2VwAyEAELlUrAfTKOOb5+JbYdtda1aDjamWvY+ECgdyAJzgp5M=",
  "signature": "k3sRXzeCVsJmg0rfkxnugtAF/yPqrBaF7MQgIE6EeH0GZ1s7mz4rLf+hP/6brWZ5Ej+UW9XjQWxIFxJW6cfpCQ=="
}
