import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { getPages } from "../data/api.js";
import type { BriefBuild } from "../data/shapes.js";
import { POLL_MS, useLive } from "../data/use-live.js";
import { ListPane, type Row } from "../parts/list-pane.js";
import { isAboutBuild, isRunning, stateOfBuild } from "./build-state.js";
import { StartBuild } from "./start-build.js";

function rowOf(build: BriefBuild): Row {
  const { id, specPath, progress, startedAt } = build;
  const note = `${progress.completed}/${progress.total} tasks`;
  return { id, title: specPath, state: stateOfBuild(build), note, at: startedAt };
}

export function BuildList(): VNode {
  const [pages, setPages] = useState(1);
  const list = useLive(`${pages}`, {
    load: () => getPages<BriefBuild>("builds", pages),
    isChangedBy: isAboutBuild,
    pollMs: ({ items }) => items.some(isRunning) && POLL_MS,
  });
  const empty = (
    <>
      <p>No builds yet.</p>
      <p>
        A build turns a task list into one checked commit. Start one above, or with <code>git mfc build tasks.md</code>.
      </p>
    </>
  );
  return (
    <ListPane title="Builds" list={list} rowOf={rowOf} empty={empty} onOlder={() => setPages(pages + 1)}>
      <StartBuild />
    </ListPane>
  );
}
