package js_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/dop251/goja/ast"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/js"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// scripted is a script in a running engine.
type scripted struct {
	*js.Script
	flow *flowtest.Flow
	host node.Host
	t    testing.TB
}

func newScripted(t testing.TB, options js.Options, limits js.Limits) *scripted {
	t.Helper()
	s := &scripted{t: t}
	s.flow = flowtest.Start(t, []node.Type{{Name: "script", New: func(h node.Host) (_ node.Node, err error) {
		s.host = h
		s.Script, err = js.NewScript(h, options)
		return s.Script, err
	}}}, `[{"id": "s", "type": "script", "wires": [["out"]]}]`, func(o *engine.Options) { o.Services = []any{limits} })
	require.NotNil(t, s.Script, s.flow.Log())
	return s
}

func (s *scripted) onLoop(f func(*message.Realm)) {
	s.t.Helper()
	require.NoError(s.t, s.flow.Engine.Do(context.Background(), f))
	s.flow.Wait()
}

// run returns the script's result for an empty message, as JSON.
func (s *scripted) run() (result string, err error) {
	err = errors.New("the script never finished")
	s.onLoop(func(r *message.Realm) {
		s.Run(r.NewMessage(), func(v message.Value, failure error) {
			result, _ = message.ToJSON(v)
			err = failure
		})
	})
	return result, err
}

// withProc passes on the function that the script returns.
func (s *scripted) withProc(use func(*js.Func)) {
	s.onLoop(func(r *message.Realm) {
		s.Run(r.NewMessage(), func(v message.Value, _ error) {
			if proc, ok := s.Func(v); assert.True(s.t, ok) {
				use(proc)
			}
		})
	})
}

func TestGlobalsPassValuesAndErrors(t *testing.T) {
	refused := errors.New("refused")
	s := newScripted(t, js.Options{
		Code: "try { twice() } catch (e) { seen = e.message }\nif (globalThis.ran) twice()\nran = true\nreturn [twice(2), seen]",
		Globals: map[string]func([]message.Value) (message.Value, error){"twice": func(args []message.Value) (message.Value, error) {
			if len(args) == 0 {
				return nil, refused
			}
			return message.Number(2 * args[0].ToFloat()), nil
		}},
	}, js.Limits{})
	result, err := s.run()
	require.NoError(t, err)
	assert.JSONEq(t, `[4,"refused"]`, result)
	_, err = s.run()
	require.ErrorIs(t, err, refused)
	assert.EqualError(t, err, "Error: refused (line 2, col 26)")
}

func TestRewriteSeesOnlyTheUsersStatements(t *testing.T) {
	s := newScripted(t, js.Options{Code: `return 1; return 2`, Rewrite: func(p *js.Program) {
		if assert.IsType(t, &ast.ReturnStatement{}, p.Body[0]) {
			p.Body = p.Body[1:]
		}
	}}, js.Limits{})
	result, err := s.run()
	require.NoError(t, err)
	assert.Equal(t, "2", result)
}

func TestFuncRunsInItsScopeAndNamesTheLine(t *testing.T) {
	s := newScripted(t, js.Options{Code: "total = 0\nreturn n => {\n  if (n > 3) throw new Error('big')\n  return total += n\n}"}, js.Limits{})
	var totals []int64
	var failure error
	s.withProc(func(proc *js.Func) {
		failure = s.Enter(func() error {
			for n := 1; ; n++ {
				total, err := proc.Call(message.Int(n))
				if err != nil {
					return err
				}
				totals = append(totals, total.ToInteger())
			}
		})
	})
	assert.Equal(t, []int64{1, 3, 6}, totals)
	require.EqualError(t, failure, "Error: big (line 3, col 20)")
	assert.EqualError(t, js.Verbatim(failure), "Error: big")
}

