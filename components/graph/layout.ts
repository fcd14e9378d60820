import { Graph, layout } from '@dagrejs/dagre';
import type { GraphEdge, GraphNode } from '@/domain/questions/graph';

export const NODE_HEIGHT = 42;
export const PADDING = 10;
/** Of the monospace face at 12 px. */
const CHARACTER_WIDTH = 7.2;
const MOST_CHARACTERS = 26;
const LEAST_CHARACTERS = 12;

/** Names tend to differ at their ends, so the middle goes. */
function shorten(text: string): string {
  const characters = [...text];
  const half = MOST_CHARACTERS / 2;
  return characters.length <= MOST_CHARACTERS
    ? text
    : [...characters.slice(0, half - 1), '…', ...characters.slice(-half)].join('');
}

function linesOf({ subject, object, folded, unresolved }: GraphNode) {
  const ref = subject ?? object;
  if (!ref) return { caption: 'Folded', name: `${folded?.label}` };
  const caption = [ref.kind, ref.namespace && `in ${ref.namespace}`, unresolved && '(unknown)']
    .filter(Boolean)
    .join(' ');
  // The caption's smaller, proportional face fits a few more characters.
  return { caption: caption.length > 32 ? `${caption.slice(0, 31)}…` : caption, name: shorten(ref.name) };
}

export interface PlacedNode extends GraphNode {
  caption: string;
  name: string;
  x: number;
  y: number;
  width: number;
}

/** Left to right. `x` and `y` are a node's top left corner. */
export function layOut(nodes: readonly GraphNode[], edges: readonly GraphEdge[]) {
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: 10, ranksep: 36, edgesep: 6, marginx: 12, marginy: 12 });
  const lines = nodes.map(linesOf);
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  for (const [index, { caption, name }] of lines.entries()) {
    const characters = Math.max(LEAST_CHARACTERS, [...name].length, caption.length * 0.82);
    graph.setNode(`n${index}`, { width: Math.ceil(characters * CHARACTER_WIDTH) + 2 * PADDING, height: NODE_HEIGHT });
  }
  const ends = edges.map(({ from, to }) => [`${keys.get(from)}`, `${keys.get(to)}`] as const);
  for (const [from, to] of ends) graph.setEdge(from, to, {});
  layout(graph);

  const box = (key: string) => {
    const { x = 0, y = 0, width } = graph.node(key);
    return { x: x - width / 2, y: y - NODE_HEIGHT / 2, width };
  };
  const curves = ends.map(([from, to]) => {
    const [a, b] = [box(from), box(to)];
    const isForward = a.x < b.x;
    const inner: { x: number; y: number }[] = graph.edge(from, to).points?.slice(2, -2) ?? [];
    const points = [
      { x: isForward ? a.x + a.width : a.x, y: a.y + NODE_HEIGHT / 2 },
      ...inner,
      { x: isForward ? b.x : b.x + b.width, y: b.y + NODE_HEIGHT / 2 },
    ];
    return points
      .map(({ x, y }, index) => {
        const last = points[index - 1];
        return last ? `C${(last.x + x) / 2} ${last.y} ${(last.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
      })
      .join('');
  });
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    nodes: nodes.map((node, index): PlacedNode => ({ ...node, ...(lines[index] as PlacedNode), ...box(`n${index}`) })),
    edges: edges.map((edge, index) => ({ ...edge, curve: `${curves[index]}` })),
  };
}
