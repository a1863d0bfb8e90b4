//go:build small

package druid

func readIceberg(o *object) relation {
	o.fail("type", "is iceberg, but this duckflow was built with the tag small, which leaves out Iceberg; use the full build")
	o.ignoreRest()
	return nil
}