func TestAwaitFollowsWhatAFuncReturns(t *testing.T) {
	s := newScripted(t, js.Options{Code: "return async n => {\nif (!n) throw new Error('none')\nawait promisify(setTimeout)(1000); return n }"}, js.Limits{})
	var outcomes []any
	s.withProc(func(proc *js.Func) {
		assert.NoError(t, s.Enter(func() error {
			for _, n := range []int{1, 0} {
				promise, _ := proc.Call(message.Int(n))
				s.Await(promise, func(v message.Value, err error) {
					if err != nil {
						v = message.String(err.Error())
					}
					outcomes = append(outcomes, v.String())
				})
			}
			return nil
		}))
	})
	assert.Equal(t, []any{"Error: none (line 2, col 15)", "1"}, outcomes)
	assert.Empty(t, s.flow.Log())
}

func TestRunawayCodeIsStopped(t *testing.T) {
	const timedOut = "Script execution timed out after 50ms"
	for code, want := range map[string]string{
		`for (;;) {}`: timedOut,
		`for (;;) try { for (;;) {} } catch {} finally { continue }`: timedOut,
		`for (;;) await 0`: timedOut,
		`const again = () => Promise.resolve().then(again); return again()`:                            timedOut,
		`await new Promise(() => setInterval(() => { for (;;) {} }, 0)).then(setTimeout(() => {}, 9))`: timedOut,
		`await promisify(setTimeout)(5); for (;;) {}`:                                                  timedOut,
		`[1, 2].sort(() => { for (;;) {} })`:                                                           timedOut,
		`JSON.stringify({toJSON() { for (;;) {} }})`:                                                   timedOut,
		`for (const x of [1]) for (const y of [1]) for (;;) {}`:                                        timedOut,
		`node.send({get a() { for (;;) {} }})`:                                                         timedOut,
		`const f = () => f(); f()`:                                                                     "Maximum call stack size exceeded",
		`const f = () => [1].map(f); await 0; f()`:                                                     "Maximum call stack size exceeded",
		`const o = {get a() { return o.a }}; o.a`:                                                      "Maximum call stack size exceeded",
		`[...Array(4e9)]`:                                                                "Invalid array length",
		`a = []; a[4e9] = 1; [...a]`:                                                     "Invalid array length",
		`a = []; a.length = 4e9; Math.max(...a)`:                                         "Invalid array length",
		`a = []; a.length = 4e9; a.map(String)`:                                          "Invalid array length",
		`a = []; a.length = 4e9; [].concat(a)`:                                           "Invalid array length",
		`a = []; a.length = 4e9; node.send({a})`:                                         "Invalid array length",
		`let s = "ab"; for (let i = 0; i < 40; i++) s += s; s[0]`:                        "Invalid string length",
		`let a = "a", b = "b"; for (i = 0; i < 60; i++) [a, b] = [b, a + "," + b]; b[0]`: "Invalid string length",
		`const twice = (s, n) => n ? twice(s + s, n - 1) : s; twice("ab", 40)[0]`:        "Invalid string length",
		`let s = "ab"; for (i = 0; i < 40; i++) s = s.concat(s)`:                         "Invalid string length",
		`Array(1e5).fill("x".repeat(1e6)).join("")`:                                      "Invalid string length",
		`"x".repeat(1e4).replace(/x/g, "x".repeat(1e6))`:                                 "Invalid string length",
		`s = "x".repeat(1e6); s.replaceAll("x", s)`:                                      "Invalid string length",
		`/^(a|aa)+$/.test("a".repeat(99) + "!")`:                                         "the regular expression ran for more than 2s (line",
		`let a = {}; for (i = 0; i < 1.1e4; i++) a = {a}; node.send(a)`:                  "nested more than 10000 levels",
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			limits := js.Limits{CallDepth: 500}
			if want == timedOut {
				limits.Time = 50 * time.Millisecond
			}
			s := newScripted(t, js.Options{Code: "if (globalThis.ran) return await Promise.resolve(1)\nran = true;\n" + code}, limits)
			_, err := s.run()
			require.ErrorContains(t, err, want)
			result, err := s.run()
			require.NoError(t, err)
			assert.Equal(t, "1", result)
		})
	}
}

