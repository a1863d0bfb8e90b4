// Opens bin/duckflow's editor in headless Chromium. A test that uses it fails on
// any console error and on any request that would leave the machine.
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** @typedef {import("node:test").TestContext} TestContext */
/** @typedef {import("playwright-core").Page} Page */

export const binary = process.env.DUCKFLOW ?? join(import.meta.dirname, "../../bin/duckflow");

/**
 * @typedef {object} Options
 * @property {object[]} [flows] the flow file
 * @property {object | string} [settings] what settings.js exports, or its text
 * @property {string} [copy] a directory to start from
 * @property {"light" | "dark"} [theme]
 * @property {RegExp} [expected] console errors that the test provokes
 */

/**
 * Serves a throwaway user directory, which is also the working directory, until the test ends.
 * @param {TestContext} t
 * @param {Options} options
 */
export async function serve(t, { flows, settings, copy } = {}) {
  const dir = await mkdtemp(join(tmpdir(), "duckflow-"));
  if (copy) await cp(copy, dir, { recursive: true });
  if (flows) await writeFile(join(dir, "flows.json"), JSON.stringify(flows));
  if (settings) await writeFile(join(dir, "settings.js"), typeof settings === "string" ? settings : `module.exports = ${JSON.stringify(settings)}`);
  const server = spawn(binary, ["serve", "--userDir", ".", "--port", "0"], { cwd: dir, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(server, "close");
  t.after(async () => {
    server.kill();
    await exited;
    await rm(dir, { recursive: true });
  });
  let log = "";
  /** @type {string} */
  const url = await new Promise((resolve, reject) => {
    createInterface(server.stderr).on("line", (line) => {
      log += `${line}\n`;
      const address = /running at (http[^\s"]+)/.exec(line);
      if (address) resolve(address[1]);
    });
    exited.then(() => reject(new Error(`duckflow exited:\n${log}`)), reject);
  });
  return { url, dir, pid: server.pid, log: () => log };
}

/**
 * Serves a directory and opens its editor; unless there is a login, it waits for the canvas.
 * @param {TestContext} t
 * @param {Options} options
 */
export async function open(t, options = {}) {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium || command -v chromium-browser").toString().trim(),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  t.after(() => browser.close());
  const { url, dir } = await serve(t, options);
  const { origin } = new URL(url);
  const context = await browser.newContext({
    viewport: { width: 1440, height: 860 },
    storageState: { cookies: [], origins: [{ origin, localStorage: [{ name: "view-dark-theme", value: options.theme ?? "light" }] }] },
  });
  context.setDefaultTimeout(60_000);

  /** @type {string[]} */
  const faults = [];
  context.on("console", (line) => line.type() === "error" && faults.push(`${line.text()} at ${line.location().url}`));
  context.on("weberror", (thrown) => faults.push(String(thrown.error().stack)));
  context.on("request", (request) => {
    if (/^https?:/.test(request.url()) && new URL(request.url()).origin !== origin) faults.push(`left the machine: ${request.url()}`);
  });
  const editor = new Editor(await context.newPage(), url, dir);
  t.after(() => assert.deepEqual(faults.filter((fault) => !options.expected?.test(fault)), []));
  await editor.page.goto(url);
  if (!JSON.stringify(options.settings ?? {}).includes("adminAuth")) await editor.loaded();
  return editor;
}

/** What a user does in the editor. */
export class Editor {
  /**
   * @param {Page} page
   * @param {string} url
   * @param {string} dir the user directory
   */
  constructor(page, url, dir) {
    this.page = page;
    this.url = url;
    this.dir = dir;
  }

  async loaded() {
    await this.page.locator("#red-ui-header-button-deploy").waitFor();
    await this.page.locator("#red-ui-loading-progress").waitFor({ state: "hidden" });
  }

  /** @param {string} id */
  node(id) {
    return this.page.locator(`g[id="${id}"]`);
  }

  /**
   * @param {import("playwright-core").Locator} from
   * @param {{x: number, y: number}} to
   */
  async #drag(from, to) {
    await from.hover();
    await this.page.mouse.down();
    await this.page.mouse.move(to.x, to.y, { steps: 8 });
    await this.page.mouse.up();
  }

  /**
   * Drags a node from the palette to a point of the page, and returns its id.
   * @param {string} type
   * @param {number} x
   * @param {number} y
   */
  async drop(type, x, y) {
    const ids = () => this.page.locator("g.red-ui-flow-node-group").evaluateAll((nodes) => nodes.map((node) => node.id));
    const before = await ids();
    await this.#drag(this.page.locator(`.red-ui-palette-node[data-palette-type="${type}"]`), { x, y });
    await this.page.locator("g.red-ui-flow-node-group").nth(before.length).waitFor();
    return String((await ids()).find((id) => !before.includes(id)));
  }

  /**
   * @param {string} from
   * @param {string} to
   */
  async wire(from, to) {
    const port = await this.node(to).locator(".red-ui-flow-port-input .red-ui-flow-port").boundingBox();
    assert(port);
    await this.#drag(this.node(from).locator(".red-ui-flow-port-output .red-ui-flow-port").first(), { x: port.x + 5, y: port.y + 5 });
  }

  /**
   * Opens a node's dialog, lets change work in it, and presses Done.
   * @param {string} id
   * @param {() => Promise<unknown>} change
   */
  async edit(id, change) {
    // Not a double click, whose two halves a loaded machine can part.
    await this.node(id).waitFor();
    await this.page.evaluate((chosen) => RED.editor.edit(RED.nodes.node(chosen)), id);
    const done = this.page.locator("#node-dialog-ok");
    await done.hover(); // It waits for the tray to stop sliding.
    await change();
    await done.click();
    await this.page.locator(".red-ui-tray").waitFor({ state: "detached" });
  }

  /**
   * Within a node's dialog, opens the config node that a field names, lets change work in it, and presses Update.
   * @param {string} field
   * @param {() => Promise<unknown>} change
   */
  async editConfig(field, change) {
    await this.page.click(`#node-input-btn-${field}-edit`);
    const update = this.page.locator("#node-config-dialog-ok");
    await update.hover();
    await change();
    await update.click();
    await update.waitFor({ state: "detached" });
  }

  /** @returns {Promise<Record<string, any>>} the nodes of the flow file, by id */
  async saved() {
    const nodes = JSON.parse(await readFile(join(this.dir, "flows.json"), "utf8"));
    return Object.fromEntries(nodes.map((/** @type {{id: string}} */ node) => [node.id, node]));
  }

  /**
   * Replaces the text of the code editor within an element.
   * @param {string} selector
   * @param {string} text
   */
  async type(selector, text) {
    await this.page.locator(`${selector} .view-lines`).click();
    await this.page.keyboard.press("ControlOrMeta+A");
    await this.page.keyboard.insertText(text);
  }

  /** Presses Deploy, and returns the status of the answer. */
  async deploy() {
    const answer = this.page.waitForResponse((r) => r.url().endsWith("/flows") && r.request().method() === "POST");
    await this.page.locator("#red-ui-header-button-deploy").click();
    return (await answer).status();
  }

  /** @param {string} id an inject or debug node */
  async press(id) {
    await this.node(id).locator(".red-ui-flow-node-button-button").click();
  }

  /** @param {string} name such as core:show-debug-tab */
  async invoke(name) {
    await this.page.evaluate((action) => RED.actions.invoke(action), name);
  }

  /** @param {string | RegExp} text */
  debugLine(text) {
    return this.page.locator(".red-ui-debug-msg", { hasText: text }).first();
  }

  /**
   * Saves NAME.png if SCREENSHOTS names a directory.
   * @param {string} name
   */
  async screenshot(name) {
    if (process.env.SCREENSHOTS) await this.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
  }
}
