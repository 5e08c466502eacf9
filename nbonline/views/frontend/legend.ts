// The words around a plot: its legend, and the values under the pointer.

import { button, count, element, press, short } from "./dom.ts";
import type { Image, Panel, Series, Ticks } from "./frame.ts";
import { type Area, sample } from "./paint.ts";

const TOOLTIP_LINES = 8;

function swatch({ style, colour }: Series): HTMLElement {
  const node = element("i", `nbo-swatch nbo-as-${style}`);
  node.style.color = colour;
  return node;
}

function colourBar({ edges, colours }: Image): HTMLElement {
  const stops = Array.from(edges.subarray(1), (_, i) => {
    const [red, green, blue, alpha] = colours.subarray(4 * i, 4 * i + 4);
    return `rgb(${255 * red} ${255 * green} ${255 * blue} / ${alpha})`;
  });
  const bar = element("i", "nbo-colour-bar");
  bar.style.background = `linear-gradient(to right, ${[stops[0], ...stops]})`;
  return element("span", "", {}, short(edges[0], 3), bar, short(edges.at(-1)!, 3));
}

export class Legend {
  readonly node = element("div", "nbo-legend");
  readonly hidden = new Set<string>();
  #entries = new Map<string, HTMLButtonElement>();
  #signature = "";

  constructor(private changed: () => void) {}

  /** `top` is the plot's greatest y. A bound above it is given as a number instead. */
  show({ series, image, over_time }: Panel, top: number) {
    const named = series.filter(({ label }) => label);
    const scale = image && ["signed", "magnitude"].includes(image.style) ? image : null;
    const looks = named.map(({ label, style, colour }) => [label, style, colour]);
    const signature = JSON.stringify([looks, scale?.edges[0], scale?.edges.at(-1)]);
    // Buttons that were rebuilt at every frame could not be clicked.
    if (signature !== this.#signature) {
      this.#signature = signature;
      this.#entries.clear();
      for (const one of named) if (!this.#entries.has(one.label)) this.#add(one);
      this.node.replaceChildren(...this.#entries.values(), scale ? colourBar(scale) : "");
    }
    for (const { label, scales, y } of named) {
      const entry = this.#entries.get(label)!;
      const above = over_time && !scales && y.at(-1)! > top ? `↑${short(y.at(-1)!, 2)}` : "";
      if (entry.dataset.above !== above) entry.dataset.above = above;
    }
  }

  #add(series: Series) {
    const { label } = series;
    const entry = button(label, () => {
      if (!this.hidden.delete(label)) this.hidden.add(label);
      press(entry, !this.hidden.has(label));
      this.changed();
    }, "Hide or show");
    press(entry, !this.hidden.has(label));
    entry.prepend(swatch(series));
    this.#entries.set(label, entry);
  }
}

function nearest(length: number, distance: (i: number) => number): [number, number] {
  let [best, least] = [-1, Infinity];
  for (let i = 0; i < length; i++) if (distance(i) < least) [best, least] = [i, distance(i)];
  return [best, least];
}

function nameAt(ticks: Ticks, value: number): string | undefined {
  return ticks[nearest(ticks.length, (i) => Math.abs(ticks[i][0] - value))[0]]?.[1];
}

/** The tooltip's lines for the point (left, top) of the plot. */
export function readings(panel: Panel, shown: Series[], area: Area, left: number, top: number) {
  const line = (name: string, value: string, mark: Node | string = "") =>
    element("div", "", {}, mark, element("span", "", {}, name), element("b", "", {}, value));
  const found = shown.flatMap((series) => {
    const { x, y, low, style } = series;
    const across = (i: number) => style === "level" ? area.width - left : area.x(x[i]) - left;
    const away = (i: number) => Math.hypot(across(i), area.y(y[i]) - top);
    const byRow = panel.over_time && style !== "level" && style !== "points";
    const [i, distance] = nearest(y.length, byRow ? (i) => Math.abs(across(i)) : away);
    if (i < 0 || (byRow ? !series.label : distance > 12)) return [];
    const value = style === "stacked" ? y[i] - low![i] : y[i];
    const text = (style === "band" ? `${short(low![i])} to ` : "") + short(value);
    return [{ series, x: x[i], text, away: away(i) || 0 }];
  });
  const closest = found.toSorted((a, b) => a.away - b.away).slice(0, TOOLTIP_LINES);
  const x = closest[0]?.x ?? area.xAt(left);
  const lines = found.filter((one) => closest.includes(one))
    .map(({ series, text }) => line(series.label || panel.ylabel, text, swatch(series)));
  const value = panel.image ? sample(panel.image, area.xAt(left), area.yAt(top)) : NaN;
  if (Number.isFinite(value)) {
    lines.push(line(nameAt(panel.yticks, area.yAt(top)) ?? "value", short(value)));
  }
  const place = Number.isInteger(x) || panel.xlabel === "rows" ? count(x) : short(x);
  return lines.length ? [line(panel.xlabel, place), ...lines] : [];
}
