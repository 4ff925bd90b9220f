package luavm

// CheckSyntax compiles a script, and runs none of it.
func CheckSyntax(path, source string) error {
	_, err := compile(path, source)
	return err
}
