package database

/*
#include <stdint.h>
#include <stdlib.h>

void duckflowFeedBind(void *);
void duckflowFeedInit(void *);
void duckflowFeedScan(void *, void *);
*/
import "C"

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"unsafe"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/value"
)

// Feed shows rows held in Go to SQL, as a table function. It writes vectors
// directly, as the appender does, but any statement can read it: one with
// casts, ON CONFLICT or RETURNING, or a query that only checks the rows.
type Feed struct {
	// Cells are the rows one after another, each Width long.
	Cells []value.Value
	Width int
	// Rows are the numbers of the rows to show, in order.
	Rows  []int32
	Lanes []Lane

	mu     sync.Mutex
	blocks []unsafe.Pointer // C memory that holds long strings
}

// Lane is a column of the feed, named l0, l1 and so on. It has the cells of one
// column of the rows that are of one kind and scale, and NULL for the others.
// The column n has each row's number.
type Lane struct {
	Column int
	Kind   value.Kind
	Scale  uint8
}

// Open returns the FROM item that reads the feed until release is called.
func (f *Feed) Open() (from string, release func()) {
	key, withdraw := publish(f)
	return fmt.Sprintf("system.main.duckflow_feed(%d)", key), func() {
		withdraw()
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, block := range f.blocks {
			C.free(block)
		}
		f.blocks = nil
	}
}

func registerFeed(conn duck.Connection) error {
	function, key := duck.CreateTableFunction(), duck.CreateLogicalType(duck.TypeBigInt)
	defer duck.DestroyTableFunction(&function)
	defer duck.DestroyLogicalType(&key)
	duck.TableFunctionSetName(function, "duckflow_feed")
	duck.TableFunctionAddParameter(function, key)
	duck.TableFunctionSetBind(function, C.duckflowFeedBind)
	duck.TableFunctionSetInit(function, C.duckflowFeedInit)
	duck.TableFunctionSetFunction(function, C.duckflowFeedScan)
	if duck.RegisterTableFunction(conn, function) == duck.StateError {
		return errors.New("DuckDB refused the function that feeds it rows")
	}
	return nil
}

// newCounter returns C memory for DuckDB to keep and free.
func newCounter(n int64) unsafe.Pointer {
	counter := C.malloc(8)
	*(*int64)(counter) = n
	return counter
}

func feedOf(key int64) *Feed {
	feed, _ := published[*Feed](key)
	return feed
}

const noFeed = "duckflow_feed is only for duckflow's own statements"

//export duckflowFeedBind
func duckflowFeedBind(raw unsafe.Pointer) {
	info := duck.BindInfo{Ptr: raw}
	argument := duck.BindGetParameter(info, 0)
	defer duck.DestroyValue(&argument)
	var feed *Feed
	if !duck.IsNullValue(argument) {
		feed = feedOf(duck.GetInt64(argument))
	}
	if feed == nil {
		duck.BindSetError(info, noFeed)
		return
	}
	add := func(name string, t duck.LogicalType) {
		duck.BindAddResultColumn(info, name, t)
		duck.DestroyLogicalType(&t)
	}
	add("n", duck.CreateLogicalType(duck.TypeInteger))
	for i, lane := range feed.Lanes {
		add("l"+strconv.Itoa(i), lane.logicalType())
	}
	duck.BindSetCardinality(info, duck.IdxT(len(feed.Rows)), true)
	duck.BindSetBindData(info, newCounter(duck.GetInt64(argument)), C.free)
}

//export duckflowFeedInit
func duckflowFeedInit(raw unsafe.Pointer) {
	duck.InitSetInitData(duck.InitInfo{Ptr: raw}, newCounter(0), C.free)
}

//export duckflowFeedScan
func duckflowFeedScan(raw, rawChunk unsafe.Pointer) {
	info, chunk := duck.FunctionInfo{Ptr: raw}, duck.DataChunk{Ptr: rawChunk}
	feed, done := feedOf(*(*int64)(duck.FunctionGetBindData(info))), (*int64)(duck.FunctionGetInitData(info))
	if feed == nil {
		duck.FunctionSetError(info, noFeed)
		return
	}
	rows := feed.Rows[*done:]
	rows = rows[:min(len(rows), int(duck.VectorSize()))]
	*done += int64(len(rows))
	copy(slots[int32](duck.DataChunkGetVector(chunk, 0), len(rows)), rows)
	for i, lane := range feed.Lanes {
		feed.fill(duck.DataChunkGetVector(chunk, duck.IdxT(i+1)), lane, rows)
	}
	duck.DataChunkSetSize(chunk, duck.IdxT(len(rows)))
}

// allocate returns C memory that lasts until the feed is released.
func (f *Feed) allocate(size int) []byte {
	if size == 0 {
		return nil
	}
	block := C.malloc(C.size_t(size))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.blocks = append(f.blocks, block)
	return unsafe.Slice((*byte)(block), size)
}
