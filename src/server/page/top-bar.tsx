import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { getPages } from "./data/api.js";
import { connection, lastLive, server } from "./data/feed.js";
import type { BriefBuild } from "./data/shapes.js";
import { useStore } from "./data/store.js";
import { useLive } from "./data/use-live.js";
import { focusDetail } from "./parts/detail.js";
import { linkTo, route, SECTIONS } from "./route.js";
import { lastName, oneLine } from "./text.js";

const CONNECTIONS = { connecting: "Connecting…", live: "Live", offline: "Offline, reconnecting…" };

/** How many of the latest builds wait for an answer. */
function useQuestionCount(): number {
  // Wait until the page is connected, so that the server's first process is free for the main view.
  const isDue = useStore(connection) !== "connecting";
  const { data } = useLive(`${isDue}`, {
    load: async () => (isDue ? getPages<BriefBuild>("builds", 1) : undefined),
    isChangedBy: ({ type }) => type.startsWith("build:"),
  });
  return data?.items.filter((build) => build.question !== undefined).length ?? 0;
}

function Count({ value, meaning }: { value: number; meaning: string }): VNode | null {
  if (value === 0) return null;
  return (
    <span class="count">
      {value}
      <span class="unseen"> {meaning}</span>
    </span>
  );
}

export function TopBar({ needingPerson }: { needingPerson: number }): VNode {
  const { section, id } = useStore(route);
  const state = useStore(connection);
  const root = oneLine(useStore(server)?.root ?? "");
  const name = lastName(root);
  const questions = useQuestionCount();
  const waiting = questions + needingPerson;
  useEffect(() => {
    const place = id === undefined ? SECTIONS[section] : oneLine(lastName(id));
    document.title = (waiting > 0 ? `(${waiting}) ` : "") + [place, name, "mfc"].filter(Boolean).join(" · ");
  }, [section, id, name, waiting]);

  return (
    <header>
      <div class="top-bar">
        {id !== undefined && (
          <button class="skip" onClick={focusDetail}>
            Skip the list
          </button>
        )}
        <span class="brand">
          <img src="/icon.svg" alt="" width="20" height="20" /> mfc
        </span>
        <span class="repository" title={root}>
          {name}
        </span>
        <nav aria-label="Sections">
          <a href={linkTo("worktrees")} aria-current={section === "worktrees"}>
            Worktrees
            <Count value={needingPerson} meaning="need you" />
          </a>
          <a href={linkTo("plans")} aria-current={section === "plans"}>
            Landings
          </a>
          <a href={linkTo("builds")} aria-current={section === "builds"}>
            Builds
            <Count value={questions} meaning="waiting for an answer" />
          </a>
        </nav>
        <span class={`connection ${state}`} role="status">
          {CONNECTIONS[state]}
        </span>
      </div>
      {state === "offline" && (
        <p class="notice warn stale" role="alert">
          The server does not answer. This is how things stood at {lastLive.get().toLocaleTimeString()}, and they may
          have changed. If you start <code>git mfc serve</code> again, open the address that it prints.
        </p>
      )}
    </header>
  );
}
