// Package seeded makes the property tests of a package that imports it repeatable
// and quick. -rapid.seed and -rapid.checks override it.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // declares the flags
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "60")
	_ = flag.Set("rapid.nofailfile", "true")
}
