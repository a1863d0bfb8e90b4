/**
 * Makes the iterator of an async generator, which goja lacks, from its body as
 * an async function; generators.go does the rewriting.
 * @param {(control: {give: Function, giveAll: Function, pass: Function}) => Promise<unknown>} body
 */
// eslint-disable-next-line no-unused-vars -- Go calls it
function asyncGenerator(body) {
  /** @typedef {{resolve: (value: any) => void, reject: (reason: unknown) => void}} Settlers */

  // Thrown through the body so that return() runs its finally blocks.
  const returning = { value: /** @type {unknown} */ (undefined) };
  /** @type {Settlers} */
  let caller;
  /** @type {Settlers | undefined} */
  let paused;
  /** @type {Promise<unknown>} */
  let queue = Promise.resolve();

  /** @param {unknown} yielded */
  async function give(yielded) {
    const value = await yielded;
    return new Promise((resolve, reject) => {
      paused = { resolve, reject };
      caller.resolve({ value, done: false });
    });
  }

  /** @param {any} iterable */
  async function giveAll(iterable) {
    const inner = (iterable[Symbol.asyncIterator] ?? iterable[Symbol.iterator]).call(iterable);
    let step = await inner.next();
    while (!step.done) {
      step = await give(step.value).then((sent) => inner.next(sent), async (reason) => {
        if (reason !== returning && inner.throw) return inner.throw(reason);
        await inner.return?.();
        throw reason;
      });
    }
    return step.value;
  }

  /** @param {unknown} caught */
  function pass(caught) {
    if (caught === returning) throw caught;
  }

  let fresh = true;

  /** @type {(kind: "next" | "return" | "throw") => (value: unknown) => Promise<unknown>} */
  const method = (kind) => (value) => {
    const resume = () => new Promise((resolve, reject) => {
      const waiting = paused;
      const starts = fresh && kind === "next";
      [caller, paused, fresh] = [{ resolve, reject }, undefined, false];
      if (kind === "return") returning.value = value;
      if (starts) {
        body({ give, giveAll, pass }).then(
          (result) => caller.resolve({ value: result, done: true }),
          (reason) => reason === returning ? caller.resolve({ value: returning.value, done: true }) : caller.reject(reason));
      } else if (waiting) {
        if (kind === "next") waiting.resolve(value);
        else waiting.reject(kind === "throw" ? value : returning);
      } else if (kind === "throw") {
        reject(value);
      } else {
        resolve({ value: kind === "return" ? value : undefined, done: true });
      }
    });
    queue = queue.then(resume, resume);
    return queue;
  };

  const iterator = { next: method("next"), return: method("return"), throw: method("throw"), [Symbol.asyncIterator]: () => iterator };
  return iterator;
}
