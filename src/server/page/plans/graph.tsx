import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { FileRow } from "../../../model/results.js";
import { Fold } from "../parts/fold.js";
import { More } from "../parts/more.js";
import { labelOf, StateIcon, toneOf, type State } from "../parts/status.js";
import { counted, oneLine } from "../text.js";
import type { StateOf } from "./file-state.js";
import { dependenciesOf, layOut, NODE_HEIGHT, TEXT_INSET, type Dependency, type Node } from "./graph-layout.js";

const FIRST_EDGES = 60;
const EDGES_SHOWN_AT_ONCE = 4;

function FileNode({ node, state }: { node: Node; state: State }): VNode {
  const { file, name, folder, x, y, width } = node;
  return (
    <>
      <title>{`${oneLine(file.path)}\n${file.operation}, ${labelOf(state).toLowerCase()}`}</title>
      <rect x={x} y={y} width={width} height={NODE_HEIGHT} rx="6" />
      <StateIcon state={state} x={x + 10} y={y + 14} />
      {/* A nested SVG clips text that is wider than was estimated. */}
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

interface Props {
  stateOf: StateOf;
  onPick: (path: string) => void;
}

function Drawing({ dependencies, stateOf, onPick }: Props & { dependencies: Dependency[] }): VNode {
  const [limit, setLimit] = useState(FIRST_EDGES);
  const [hovered, setHovered] = useState<FileRow>();
  const { nodes, edges, width, height } = useMemo(() => layOut(dependencies.slice(0, limit)), [dependencies, limit]);
  return (
    <>
      <div class="graph" tabIndex={0} role="group" aria-label="Dependency graph">
        <svg width={width} height={height} role="img" aria-label={`The order of ${counted(nodes.length, "file")}`}>
          <marker
            id="arrow"
            markerWidth="8"
            markerHeight="8"
            refX="7"
            refY="4"
            orient="auto"
            markerUnits="userSpaceOnUse"
          >
            <path class="arrow" d="M2 1l5 3l-5 3" />
          </marker>
          {edges.map(({ from, to, points }) => (
            <polyline
              class={from === hovered || to === hovered ? "edge lit" : "edge"}
              points={points}
              marker-end="url(#arrow)"
            />
          ))}
          {nodes.map((node) => (
            <g
              key={node.file.path}
              class={`node ${toneOf(stateOf(node.file))}`}
              onClick={() => onPick(node.file.path)}
              onPointerEnter={() => setHovered(node.file)}
              onPointerLeave={() => setHovered(undefined)}
            >
              <FileNode node={node} state={stateOf(node.file)} />
            </g>
          ))}
        </svg>
      </div>
      <More shown={limit} total={dependencies.length} noun="edge" onMore={() => setLimit(limit * 2)} />
    </>
  );
}

/**
 * The files that depend on each other, for mouse users. Keyboard and screen reader users get the same facts from the
 * file list. Only a small graph starts open, so that the diff stays in sight.
 */
export function Graph({ files, ...props }: Props & { files: FileRow[] }): VNode | null {
  const dependencies = useMemo(() => dependenciesOf(files), [files.length]);
  if (dependencies.length === 0) return null;
  const phases = new Set(files.map(({ phase }) => phase)).size;
  const summary = (
    <span>
      Order <span class="muted">{`${counted(files.length, "file")} in ${counted(phases, "phase")}`}</span>
    </span>
  );
  return (
    <Fold class="card" summary={summary} isOpen={dependencies.length <= EDGES_SHOWN_AT_ONCE}>
      <Drawing dependencies={dependencies} {...props} />
    </Fold>
  );
}