func TestRunawayAllocationIsStopped(t *testing.T) {
	s := newScripted(t, js.Options{Code: `const all = []; for (;;) all.push(new Array(1000).fill(0))`}, js.Limits{HeapGrowth: 32 << 20, Time: time.Minute})
	_, err := s.run()
	assert.ErrorContains(t, err, "more than 32 MB of memory")
}

func TestInterruptStopsARunawayAndItsBacklog(t *testing.T) {
	var runtime *js.Runtime
	s := newScripted(t, js.Options{
		Code: `started(); for (;;) {}`,
		Globals: map[string]func([]message.Value) (message.Value, error){"started": func([]message.Value) (message.Value, error) {
			go runtime.Interrupt()
			return nil, nil
		}},
	}, js.Limits{Time: time.Hour})
	s.onLoop(func(*message.Realm) { runtime = node.Shared[*js.Runtime](s.host, nil) })
	runtime.Interrupt() // nothing is running, so this must not reach the first run
	_, err := s.run()
	require.ErrorContains(t, err, "was interrupted (line 1")
	_, err = s.run()
	assert.ErrorContains(t, err, "timed out after 10ms")
}

func TestSandbox(t *testing.T) {
	for code, want := range map[string]string{
		`context.set(["a", "b.c", "d"], [1, 2]); return [context.get(["a", "b", "d"]), context.keys()]`:                                                                  `[[1,{"c":2},null],["a","b","d"]]`,
		`flow.set("a", 1, e => msg.e = e); flow.get(["a", "z"], "any", (e, a, z) => msg.a = [a, z]); return [msg.e, msg.a]`:                                              `[null,[1,null]]`,
		`global.set("#:(memory)::a", 1); global.keys((e, keys) => msg.keys = keys); return [msg.keys, context.global.get("a")]`:                                          `[["a"],1]`,
		`flow.get("", e => msg.e = e.message); try { flow.set(1, 1) } catch (e) { return [msg.e, e.message] }`:                                                           `["Invalid context key","Invalid context key"]`,
		`context.n = 1; context.global.n = 2; return [context.n, context.global.n, context.get("n"), global.get("n")]`:                                                   `[1,2,null,null]`,
		`return [env.get("NR_NODE_ID"), typeof require, typeof process, this === globalThis]`:                                                                            `["s","undefined","undefined",true]`,
		`clearTimeout(RED.util.cloneMessage({t: setTimeout(() => msg.no = 1)}).t); await promisify(setTimeout)(9); return !msg.no`:                                       `true`,
		`return new Promise(r => { let n = 0; const t = setInterval((a) => { if (++n == 3) { clearInterval(+t); r(a) } }, 5, "x"); setTimeout(() => {}, 99) })`:          `"x"`,
		`u = RED.util; o = {}; u.setMessageProperty(o, "msg.a[0].b", 1); return [o, u.getObjectProperty(o, "a[0].b"), u.compareObjects([o], [o])]`:                       `[{"a":[{"b":1}]},1,true]`,
		`u = RED.util; return [u.ensureString({a: 1}), u.ensureBuffer(1), u.generateId().length, u.normaliseNodeTypeName("Http in-2"), u.parseContextStore("#:(f)::k")]`: `["{\"a\":1}",{"type":"Buffer","data":[49]},16,"httpIn2",{"store":"f","key":"k"}]`,
		`u = RED.util; return [u.normalisePropertyExpression('a[0]["b"][msg.k]'), u.normalisePropertyExpression("a[msg.k]", {k: "z"})]`:                                  `[["a",0,"b",["msg","k"]],["a","z"]]`,
		`try { RED.util.getMessageProperty({}, "a[") } catch (e) { return e.code }`:                                                                                      `"INVALID_EXPR"`,
		`return [["2", "num"], ["a", "msg"], ["a + 1", "jsonata"], [7, "other"]].map(p => RED.util.evaluateNodeProperty(...p, node, {a: 5}))`:                            `[2,5,6,7]`,
		`e = RED.util.prepareJSONataExpression("a * $k", node); e.assign("k", 3); return promisify(RED.util.evaluateJSONataExpression)(e, {a: 2})`:                       `6`,
		`return node.linkcall("nowhere", msg).catch(e => e.message)`:                                                                                                     `"target link-in node 'nowhere' not found"`,
		`let n = +1, s = "a"; class A { x = n + n; f(y = s + n) { return y } }; s += n += n; return [s, n, new A().x, new A().f(), (() => s + s)()]`:                     `["a2",2,4,"a22","a2a2"]`,
		`s = "x".repeat(1e5); return [(s + "y").replace(/y/g, s).length, [...[1, 2].values()], [][Symbol.iterator] === [].values]`:                                       `[200000,[1,2],true]`,
		`return promisify(util.callbackify(async n => n + 1))(1)`:                                                                                                        `2`,
	} {
		t.Run(code, func(t *testing.T) {
			result, err := newScripted(t, js.Options{Code: code}, js.Limits{}).run()
			require.NoError(t, err)
			assert.Equal(t, want, result)
		})
	}
}

