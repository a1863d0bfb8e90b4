// The server's endpoints below /data.

/**
 * @typedef {{name: string, type: string, kind: "number" | "time" | "text"}} Column
 * @typedef {{columns: Column[], rows: (string | null)[][]}} Grid
 * @typedef {Grid & {offset: number, total: number | null, isQuery: boolean, milliseconds: number}} Page
 * @typedef {{name: string, rows: number | null, columns: {name: string, sql: string, type: string}[]}} Table
 */

/**
 * Aborting the signal also stops the server's work.
 * @param {string} method
 * @param {string} path
 * @param {{body?: unknown, signal?: AbortSignal, blob?: boolean}} [options]
 * @returns {Promise<any>}
 */
export async function request(method, path, { body, signal, blob } = {}) {
  const token = RED.settings.get("auth-tokens")?.access_token;
  const response = await fetch(`data/${path}`, {
    method,
    signal,
    keepalive: method === "DELETE",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
  });
  if (response.status === 401) throw new Error("You may not do that, or your login has expired.");
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).message ?? response.statusText);
  return blob ? response.blob() : response.json();
}

/** @param {string} id of a config node */
export const databasePath = (id) => `databases/${encodeURIComponent(id)}`;

/**
 * @param {string} database
 * @returns {Promise<Table[]>}
 */
export const tablesOf = (database) => request("GET", `${databasePath(database)}/tables`);

export const mayRunSql = () => RED.user.hasPermission("data.write");

/** Runs one piece of work at a time: starting another aborts the one before. */
export class Latest {
  #controller = new AbortController();

  cancel() {
    this.#controller.abort();
  }

  next() {
    this.cancel();
    this.#controller = new AbortController();
    return this.#controller.signal;
  }
}
