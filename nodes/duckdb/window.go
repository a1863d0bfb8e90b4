package duckdb

import "duckflow/data/database"

// window hands out the rows of a result one at a time, letting go of each page in turn.
type window struct {
	pages []*database.Page
	at    int
}

func (w *window) empty() bool { return len(w.pages) == 0 }

func (w *window) add(result *database.Result) {
	for _, page := range result.Pages {
		if page.Rows > 0 {
			w.pages = append(w.pages, page)
		}
	}
}

func (w *window) next() database.Row {
	row := database.Row{Page: w.pages[0], At: w.at}
	if w.at++; w.at == row.Rows {
		w.pages[0] = nil
		w.pages, w.at = w.pages[1:], 0
	}
	return row
}
