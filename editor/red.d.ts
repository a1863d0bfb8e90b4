// The parts of the editor's API that our dialogs and plugins use. Add to it as they use more.

declare namespace RED {
  /** A node on the canvas, with the fields P that it saves. */
  type Node<P> = P & { id: string; type: string; z: string; name: string; _: (key: string) => string };

  interface Field<P, V> {
    value: V;
    /** Ours: what the engine takes a missing field for, if not value. */
    absent?: V;
    required?: boolean;
    /** The type of the config node that the field names. */
    type?: string;
    validate?: (this: Node<P>, value: any, options?: object) => boolean | string;
  }

  interface Definition<P> {
    category: string;
    defaults: { [K in keyof P]: Field<P, P[K]> };
    credentials?: Record<string, { type: "text" | "password" }>;
    color?: string;
    icon?: string;
    align?: "left" | "right";
    inputs?: number;
    outputs?: number;
    paletteLabel?: string;
    inputLabels?: string | string[];
    outputLabels?: string | string[];
    label?: string | ((this: Node<P>) => string);
    labelStyle?: string | ((this: Node<P>) => string);
    button?: { onclick: (this: Node<P>) => void; enabled?: (this: Node<P>) => boolean };
    oneditprepare?: (this: Node<P>) => void;
    oneditsave?: (this: Node<P>) => void;
    oneditcancel?: (this: Node<P>) => void;
    oneditdelete?: (this: Node<P>) => void;
    oneditresize?: (this: Node<P>, size: { width: number; height: number }) => void;
  }

  interface CodeEditor {
    getValue(): string;
    setValue(text: string, cursor?: number): void;
    resize(): void;
    focus(): void;
    destroy(): void;
    getSelectedText(): string;
    // These are Monaco's own.
    getModel(): unknown;
    addAction(action: object): void;
    onDidDispose(listener: () => void): void;
    onDidChangeModelContent(listener: () => void): void;
  }

  const nodes: {
    registerType<P>(type: string, definition: Definition<P>): void;
    node(id: string): Node<Record<string, any>> | undefined;
    import: (nodes: unknown, options?: object) => unknown;
    getType(type: string): Definition<Record<string, any>> | undefined;
    group(id: string): Record<string, any> | undefined;
    workspace(id: string): Record<string, any> | undefined;
    subflow(id: string): Record<string, any> | undefined;
    /** Port type 1 is the input. */
    getNodeLinks(id: string, portType: number): { source: Record<string, any> }[];
    eachNode(visit: (node: Node<Record<string, any>>) => void): void;
    eachConfig(visit: (node: Node<Record<string, any>>) => void): void;
  };
  const plugins: { registerPlugin(id: string, plugin: { onadd?: () => void }): void };
  const editor: { edit(node: unknown): void; createEditor(options: { id: string; mode: string; value?: string; [option: string]: unknown }): CodeEditor };
  const sidebar: {
    addTab(tab: { id: string; label: string; name: string; iconClass: string; content: JQuery | Element; [option: string]: unknown }): void;
    show(id: string): void;
  };
  const view: { reveal(id: string): void; select(selection: { nodes: unknown[] }): void };
  const tray: { show(options: object): void; close(): void };
  const utils: { getNodeLabel(node: object, fallback: string): string };
  const actions: { add(name: string, run: () => void): void; invoke(name: string, ...args: unknown[]): void };
  const events: { on(name: string, handler: (...args: any[]) => void): void };
  const comms: { subscribe(topic: string, handler: (topic: string, data: any) => void): void };
  const user: { hasPermission(permission: string): boolean };
  const validators: {
    number(blankAllowed?: boolean): (value: unknown) => boolean | string;
    regex(pattern: RegExp): (value: unknown) => boolean | string;
  };
  const settings: { duckflowVersion: string; get(key: string): any; theme(path: string): any };
  function notify(text: string | JQuery, options?: string | { type?: string; timeout?: number }): void;
}

declare const monaco: any;
declare const uPlot: any;
declare const duckflow: typeof import("./static/workbench/main.js").duckflow;

interface JQuery {
  editableList(options: object): JQuery;
  editableList(action: string, ...args: unknown[]): any;
  typedInput(options: object): JQuery;
  typedInput(action: string, ...args: unknown[]): any;
}
