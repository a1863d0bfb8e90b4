//go:build integration

package manual

// elsewhere lists the blocks that need a registry, a server or root, by their page and first words, with the files
// and names of the tests that cover them.
var elsewhere = map[string]map[string]string{
	"README.md make run": {
		"editor/test/workbench.test.mjs": "one click in the starter workspace",
		"test/install/run":               `install PREFIX=`,
		".ci/run":                        "step make test\n",
	},
	"docs/npm-nodes.md duckflow install": {"test/npm/editor.test.mjs": "duckflow install takes what npm does"},
	// This plays systemd's part. No test installs the unit.
	"docs/operations.md sudo install":          {"cmd/duckflow/serve_test.go": "TestServeWithoutTheEditor"},
	"docs/scaling.md export MQTT_URL":          {"test/lake/lake_test.go": "the scale-out example"},
	"docs/scaling.md mosquitto_pub":            {"test/lake/lake_test.go": "the scale-out example"},
	`docs/druid.md "inputSource"`:              {"test/lake/lake_test.go": "the scale-out example"},
	"docs/timeindex.md CREATE SECRET gigapi":   {"data/timeindex/integration_test.go": "TestIntegrationRedisPrunes"},
	"docs/timeindex.md CREATE SECRET (TYPE s3": {"data/timeindex/s3_test.go": "TestIntegrationS3"},
}