func TestAsyncGenerators(t *testing.T) {
	for code, want := range map[string]string{
		`async function* g(n) { var i; for (i = 0; i < n; i++) yield await i; yield Promise.resolve(arguments[0]) }
		 for await (const x of g(2)) log.push(x)`: `[0,1,2]`,
		`const o = {n: 5, async *g() { log.push(yield* [1, this.n]); yield* (async function* () { yield 6 })() }}
		 for await (const x of o.g()) log.push(x)`: `[1,5,null,6]`,
		`async function* g() { try { yield 1; yield 2 } catch { log.push("caught") } finally { await 0; log.push("finally") } }
		 for await (const x of g()) break`: `["finally"]`,
		`async function* g() { try { log.push(yield (yield)) } catch (e) { yield e } return 9 }
		 const it = g(); log.push(...await Promise.all([it.next(), it.next(1), it.throw(2), it.next(), it.next()]))`: `[{"done":false},{"value":1,"done":false},{"value":2,"done":false},{"value":9,"done":true},{"done":true}]`,
		`class A { async *[Symbol.asyncIterator]() { yield 1; throw "bad" } }
		 try { for await (const x of new A()) log.push(x) } catch (e) { log.push(e) }`: `[1,"bad"]`,
	} {
		s := newScripted(t, js.Options{Code: "const log = [];" + code + "; return log"}, js.Limits{})
		result, err := s.run()
		require.NoError(t, err, code)
		assert.Equal(t, want, result, code)
		assert.Empty(t, s.flow.Log())
	}
}

func TestARunawayGetterIsStoppedInAnotherNode(t *testing.T) {
	s := newScripted(t, js.Options{Code: `node.send(globalThis.ran ? {payload: 1} : {get payload() { for (;;) {} }}, false); ran = true`}, js.Limits{Time: 50 * time.Millisecond})
	for range 2 {
		_, err := s.run()
		require.NoError(t, err)
	}
	assert.Contains(t, s.flow.Log(), "timed out after 50ms")
	assert.Equal(t, []string{"1"}, s.flow.Payloads("out"))
}

func TestConsoleWritesToTheLog(t *testing.T) {
	s := newScripted(t, js.Options{Code: `console.log("n=%d", 1, {a: [2]}); console.count(); console.assert(true, "unseen"); node.warn({b: 1})`}, js.Limits{})
	_, err := s.run()
	require.NoError(t, err)
	for _, line := range []string{"n=1 { a: [ 2 ] }", "default: 1", "{ b: 1 }"} {
		assert.Contains(t, s.flow.Log(), line)
	}
	assert.NotContains(t, s.flow.Log(), "unseen")
}

func BenchmarkFuncCall(b *testing.B) {
	s := newScripted(b, js.Options{Code: `return n => Math.round(n * 1.8)`}, js.Limits{})
	b.ReportAllocs()
	s.withProc(func(proc *js.Func) {
		assert.NoError(b, s.Enter(func() (err error) {
			for b.Loop() && err == nil {
				_, err = proc.Call(message.Int(20))
			}
			return err
		}))
	})
}
