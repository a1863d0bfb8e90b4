package druid

import (
	"context"
	"fmt"
	"strings"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/sqltext"
)

// Report says what an ingestion did.
type Report struct {
	DataSource string `json:"dataSource"`
	// Processed counts the input rows that went into the table, which rollup made into Rows.
	Processed int64 `json:"processed"`
	Rows      int64 `json:"rows"`
	// Replaced counts the rows that were in the segments written, and are gone.
	Replaced int64 `json:"replaced"`
	// Unparseable rows were left out for want of a time. ProcessedWithError
	// were kept, with NULL for a value that is not a number.
	Unparseable        int64 `json:"unparseable"`
	ProcessedWithError int64 `json:"processedWithError"`
	// Warnings are about what Druid too allows, but is seldom meant.
	Warnings []string `json:"warnings"`
}

// The staged table's own columns.
const (
	inputCount = `"duckflow rows"`
	flawCount  = `"duckflow flaws"`
	firstFlaw  = `"duckflow flaw"`
)

// Run ingests all of the input or, if it fails, none.
func (s *Spec) Run(ctx context.Context, session *database.Session) (*Report, error) {
	// A wrong guess would abort the flow's own transaction, or pass for a flaw that is allowed.
	for mayGuess := s.maxFlawed == 0 && !session.InTransaction(); ; mayGuess = false {
		in, err := s.input.open(ctx, session, s.maxFlawed > 0 && s.timestamp.missing == "", mayGuess)
		if err != nil {
			return nil, err
		}
		in.jsonKeys, in.allJSON = s.jsonKeys(), s.discover != ""
		report, err := s.ingest(ctx, session, in)
		if in.release(); !in.guessed || !files.IsAboutRows(err) {
			return report, err
		}
	}
}

func (s *Spec) ingest(ctx context.Context, session *database.Session, in *rows) (*Report, error) {
	p := &plan{Spec: s, rows: in}
	query, err := p.query(ctx)
	if err != nil {
		return nil, database.WithoutSQL(err)
	}
	report := &Report{DataSource: s.DataSource, Warnings: []string{}}
	err = staging(ctx, session, "", query, nil, func(st *staged) error {
		if err := p.inspect(ctx, st, report); err != nil {
			return err
		}
		report.Rows, report.Replaced, err = st.publish(ctx, sqltext.Name{s.DataSource}, s.replaced(st))
		return err
	})
	if err != nil {
		return nil, database.WithoutSQL(err)
	}
	return report, nil
}

// replaced is the condition on the table's rows that this run's take the place of.
func (s *Spec) replaced(st *staged) string {
	t := "epoch_ms(" + timeColumn + ")"
	written := fmt.Sprintf("(SELECT DISTINCT %s FROM %s)", s.segment.floor(t), st.table)
	switch {
	case s.appending:
		return ""
	case s.dropping:
		return s.segment.covers(s.intervals, t)
	case s.segment.all && s.intervals != nil:
		var tests []string // Each interval is a segment.
		for _, span := range s.intervals {
			inside := s.segment.covers([]interval{span}, t)
			tests = append(tests, fmt.Sprintf("%s AND EXISTS (FROM %s WHERE %[1]s)", inside, st.table))
		}
		return anyOf(tests)
	case s.segment.all:
		return fmt.Sprintf("EXISTS (FROM %s WHERE %s IS NOT NULL)", st.table, timeColumn)
	}
	// The bound lets DuckDB skip what came before.
	return fmt.Sprintf("%s >= (SELECT %s FROM %s) AND %s IN %s", timeColumn, timestampOf("min("+s.segment.floor(t)+")"), st.table, s.segment.floor(t), written)
}

// inspect counts what was staged, and settles the columns that are to be stored.
func (p *plan) inspect(ctx context.Context, st *staged, report *Report) error {
	items := []string{
		fmt.Sprintf("sum(%s) FILTER (%s IS NOT NULL)", inputCount, timeColumn), fmt.Sprintf("sum(%s) FILTER (%s IS NULL)", inputCount, timeColumn),
		fmt.Sprintf("sum(%s) FILTER (%s IS NOT NULL)", flawCount, timeColumn), "min(" + firstFlaw + ")",
	}
	if p.maxFlawed == 0 {
		items[2], items[3] = "0", "NULL" // A flaw would have failed the query.
	}
	for _, out := range p.outputs {
		name, several := sqltext.QuoteName(out.name), "false"
		if out.multi {
			several = fmt.Sprintf("bool_or(contains(%s, %s))", name, separator)
		}
		items = append(items, "count("+name+")", several)
	}
	found, err := st.session.Direct(ctx, "SELECT "+strings.Join(items, ", ")+" FROM "+st.table)
	if err != nil {
		return err
	}
	row := database.Row{Page: found.Pages[0]}
	report.Processed, report.Unparseable, report.ProcessedWithError = row.Cell(0).Int, row.Cell(1).Int, row.Cell(2).Int
	if flawed := report.Unparseable + report.ProcessedWithError; flawed > 0 {
		summary := fmt.Sprintf("%d rows could not be parsed; for example, %s", flawed, row.Cell(3).Text)
		if flawed > p.maxFlawed {
			return fmt.Errorf("%s; tuningConfig.maxParseExceptions allows %d", summary, p.maxFlawed)
		}
		report.Warnings = append(report.Warnings, summary)
	}
	st.columns = []string{timeColumn}
	for i, out := range p.outputs {
		name := sqltext.QuoteName(out.name)
		if row.Cell(4+2*i).Int == 0 && report.Processed > 0 {
			report.Warnings = append(report.Warnings, fmt.Sprintf("column %s is NULL in every row", name))
		}
		if row.Cell(5+2*i).Int != 0 {
			name = fmt.Sprintf("string_split(%s, %s) AS %[1]s", name, separator)
		}
		st.columns = append(st.columns, name)
	}
	return nil
}
