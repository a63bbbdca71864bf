import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FileStat } from "../../../model/results.js";
import { CodeLines, hunkLines, linesOf } from "../parts/code-lines.js";
import { Part } from "../parts/detail.js";
import { Fold } from "../parts/fold.js";
import { More } from "../parts/more.js";
import { Status, type State } from "../parts/status.js";
import { counted, number, oneLine, visible } from "../text.js";
import type { FileEntry } from "./file-entries.js";
import type { StateOf } from "./file-state.js";
import { plannedLines } from "./planned-lines.js";

const FIRST_FILES = 50;
const MOST_EXPANDED = 250;
const FILES_WORTH_A_FILTER = 10;
const NAMED_DEPENDENCIES = 20;

function Counts({ stats }: { stats: FileStat[] }): VNode | null {
  const sum = (key: "added" | "removed"): string => number(stats.reduce((total, stat) => total + (stat[key] ?? 0), 0));
  if (stats.every(({ added }) => added === null)) return null;
  return (
    <span class="counts mono">
      <span class="good">+{sum("added")}</span> <span class="bad">−{sum("removed")}</span>
    </span>
  );
}

function FileBody({ entry: { row, diff, change, movedTo } }: { entry: FileEntry }): VNode {
  const reason = row?.reason;
  const dependencies = [...(row?.dependencies ?? []), ...(row?.imports ?? [])];
  const unnamed = dependencies.length - NAMED_DEPENDENCIES;
  const notes = diff ? diff.notes : [movedTo === undefined ? "No change" : `Moved to ${oneLine(movedTo)}`];
  return (
    <>
      {(reason || dependencies.length > 0) && (
        <p class="about">
          {reason && <span class="text">{visible(reason)}</span>}
          {dependencies.length > 0 && (
            <span>
              after <span class="mono">{dependencies.slice(0, NAMED_DEPENDENCIES).map(oneLine).join(", ")}</span>
              {unnamed > 0 && ` and ${number(unnamed)} more`}
            </span>
          )}
        </p>
      )}
      {change ? (
        <CodeLines source={change} read={plannedLines} />
      ) : (
        <CodeLines
          source={diff ?? movedTo}
          read={() => [...linesOf(notes.join("\n"), "note"), ...hunkLines(diff?.hunks ?? "")]}
        />
      )}
    </>
  );
}

interface ItemProps {
  entry: FileEntry;
  isOpen: boolean;
  /** The list belongs to a record, so each file has an operation and a phase. */
  isOfPlan: boolean;
  state?: State;
  pick?: object;
}

function FileItem({ entry, isOpen, isOfPlan, state, pick }: ItemProps): VNode {
  const { path, row, stat, diff } = entry;
  const from = row?.from ?? diff?.from;
  const item = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const summary = pick && item.current?.querySelector("summary");
    if (!summary) return;
    if (!item.current?.querySelector("details")?.open) summary.click();
    summary.focus();
    setTimeout(() => item.current?.scrollIntoView());
  }, [pick]);
  const summary = (
    <>
      <span class="grow mono path">
        {from !== undefined && <span class="muted">{oneLine(from)} → </span>}
        {oneLine(path)}
      </span>
      {!row && diff?.isDeleted && <span class="mark bad">deleted</span>}
      {stat && <Counts stats={[stat]} />}
      {isOfPlan && (
        <span class="muted">{row ? `${row.operation} · phase ${row.phase}` : "changed by a hook or a check"}</span>
      )}
      {state && <Status state={state} />}
    </>
  );
  return (
    <div class="card file" ref={item}>
      <Fold summary={summary} isOpen={isOpen}>
        <FileBody entry={entry} />
      </Fold>
    </div>
  );
}

interface Props {
  title?: string;
  entries: FileEntry[];
  stateOf?: StateOf;
  /** A file to scroll to. Pass a new object to scroll to the same file again. */
  picked?: { path: string };
  /** Shown beside the heading. */
  note?: ComponentChildren;
  children?: ComponentChildren;
}

export function FileList({ title = "Changes", entries, stateOf, picked, note: more, children }: Props): VNode | null {
  const [limit, setLimit] = useState(FIRST_FILES);
  const [filter, setFilter] = useState("");
  const [areAllOpen, setAllOpen] = useState<boolean>();
  const matches = useMemo(
    () => entries.filter(({ path }) => path.toLowerCase().includes(filter.trim().replace(/^\.\//, "").toLowerCase())),
    [entries, filter],
  );
  if (entries.length === 0) return null;
  const shown = new Set([...matches.slice(0, limit), ...entries.filter(({ path }) => path === picked?.path)]);
  const note = (
    <>
      <span class="muted">{counted(entries.length, "file")}</span>
      <Counts stats={entries.flatMap(({ stat }) => stat ?? [])} />
      {entries.length > 1 && (
        <button
          class="link"
          onClick={() => {
            setAllOpen(!areAllOpen);
            setLimit(Math.max(limit, MOST_EXPANDED));
          }}
        >
          {areAllOpen ? "Collapse all" : "Expand all"}
        </button>
      )}
      {more}
      {entries.length > FILES_WORTH_A_FILTER && (
        <input
          type="search"
          aria-label="Filter by path"
          placeholder="Filter by path"
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      )}
    </>
  );
  return (
    <Part title={title} note={note} class="changes">
      {children}
      {[...shown].map((entry) => (
        <FileItem
          key={`${entry.row?.operation} ${entry.path} ${areAllOpen}`}
          isOpen={areAllOpen ?? entry.startsOpen}
          isOfPlan={stateOf !== undefined}
          entry={entry}
          state={entry.row && stateOf?.(entry.row)}
          pick={entry.path === picked?.path ? picked : undefined}
        />
      ))}
      {matches.length === 0 && <p class="muted">No path contains that text.</p>}
      <More shown={limit} total={matches.length} noun="file" onMore={() => setLimit(limit + FIRST_FILES * 4)} />
    </Part>
  );
}
