package database

import (
	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/sqltext"
)

// runPivot runs a statement that DuckDB makes several of, as it does when a PIVOT takes its columns
// from the rows. Left to DuckDB, they would take no parameters, and the COMMIT that it adds would hide a count.
func (c *connection) runPivot(sql string, params *sqltext.Params, result *duck.Result) (ran bool, err error) {
	var extracted duck.ExtractedStatements
	defer duck.DestroyExtracted(&extracted)
	steps := duck.ExtractStatements(c.handle, sql, &extracted)
	if steps < 2 {
		return false, nil
	}
	began := false
	for i := range steps {
		var step duck.Result
		kind, err := c.runExtracted(extracted, i, params, &step)
		if i == 0 || kind != duck.StatementTypeTransaction && kind != duck.StatementTypeSet {
			*result, step = step, *result
		}
		if duck.DestroyResult(&step); err != nil {
			if began {
				duck.Query(c.handle, "ROLLBACK", &step)
				duck.DestroyResult(&step)
			}
			return true, err
		}
		began = began != (kind == duck.StatementTypeTransaction)
	}
	return true, nil
}

func (c *connection) runExtracted(extracted duck.ExtractedStatements, i duck.IdxT, params *sqltext.Params, result *duck.Result) (duck.StatementType, error) {
	var prepared duck.PreparedStatement
	defer duck.DestroyPrepare(&prepared)
	if duck.PrepareExtractedStatement(c.handle, extracted, i, &prepared) == duck.StateError {
		return duck.StatementTypeInvalid, preparationError(duck.PrepareError(prepared))
	}
	kind := duck.PreparedStatementType(prepared)
	if params != nil && duck.NParams(prepared) > 0 {
		if err := bind(prepared, *params); err != nil {
			return kind, err
		}
	}
	duck.ExecutePrepared(prepared, result)
	return kind, resultError(result)
}
