import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { getPages } from "./data/api.js";
import { connection, lastLive, server } from "./data/feed.js";
import type { BriefBuild } from "./data/shapes.js";
import { useStore } from "./data/store.js";
import { useLive } from "./data/use-live.js";
import { focusDetail } from "./parts/detail.js";
import { linkTo, route, SECTIONS } from "./route.js";
import { oneLine } from "./text.js";

const CONNECTIONS = { connecting: "Connecting…", live: "Live", offline: "Offline, reconnecting…" };

/** How many of the latest builds wait for an answer. */
function useQuestionCount(): number {
  const { data } = useLive("questions", {
    load: () => getPages<BriefBuild>("builds", 1),
    isChangedBy: ({ type }) => type.startsWith("build:"),
    isRunning: () => false,
  });
  return data?.items.filter((build) => build.question !== undefined).length ?? 0;
}

export function TopBar(): VNode {
  const { section, id } = useStore(route);
  const state = useStore(connection);
  const root = oneLine(useStore(server)?.root ?? "");
  const name = root.slice(root.lastIndexOf("/") + 1);
  const questions = useQuestionCount();
  useEffect(() => {
    const place = id ?? SECTIONS[section];
    document.title = (questions > 0 ? `(${questions}) ` : "") + [place, name, "mfc"].filter(Boolean).join(" · ");
  }, [section, id, name, questions]);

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
          </a>
          <a href={linkTo("plans")} aria-current={section === "plans"}>
            Plans
          </a>
          <a href={linkTo("builds")} aria-current={section === "builds"}>
            Builds
            {questions > 0 && (
              <span class="count">
                {questions}
                <span class="unseen"> waiting for an answer</span>
              </span>
            )}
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
