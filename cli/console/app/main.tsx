import { type JSX, render } from "preact";
import { useErrorBoundary, useState } from "preact/hooks";
import { deployment, type Graphs, useGraphs } from "./api.ts";
import { StartForm } from "./forms/start.tsx";
import { GraphsPage } from "./pages/graphs.tsx";
import { InboxPage } from "./pages/inbox.tsx";
import { RunPage } from "./pages/run.tsx";
import { RunsPage } from "./pages/runs.tsx";
import { go, href, type Route, useRoute } from "./route.ts";
import { SaveBanner } from "./save-banner.tsx";
import { ShortcutList, type Shortcuts, useShortcuts } from "./shortcuts.tsx";
import { Dialog } from "./ui/dialog.tsx";
import { ignoreHeldEnter } from "./ui/enter.ts";
import { Icon, IconButton } from "./ui/icon.tsx";
import { Problem } from "./ui/parts.tsx";
import { Tray } from "./ui/tray.tsx";

const PAGES = { runs: "Runs", inbox: "Inbox", graphs: "Graphs" };
const root = document.documentElement;

function switchTheme(): void {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("milepost-theme", root.dataset.theme);
}

const focus = (selector: string): void => document.querySelector<HTMLElement>(selector)?.focus();

function Page({ route, graphs, onStart }: { route: Route; graphs: Graphs; onStart(): void }): JSX.Element {
  const [error] = useErrorBoundary(reportError);
  const { page, id, query } = route;
  if (error) {
    return (
      <main class="page">
        <h1>The console cannot show this page</h1>
        <Problem error={error} />
      </main>
    );
  }
  if (page === "inbox") return <InboxPage query={query} graphs={graphs} />;
  if (page === "graphs") return <GraphsPage query={query} graphs={graphs} />;
  return id ? <RunPage id={id} query={query} /> : <RunsPage query={query} graphs={graphs} onStart={onStart} />;
}

function Console(): JSX.Element {
  const route = useRoute();
  const graphs = useGraphs();
  const [dialog, setDialog] = useState<"start" | "keys">();
  const [close, start] = [() => setDialog(undefined), () => setDialog("start")];
  const shortcuts: Shortcuts = {
    n: ["Start a run", start],
    r: ["Runs", () => go("runs")],
    i: ["Inbox", () => go("inbox")],
    g: ["Graphs", () => go("graphs")],
    t: ["Go to the timeline", () => focus("#steps")],
    a: ["Go to the first answer form", () => focus(".question form [name]")],
    "/": ["Go to the search box", () => focus("[type=search]")],
    "?": ["This list", () => setDialog("keys")],
  };
  useShortcuts(shortcuts);
  return (
    <>
      <header class="top">
        <a class="brand" href={href("runs")} aria-label="Milepost">
          <img src="/console/icon.svg" alt="" width="24" height="24" />
          <span class="wide">Milepost</span>
        </a>
        <nav aria-label="Sections">
          {Object.entries(PAGES).map(([page, label]) => (
            <a key={page} href={href(page)} aria-current={page === route.page ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <span class="badge target" data-status={deployment ? "waiting" : "local"}>
          {deployment ?? "local"}
        </span>
        <span class="wide">
          <IconButton icon="help" label="Keyboard shortcuts" onClick={() => setDialog("keys")} />
        </span>
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        <button type="button" class="button primary" onClick={start}>
          <Icon name="play" /> New run
        </button>
      </header>
      {!deployment && <SaveBanner />}
      <Page key={`${route.page}/${route.id}`} route={route} graphs={graphs} onStart={start} />
      <Tray />
      {dialog === "start" && (
        <Dialog title="Start a run" onClose={close}>
          <StartForm graphs={graphs} initial={route.query.graph} onStarted={close} />
        </Dialog>
      )}
      {dialog === "keys" && (
        <Dialog title="Keyboard shortcuts" onClose={close}>
          <ShortcutList shortcuts={shortcuts} />
        </Dialog>
      )}
    </>
  );
}

root.dataset.theme = localStorage.getItem("milepost-theme") ?? "";
addEventListener("keydown", ignoreHeldEnter, { capture: true });
document.body.replaceChildren();
render(<Console />, document.body);
