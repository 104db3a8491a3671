module example.com/embedding

go 1.26

require github.com/baton/baton v0.0.0

// Baton is published nowhere, so point this at your clone.
replace github.com/baton/baton => ../..
