import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { binary, open } from "./harness.mjs";

/**
 * An inject node wired to a function wired to a debug node.
 * @param {string} func
 */
const chain = (func) => [
  { id: "tab", type: "tab", label: "Flow" },
  { id: "go", type: "inject", z: "tab", props: [{ p: "payload" }], payload: "1", payloadType: "num", repeat: "", x: 150, y: 100, wires: [["code"]] },
  { id: "code", type: "function", z: "tab", func, outputs: 1, x: 320, y: 100, wires: [["show"]] },
  { id: "show", type: "debug", z: "tab", active: true, tosidebar: true, complete: "payload", x: 520, y: 100, wires: [] },
];

for (const theme of /** @type {const} */ (["light", "dark"])) {
  test(`a flow is dragged, wired, deployed and run in the ${theme} theme`, async (t) => {
    const editor = await open(t, { theme });
    const inject = await editor.drop("inject", 480, 200);
    const code = await editor.drop("function", 680, 260);
    const debug = await editor.drop("debug", 880, 200);
    await editor.wire(inject, code);
    await editor.wire(code, debug);
    await editor.edit(code, async () => {
      await editor.type("#node-input-func-editor", 'node.status({fill: "green", shape: "dot", text: "computed"}); msg.payload = {answer: 6 * 7}; return msg;');
      await editor.screenshot(`dialog-${theme}`);
    });
    assert.equal(await editor.deploy(), 200);
    await editor.invoke("core:show-debug-tab");
    await editor.press(inject);
    await editor.debugLine("answer: 42").waitFor();
    await editor.node(code).getByText("computed").waitFor();
    assert.match(await editor.page.title(), /^duckflow/);
    assert.equal(await editor.page.locator("html.nr-theme-dark").count(), theme === "dark" ? 1 : 0);
    assert.match(await readFile(join(editor.dir, "flows.json"), "utf8"), /6 \* 7/);
    await editor.screenshot(`canvas-${theme}`);
  });
}

test("the sidebars show warnings, odd values, context and a flood's losses", async (t) => {
  const editor = await open(t, {
    flows: chain(`
      if (flow.get("seen")) { for (let i = 0; i < 5000; i++) node.send({payload: i}); return; }
      flow.set("seen", "once"); node.warn("<b>careful</b>");
      return [[2n ** 70n, Buffer.from("hi"), new Map([["k", NaN]]), new Error("boom"), new Date(0), [undefined]].map(payload => ({payload}))];`),
  });
  await editor.invoke("core:show-debug-tab");
  await editor.press("go");
  for (const text of ["<b>careful</b>", "1180591620717411303424", "buffer[2]", "map", "boom", "1970", "undefined"]) await editor.debugLine(text).waitFor();
  await editor.screenshot("values");
  await editor.press("go");
  await editor.debugLine(/\d+ debug messages were not shown/).waitFor();
  await editor.invoke("core:show-context-tab");
  await editor.page.locator(".red-ui-sidebar-context-stack button:has(.fa-refresh)").nth(1).click(); // The flow's.
  await editor.page.locator(".red-ui-sidebar-context-stack").getByText('"once"').waitFor();
});

test("a second editor's deploy is a conflict, and the flows stop and start", async (t) => {
  const editor = await open(t, { flows: chain("return msg"), expected: /status of 409/ });
  const { page } = editor;
  await editor.drop("comment", 600, 400);
  await fetch(`${editor.url}flows`, { method: "POST", body: JSON.stringify(chain("return {payload: 'theirs'}")) });
  await page.getByText("The flows on the server have been updated").waitFor();
  assert.equal(await editor.deploy(), 409);
  await page.locator("#red-ui-deploy-dialog-confirm-deploy-merge:not(.disabled)").click();
  assert.equal(await editor.deploy(), 200);

  for (const state of ["stop", "start"]) {
    await page.locator("#red-ui-header-button-deploy-options").click();
    const answer = page.waitForResponse(/flows\/state/);
    await page.locator(`#deploymenu-item-runtime-${state}`).click();
    assert.deepEqual(await (await answer).json(), { state });
  }
  await editor.invoke("core:show-debug-tab");
  await editor.press("go");
  await editor.debugLine("theirs").waitFor();
});

