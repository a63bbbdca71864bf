import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { FileRow } from "../../../model/results.js";
import { Part } from "../parts/detail.js";
import { More } from "../parts/more.js";
import { labelOf, StateIcon, Status, toneOf, type State } from "../parts/status.js";
import { counted, number, oneLine } from "../text.js";
import type { StateOf } from "./file-state.js";
import { layOut, NODE_HEIGHT, TEXT_INSET, type Node } from "./graph-layout.js";

const FIRST_SIZE = 12;

function FileNode({ node, state }: { node: Node; state: State }): VNode {
  const { file, name, folder, x, y, width } = node;
  return (
    <>
      <title>{`${oneLine(file.path)}\n${file.operation}, ${labelOf(state).toLowerCase()}`}</title>
      <rect x={x} y={y} width={width} height={NODE_HEIGHT} rx="6" />
      <StateIcon state={state} x={x + 10} y={y + 14} />
      {/* An inner drawing clips what is wider than was reckoned. */}
      <svg x={x + TEXT_INSET} y={y} width={width - TEXT_INSET - 4} height={NODE_HEIGHT}>
        <text y={folder ? 18 : 25} class={file.operation === "delete" ? "name deleted" : "name"}>
          {name}
        </text>
        <text y="33" class="folder">
          {folder}
        </text>
      </svg>
    </>
  );
}

function Tally({ states }: { states: State[] }): VNode {
  const counts = new Map<State, number>();
  for (const state of states) counts.set(state, (counts.get(state) ?? 0) + 1);
  return (
    <span class="tally">
      {[...counts].map(([state, count]) => (
        <span key={state}>
          <Status state={state} /> {number(count)}
        </span>
      ))}
    </span>
  );
}

interface Props {
  files: FileRow[];
  stateOf: StateOf;
  onPick: (path: string) => void;
}

/** The dependency graph, for mouse users. Keyboard and screen reader users get the same facts from the file list. */
export function Graph({ files, stateOf, onPick }: Props): VNode | null {
  const [size, setSize] = useState(FIRST_SIZE);
  const [hovered, setHovered] = useState<string>();
  const states = useMemo(() => files.map(stateOf), [files, stateOf]);
  const { columns, nodes, edges, edgeCount, width, height } = useMemo(
    () => layOut(files, size, (file) => stateOf(file) === "failed"),
    [files, size],
  );
  if (files.length === 0) return null;
  const phaseCount = new Set(files.map(({ phase }) => phase)).size;
  const label = `${counted(files.length, "file")} in ${counted(phaseCount, "phase")}`;
  const more = (): void => setSize(size * 3);
  return (
    <Part title="Order" note={<Tally states={states} />}>
      <div class="card">
        <div class="graph" tabIndex={0} role="group" aria-label="Dependency graph">
          <svg width={width} height={height} role="img" aria-label={label}>
            {columns.map(({ phase, x, shown, total }) => (
              <text class="phase" x={x} y="13">
                Phase {phase}
                {shown < total && ` · ${number(shown)} of ${number(total)}`}
              </text>
            ))}
            {edges.map(({ from, to, path }) => (
              <path class={from === hovered || to === hovered ? "edge lit" : "edge"} d={path} />
            ))}
            {nodes.map((node) => (
              <g
                key={node.file.path}
                class={`node ${toneOf(stateOf(node.file))}`}
                onClick={() => onPick(node.file.path)}
                onPointerEnter={() => setHovered(node.file.path)}
                onPointerLeave={() => setHovered(undefined)}
              >
                <FileNode node={node} state={stateOf(node.file)} />
              </g>
            ))}
          </svg>
        </div>
        <More shown={nodes.length} total={files.length} noun="node" onMore={more} />
        <More shown={edges.length} total={edgeCount} noun="edge" onMore={more} />
      </div>
    </Part>
  );
}
