// The packages' HTTP and websocket routes. Only duckflow connects, and it has applied the login rules.
const { timingSafeEqual } = require("node:crypto");
const { once } = require("node:events");
const { createServer, STATUS_CODES } = require("node:http");
const { createServer: createListener } = require("node:net");

/** @typedef {import("node:http").IncomingMessage} Request */
/** @typedef {import("node:http").ServerResponse} Response */

// duckflow sets this on a request that may reach admin routes.
const CALLER = "x-duckflow-caller";

class Web {
  /** RED.server. Packages attach to it directly, so it gets only what may reach every route. */
  server = createServer({ keepAliveTimeout: 0 });
  #adminServer = createServer({ keepAliveTimeout: 0 });

  /** @param {import("./pipe.cjs").Pipe} pipe */
  constructor(pipe) {
    this.pipe = pipe;
  }

  /** RED.auth.needsPermission. @param {string} permission */
  needsPermission(permission) {
    /** @param {Request & {user?: object}} request @param {Response} response @param {() => void} next */
    return (request, response, next) => {
      const user = this.pipe.ask("user", request.headers.authorization ?? "", permission);
      if (!user) return void response.writeHead(401, { "www-authenticate": 'Bearer realm="Users"' }).end("Unauthorized");
      request.user = user;
      next();
    };
  }

  /** @param {import("./runtime.cjs").NodeRed} red */
  mount({ express, runtime, settings, log }) {
    const limit = settings.apiMaxLength;
    const [admin, flows] = [express(), express()].map((app) => app.disable("x-powered-by").set("trust proxy", 1));
    if (settings.httpAdminRoot) admin.use(settings.httpAdminRoot, express.json({ limit }), express.urlencoded({ limit, extended: true }), runtime.httpAdmin);
    if (settings.httpNodeRoot) flows.use(settings.httpNodeRoot, runtime.httpNode);
    /** @param {Response} response @returns {(error?: any) => void} */
    const finish = (response) => (error) => {
      const status = error ? error.status || 500 : 404;
      if (status >= 500) log.warn(`an HTTP route failed: ${error.stack ?? error}`);
      if (response.headersSent) response.destroy();
      else response.writeHead(status, error ? {} : { "x-duckflow-unrouted": "1" }).end(STATUS_CODES[status]);
    };
    this.#adminServer.on("request", (request, response) => admin(request, response, finish(response)));
    this.server.on("request", (request, response) => {
      const toFlows = (/** @type {unknown} */ error) => (error ? finish(response)(error) : flows(request, response, finish(response)));
      if (request.headers[CALLER]) admin(request, response, toFlows);
      else toFlows(undefined);
    });
    this.server.address = () => ({ address: settings.uiHost, family: "IPv4", port: settings.uiPort });
    const footprint = () => `${runtime.httpNode._router?.stack.length} ${this.server.listenerCount("upgrade")}`;
    const bare = footprint();
    /** Whether a package has added an endpoint for flows. */
    this.serves = () => footprint() !== bare;
  }

  /** A connection starts with the secret and a letter for its server. @param {string} path @param {string} secret */
  async listen(path, secret) {
    const expected = Buffer.from(secret);
    const listener = createListener({ allowHalfOpen: true }, (socket) => {
      socket.on("error", () => {}).setTimeout(10_000, () => socket.destroy());
      socket.once("data", (/** @type {Buffer} */ greeting) => {
        if (greeting.length !== expected.length + 1 || !timingSafeEqual(greeting.subarray(1), expected)) return void socket.destroy();
        socket.setTimeout(0).removeAllListeners("timeout").write("k");
        (greeting.toString("latin1", 0, 1) === "n" ? this.server : this.#adminServer).emit("connection", socket);
      });
    });
    await once(listener.listen(path), "listening");
  }
}

module.exports = { Web };
