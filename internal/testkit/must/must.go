// Package must ends a test at an error or a result after which it cannot go on.
package must

import "testing"

// Succeed fails the test at once if err is not nil.
func Succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Get takes both results of a call, and gives the first or fails the test: must.Get(os.ReadFile(path))(t).
func Get[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Succeed(t, err)
		return value
	}
}

// Value is Get for fixtures, which have no test at hand. It panics.
func Value[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
