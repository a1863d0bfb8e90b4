package database

/*
void duckflowParse(void *, void *, void *);
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/value"
)

// Parser shows a Go function of text to SQL. DuckDB calls Go once for a whole vector.
type Parser struct {
	// Kind is Int, for a BIGINT, or Float, for a DOUBLE.
	Kind value.Kind
	// Parse returns a value's [value.Value.Int], or false for NULL; an error fails the statement.
	// It is not given NULL, runs on several threads at once, and must not keep text.
	Parse func(text string) (bits int64, ok bool, err error)
}

var parserNames = map[value.Kind]string{value.Int: "duckflow_parse_bigint", value.Float: "duckflow_parse_double"}

// Open returns SQL that parses the VARCHAR cell until release is called.
func (p Parser) Open(cell string) (call string, release func()) {
	key, release := publish(p)
	return fmt.Sprintf("system.main.%s(%s, %d)", parserNames[p.Kind], cell, key), release
}

func registerParsers(conn duck.Connection) error {
	text, key := duck.CreateLogicalType(duck.TypeVarchar), duck.CreateLogicalType(duck.TypeBigInt)
	defer duck.DestroyLogicalType(&text)
	defer duck.DestroyLogicalType(&key)
	for kind, name := range parserNames {
		function, result := duck.CreateScalarFunction(), Lane{Kind: kind}.logicalType()
		defer duck.DestroyScalarFunction(&function)
		defer duck.DestroyLogicalType(&result)
		duck.ScalarFunctionSetName(function, name)
		duck.ScalarFunctionAddParameter(function, text)
		duck.ScalarFunctionAddParameter(function, key)
		duck.ScalarFunctionSetReturnType(function, result)
		duck.ScalarFunctionSetFunction(function, C.duckflowParse)
		if duck.RegisterScalarFunction(conn, function) == duck.StateError {
			return errors.New("DuckDB refused the function " + name)
		}
	}
	return nil
}

//export duckflowParse
func duckflowParse(rawInfo, rawInput, rawOutput unsafe.Pointer) {
	info, input, output := duck.FunctionInfo{Ptr: rawInfo}, duck.DataChunk{Ptr: rawInput}, duck.Vector{Ptr: rawOutput}
	rows := int(duck.DataChunkGetSize(input))
	if rows == 0 {
		return
	}
	p, found := published[Parser](slots[int64](duck.DataChunkGetVector(input, 1), 1)[0])
	if !found {
		duck.ScalarFunctionSetError(info, "duckflow_parse is only for duckflow's own statements")
		return
	}
	cells := duck.DataChunkGetVector(input, 0)
	var given vector
	if mask := duck.VectorGetValidity(cells); mask != nil {
		given.valid = unsafe.Slice((*uint64)(mask), (rows+63)/64)
	}
	texts, out, nulls := slots[duckString](cells, rows), slots[int64](output, rows), nullSetter{vector: output, rows: rows}
	for row := range texts {
		var ok bool
		if !given.isNull(row) {
			var err error
			text := texts[row].bytes()
			if out[row], ok, err = p.Parse(unsafe.String(unsafe.SliceData(text), len(text))); err != nil {
				duck.ScalarFunctionSetError(info, err.Error())
				return
			}
		}
		if !ok {
			nulls.set(row)
		}
	}
}
