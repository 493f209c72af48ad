import { afterAll, beforeAll, describe, test } from "vitest";
import { RIGHTS } from "../../shared/api/routes.ts";
import { appAt } from "./end-user-app.ts";
import { headersOf, startOpenHost } from "./end-user-hosts.ts";
import { CALLERS, prepareMatrix } from "./end-user-matrix.ts";
import { DOORS, storeWithAddresses } from "./hosts.ts";

describe.each(DOORS)("through the %s door", { timeout: 300_000 }, (door) => {
  // The local host checks no rights.
  const names = Object.keys(CALLERS).filter(
    (name) => door === "gateway" || CALLERS[name].rights.length === RIGHTS.length,
  );
  let bucket: Awaited<ReturnType<typeof storeWithAddresses>>;
  let host: Awaited<ReturnType<typeof startOpenHost>>;
  let tryAs: (name: string) => Promise<void>;

  beforeAll(async () => {
    bucket = await storeWithAddresses();
    host = await startOpenHost(door, { store: bucket.store, app: appAt(1) });
    tryAs = await prepareMatrix(
      {
        send: (caller, { method, path, headers, body }) =>
          host.send(`${method} ${path}`, body, { ...headers, ...headersOf(door, caller) }),
        download: async (url) => (await fetch(url)).text(),
        async redeploy() {
          await host.close();
          host = await startOpenHost(door, { store: bucket.store, app: appAt(2) });
        },
      },
      names,
    );
  }, 300_000);
  afterAll(() => Promise.all([host.close(), bucket.close()]));

  test.each(names)("%s does and sees only what they may, on every route", (name) => tryAs(name));
});
