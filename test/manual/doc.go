// Package manual runs the README and docs/ against bin/duckflow. Each page gets a scratch copy of examples/, and its
// blocks run in order:
//
//	console    each "$ " line is run and must print what follows it, where … stands for any text in a line
//	sh         each line is run; `duckflow serve` gets a free port, is asked for a page and is stopped
//	sql        goes to `duckflow sql`; closing comment lines are its result as CSV
//	LANG NAME  is saved as the file NAME, for later blocks or a check in snippets_test.go
//	text       is a picture
//
// Any other block needs a check in snippets_test.go, or a row in elsewhere_test.go.
package manual