test("an example is imported, and the menus open", async (t) => {
  const editor = await open(t);
  const { page } = editor;
  await editor.invoke("core:show-examples-import-dialog");
  const dialog = page.locator("#red-ui-clipboard-dialog");
  for (const name of ["duckflow", "threshold-alarm", "flow.json"]) await dialog.getByText(name, { exact: true }).click();
  await editor.screenshot("examples");
  await page.locator("#red-ui-clipboard-dialog-ok:not(.ui-state-disabled)").click();
  await page.getByText("Imported:").waitFor();
  await page.keyboard.press("Escape");

  await page.locator("#red-ui-header-button-sidemenu").click();
  await editor.screenshot("menu");
  await page.locator("#menu-item-node-red-version", { hasText: "duckflow" }).click();
  await page.getByText("not affiliated").waitFor();
  await editor.screenshot("about");
  await editor.invoke("core:show-user-settings");
  await page.locator("#node-dialog-ok").hover();
  assert.equal(await page.locator("#user-settings-telemetryEnabled").isVisible(), false);
  await editor.screenshot("settings");
  await page.locator("#node-dialog-ok").click();
  await editor.invoke("core:show-system-info");
  await page.getByText("diagnostics").first().waitFor();
});

test("every node in the palette has a dialog that opens", async (t) => {
  const editor = await open(t);
  const types = await editor.page.locator(".red-ui-palette-node").evaluateAll((nodes) => nodes.map((node) => String(node.getAttribute("data-palette-type"))));
  assert(types.includes("http in"));
  for (const type of types) {
    const id = await editor.drop(type, 700, 300);
    await editor.edit(id, () => editor.screenshot(`node-${type}`));
    await editor.invoke("core:select-all-nodes");
    await editor.invoke("core:delete-selection");
    await editor.node(id).waitFor({ state: "detached" });
  }
});

test("the editor asks for a login, below its own root", async (t) => {
  const password = execFileSync(binary, ["hash-pw"], { input: "quack\n" }).toString().trim();
  const editor = await open(t, {
    flows: chain("return {payload: 'welcome'}"),
    settings: { httpAdminRoot: "/admin", adminAuth: { type: "credentials", users: [{ username: "ann", password, permissions: "*" }] } },
    expected: /status of 40[13].*\/(settings|auth\/token)/,
  });
  const { page } = editor;
  await page.locator("#node-dialog-login-username").fill("ann");
  await page.locator("#node-dialog-login-password").fill("wrong");
  await page.locator("#node-dialog-login-submit").click();
  await page.locator("#node-dialog-login-failed").waitFor();
  await editor.screenshot("login");
  await page.locator("#node-dialog-login-password").fill("quack");
  await page.locator("#node-dialog-login-submit").click();
  await editor.loaded();
  await editor.invoke("core:show-debug-tab");
  await editor.press("go");
  await editor.debugLine("welcome").waitFor();
});

test("a subflow is made and a password kept, through partial deploys, the library and an export", async (t) => {
  const request = { id: "get", type: "http request", z: "tab", method: "GET", url: "", x: 320, y: 300, wires: [[]] };
  const editor = await open(t, { flows: [...chain('context.n = (context.n ?? 0) + 1; return {payload: "call " + context.n}'), request] });
  const { page } = editor;
  const deployOnly = async (what) => {
    await page.locator("#red-ui-header-button-deploy-options").click();
    await page.locator(`#deploymenu-item-${what}`).click();
    await page.keyboard.press("Escape");
    assert.equal(await editor.deploy(), 200);
  };
  await editor.node("code").locator(".red-ui-flow-node").click({ force: true });
  await editor.invoke("core:convert-to-subflow");
  await deployOnly("flow");
  await editor.invoke("core:show-debug-tab");
  await editor.press("go");
  await editor.debugLine("call 1").waitFor();

  await editor.edit("get", async () => {
    await page.check("#node-input-useAuth");
    await page.fill("#node-input-user", "ann");
    await page.fill("#node-input-password", "s3cret");
  });
  await deployOnly("node");
  await editor.press("go");
  await editor.debugLine("call 2").waitFor(); // The subflow was not restarted.
  assert.deepEqual(await (await fetch(`${editor.url}credentials/http-request/get`)).json(), { user: "ann", has_password: true });

  await editor.invoke("core:select-none");
  await editor.invoke("core:show-export-dialog");
  const exported = await page.locator("#red-ui-clipboard-dialog-export-text").inputValue();
  assert.match(exported, /"subflow"/);
  await page.locator("#red-ui-clipboard-dialog").getByText("Local", { exact: true }).first().click();
  const stored = page.waitForResponse((r) => r.url().includes("library/local") && r.request().method() === "POST");
  await page.locator("#red-ui-clipboard-dialog-export").click();
  assert.equal((await stored).status(), 204);
  const files = await Promise.all(["flows.json", "flows_cred.json", "lib/flows/flows.json"].map((name) => readFile(join(editor.dir, name), "utf8")));
  for (const text of [exported, ...files]) assert.doesNotMatch(text, /s3cret/);
});
