// Offers a database's tables and columns in Monaco: in SQL, and in JavaScript's strings and after `row.`.
import { tablesOf } from "./api.js";

/** @typedef {import("./api.js").Table} Table */

const freshFor = 5000;

/** @type {Map<RED.CodeEditor, () => Promise<Table[]>>} */
const editors = new Map();
let registered = false;

/**
 * @param {{id: string, language: string, value: string, [option: string]: unknown}} options
 * @param {() => string} database gives the id of a config node
 */
export function createEditor({ language, ...options }, database) {
  if (!registered) register();
  const editor = RED.editor.createEditor({ mode: `ace/mode/${language}`, minimap: { enabled: false }, quickSuggestions: { other: true, strings: true }, ...options });
  let known = { id: "", at: 0, tables: Promise.resolve(/** @type {Table[]} */ ([])) };
  editors.set(editor, () => {
    const id = database();
    if (id !== known.id || Date.now() - known.at > freshFor) known = { id, at: Date.now(), tables: tablesOf(id).catch(() => []) };
    return known.tables;
  });
  editor.onDidDispose(() => editors.delete(editor));
  return editor;
}

function register() {
  registered = true;
  for (const language of ["sql", "javascript"]) monaco.languages.registerCompletionItemProvider(language, { triggerCharacters: ["."], provideCompletionItems });
  const tag = "/** In a transform node: SQL whose values are never read as SQL. */ declare function sql(text: TemplateStringsArray, ...values: unknown[]): any;";
  monaco.typescript.javascriptDefaults.addExtraLib(tag, "file://types/duckflow/index.d.ts");
}

/**
 * @param {any} model
 * @param {{lineNumber: number, column: number}} position
 */
async function provideCompletionItems(model, position) {
  const load = [...editors].find(([editor]) => editor.getModel() === model)?.[1];
  const { startColumn, endColumn } = model.getWordUntilPosition(position);
  const range = { startLineNumber: position.lineNumber, endLineNumber: position.lineNumber, startColumn, endColumn };
  const before = model.getValue().slice(0, model.getOffsetAt({ ...position, column: startColumn }));
  const inCode = model.getLanguageId() === "javascript" && !endsInString(before);
  if (!load || (inCode && !/\brow\.$/.test(before))) return { suggestions: [] };

  const tables = await load();
  const words = new Set(model.getValue().toLowerCase().match(/[\p{L}\p{N}_]+/gu));
  const named = tables.filter((table) => table.name.toLowerCase().match(/[\p{L}\p{N}_]+/gu)?.every((word) => words.has(word)));
  const qualifier = /([\p{L}\p{N}_]+)\.$/u.exec(before)?.[1].toLowerCase();
  const wantsTable = /\b(from|join|into|update|table)\s+$|procTable\s*=\s*["'`]$/i.test(before);
  const { Field, Struct } = monaco.languages.CompletionItemKind;

  const suggestions = new Map();
  for (const table of wantsTable ? [] : (qualifier && meantBy(qualifier, named, model.getValue())) || (named.length ? named : tables)) {
    for (const { name, sql, type } of table.columns) {
      if (inCode && !/^[\p{L}_$][\p{L}\p{N}_$]*$/u.test(name)) continue;
      suggestions.set(`column ${name}`, { label: name, insertText: inCode ? name : sql, kind: Field, detail: `${type} in ${table.name}`, sortText: `0${name}`, range });
    }
  }
  for (const { name } of tables) {
    const rest = qualifier ? name.toLowerCase().startsWith(`${qualifier}.`) && name.slice(qualifier.length + 1) : name;
    if (rest) suggestions.set(`table ${name}`, { label: rest, insertText: rest, filterText: rest.replaceAll('"', ""), kind: Struct, detail: "table", sortText: `1${name}`, range });
  }
  return { suggestions: [...suggestions.values()] };
}

/** @param {string} code */
function endsInString(code) {
  const rest = code.replace(/\/\/.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`/g, "");
  return /["'`]/.test(rest) && !/\$\{[^}]*$/.test(rest);
}

/**
 * The tables that a word before a dot stands for, by name or as an alias; undefined if none.
 * @param {string} word
 * @param {Table[]} tables
 * @param {string} text
 */
function meantBy(word, tables, text) {
  const plain = text.toLowerCase().replace(/\s+(as\s+)?/g, " ") + " ";
  const meant = tables.filter(({ name }) => name.toLowerCase() === word || [" ", ",", ")", ";"].some((end) => plain.includes(` ${name.toLowerCase()} ${word}${end}`)));
  return meant.length ? meant : undefined;
}
