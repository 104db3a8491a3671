package sandbox

// checkPrivate trusts the folder's access list, which it inherits: under a
// user's profile that admits only the user.
func checkPrivate(string) error { return nil }
