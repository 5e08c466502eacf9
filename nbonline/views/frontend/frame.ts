// The panels of core/panel.py, as views/wire.py sends them.

export type Range = [number, number];
export type Ticks = [number, string][];

export interface Series {
  label: string;
  x: Float64Array;
  y: Float64Array;
  low: Float64Array | null;
  style: "line" | "dashed" | "dotted" | "ghost" | "points" | "stacked" | "level" | "band" | "bars";
  colour: string;
  scales: boolean;
  width: number;
}

export interface Image {
  values: Float64Array;
  rows: number;
  columns: number;
  extent: Float64Array;
  style: "signed" | "magnitude" | "contours" | "classes";
  edges: Float64Array;
  /** RGBA from 0 to 1, one colour for each gap between edges. */
  colours: Float64Array;
}

export interface Panel {
  title: string;
  series: Series[];
  xlabel: string;
  ylabel: string;
  image: Image | null;
  texts: { text: string; x: number; y: number | null }[];
  note: string;
  xlog: boolean;
  ylog: boolean;
  over_time: boolean;
  xticks: Ticks;
  yticks: Ticks;
  axes: boolean;
  xlim: Float64Array | null;
  ylim: Float64Array | null;
  equal: boolean;
}

export interface Frame {
  panels?: string;
  numbers?: DataView;
  /** For a chart of a run: the names of the panels on offer, and of those shown. */
  choices?: string[];
  chosen?: string[];
}

export function decode({ panels, numbers }: Frame): Panel[] {
  if (!panels || !numbers) return [];
  // A copy, since the message's own buffer need not be aligned for doubles.
  const { buffer, byteOffset, byteLength } = numbers;
  const all = new Float64Array(buffer.slice(byteOffset, byteOffset + byteLength));
  return JSON.parse(panels, (_, value) => value?.slice_ ? all.subarray(...value.slice_) : value);
}
