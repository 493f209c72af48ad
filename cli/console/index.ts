export { type ConsoleOptions, serveConsole } from "./proxy.ts";
export { consoleRoutes } from "./routes.ts";
