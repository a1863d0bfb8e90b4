package workbench

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"duckflow/data/database"
	"duckflow/data/value"
	"duckflow/nodes/duckdb"
	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
	"duckflow/runtime/js"
	"duckflow/runtime/node"
)

const (
	previewTime = time.Minute
	scriptTime  = 5 * time.Second
)

type previewRequest struct {
	// Node has the fields of the dialog as they stand, deployed or not.
	Node map[string]any
	// Env is the variables that the node sees, as a tab saves them.
	Env []any
	// Msg is JSON.
	Msg string
}

func (p previewRequest) field(name string) string {
	text, _ := p.Node[name].(string)
	return text
}

type previewAnswer struct {
	Input grid `json:"input"`
	// Output is what a proc returned. Its first column is the number of the input row.
	Output  *grid  `json:"output,omitempty"`
	Failure string `json:"failure,omitempty"`
	Note    string `json:"note"`
}

func (w *Workbench) preview(_ http.ResponseWriter, r *http.Request) (any, error) {
	request := previewRequest{Msg: "{}"}
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(r.Context(), previewTime, errors.New("a preview may take a minute at most"))
	defer cancel()
	db, err := w.database(request.field("mydb"))
	if err != nil {
		// Files, at least, can be read before the first deploy.
		empty := new(database.Pool).Session(database.Options{})
		defer empty.Close()
		answer, err := w.previewOn(ctx, empty, request)
		if failure, ok := errors.AsType[*database.Error](err); ok && strings.HasPrefix(failure.Message, "Catalog Error") {
			err = fmt.Errorf("%w\nThe database is not running, so the preview used an empty one.", err)
		}
		return answer, err
	}
	visit, err := db.Visit(ctx)
	if err != nil {
		return nil, err
	}
	defer visit.Close()
	ctx, cancel = visit.During(ctx)
	defer cancel()
	return w.previewOn(ctx, visit.Session, request)
}

// previewOn runs the node in an engine of its own, so that nothing it sends or stores reaches the flows.
func (w *Workbench) previewOn(ctx context.Context, session *database.Session, request previewRequest) (*previewAnswer, error) {
	id, tab, kind := request.field("id"), request.field("z"), request.field("type")
	if id == "" || tab == "" || kind == "" {
		return nil, errors.New("the node to preview needs an id, a type and a z")
	}
	delete(request.Node, "d")
	delete(request.Node, "g")
	request.Node["wires"] = []any{}
	graph, err := flow.Build([]map[string]any{{"id": tab, "type": "tab", "env": request.Env}, request.Node})
	if err != nil {
		return nil, err
	}
	var host node.Host
	standIn := node.Type{Name: kind, New: func(h node.Host) (node.Node, error) {
		host = &previewHost{Host: h, ctx: ctx, flows: w.flows, copied: map[string]bool{}}
		return struct{}{}, nil
	}}
	limits := js.Limits{Time: scriptTime, HeapGrowth: database.MemoryShare()}
	scratch := engine.New(engine.Options{Types: []node.Type{standIn}, Logger: slog.New(slog.DiscardHandler), Observer: nobody{}, Services: []any{limits}})
	defer func() {
		ended, end := context.WithCancel(ctx)
		end() // Timers that the code set are not waited for.
		_ = scratch.Close(ended)
	}()
	if err := scratch.Deploy(ctx, graph); err != nil || host == nil {
		return nil, errors.Join(fmt.Errorf("a %s node has no preview", kind), err)
	}
	shown, err := duckdb.Preview(ctx, host, session, request.Msg)
	if err != nil {
		return nil, err
	}
	answer := &previewAnswer{Input: gridOf(shown.Rows, 0), Note: shown.Note}
	if shown.Returned != nil {
		answer.Output = gridOfReturned(shown.Returned[:min(len(shown.Returned), pageRows)])
	}
	if shown.Failure != nil {
		answer.Failure = shown.Failure.Error()
	}
	return answer, nil
}

func gridOfReturned(returned []duckdb.Returned) *grid {
	g := &grid{Columns: []column{{Name: "row", Kind: numeric}}, Rows: [][]*string{}}
	for _, one := range returned {
		if one.Names == nil && one.SQL != "" {
			one.Names, one.Values = []string{"SQL"}, []value.Value{value.OfString(one.SQL)}
		}
		row := make([]*string, len(g.Columns))
		row[0] = new(fmt.Sprint(one.Row))
		for i, name := range one.Names {
			v := one.Values[i]
			at := 1 + slices.IndexFunc(g.Columns[1:], func(c column) bool { return c.Name == name })
			if at == 0 {
				at, g.Columns, row = len(row), append(g.Columns, column{Name: name, Kind: textual}), append(row, nil)
			}
			if row[at] = cell(v, v.String()); v.Kind == value.Int || v.Kind == value.Float {
				g.Columns[at].Kind = numeric
			}
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}

type nobody struct{}

func (nobody) Debug(node.Info, node.Debug)       {}
func (nobody) Status(node.Info, node.Status)     {}
func (nobody) Progress(node.Info, node.Progress) {}
