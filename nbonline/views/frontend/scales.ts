// What range each axis shows. A log axis is a linear one over the logarithms.

import { short } from "./dom.ts";
import type { Panel, Range, Series, Ticks } from "./frame.ts";

export class Scale {
  log = false;
  range: Range = [0, 1];

  forward = (value: number) => (this.log ? Math.log10(value) : value);
  back = (place: number) => (this.log ? 10 ** place : place);

  /** Fit `given`, or else the values that `visit` offers. */
  fit(
    given: Iterable<number> | null,
    margin: number,
    visit: (offer: (value: number) => void) => void,
  ) {
    const ends = Array.from(given ?? [], this.forward);
    if (ends.length && ends.every(Number.isFinite) && ends[0] !== ends[1]) {
      this.range = [ends[0], ends[1]];
      return;
    }
    let [low, high] = [Infinity, -Infinity];
    const least = this.log ? 0 : -1e300;
    const offer = (value: number) => {
      if (!(value > least && value < 1e300)) return;
      if (value < low) low = value;
      if (value > high) high = value;
    };
    for (const end of given ?? []) offer(end);
    visit(offer);
    [low, high] = low > high ? [0, 1] : [this.forward(low), this.forward(high)];
    const flat = high - low <= 1e-12 * Math.abs(high);
    const pad = flat ? Math.max(Math.abs(high) / 10, 0.5) : (high - low) * margin;
    this.range = [low - pad, high + pad];
  }

  /** At most about `room` ticks, as places and their labels. */
  ticks(named: Ticks, room: number): Ticks {
    const [low, high] = this.range.toSorted((a, b) => a - b);
    if (named.length) {
      const places: Ticks = named.map(([at, name]) => [this.forward(at), name.slice(0, 24)]);
      const inside = places.filter(([at]) => at >= low && at <= high);
      return inside.filter((_, i) => i % Math.ceil(inside.length / room) === 0);
    }
    if (this.log && high - low > 1.3) {
      const decades = multiples(low, high, Math.ceil((high - low) / room));
      return decades.map((place) => [place, short(10 ** place)]);
    }
    const [from, to] = [this.back(low), this.back(high)];
    const rough = (to - from) / room;
    const unit = 10 ** Math.floor(Math.log10(rough));
    const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
    const digits = to - from < 0.01 * Math.abs(to) ? 12 : 4;
    return multiples(from, to, step).map((value) => [this.forward(value), short(value, digits)]);
  }
}

function multiples(low: number, high: number, step: number): number[] {
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 50);
  return Array.from({ length }, (_, i) => (first + i) * step);
}

export function barWidth({ x, width }: Series): number {
  const sorted = x.toSorted();
  const gaps = sorted.map((value, i) => value - sorted[i - 1]).filter((gap) => gap > 0);
  return 0.8 * width * (gaps.length ? gaps.reduce((a, b) => Math.min(a, b)) : 1);
}

export interface Zoom {
  x?: Range;
  y?: Range;
}

export function fitScales(x: Scale, y: Scale, panel: Panel, shown: Series[], zoom: Zoom) {
  const scaling = shown.some((s) => s.scales) || panel.image
    ? shown.filter((s) => s.scales)
    : shown;
  const placed = panel.texts.filter((text) => text.y !== null);
  const extent = panel.image?.extent;
  const margin = panel.axes ? 0.05 : 0.1;
  const xlim = zoom.x ?? panel.xlim ?? extent?.slice(0, 2) ?? null;
  x.fit(xlim, panel.over_time && panel.axes ? 0 : margin, (offer) => {
    for (const series of scaling) {
      if (series.style === "bars") {
        const width = barWidth(series);
        series.x.forEach((at) => [at - width, at + width].forEach(offer));
      } else if (series.style !== "level") series.x.forEach(offer);
    }
    placed.forEach((text) => offer(text.x));
  });
  const [from, to] = zoom.x ?? [-Infinity, Infinity];
  y.fit(zoom.y ?? panel.ylim ?? extent?.slice(2) ?? null, margin, (offer) => {
    for (const { x, y, low, style } of scaling) {
      for (let i = 0; i < y.length; i++) {
        // The neighbours count too, as the line to them crosses the window.
        if (style !== "level" && (x[i + 1] < from || x[i - 1] > to)) continue;
        offer(y[i]);
        if (low) offer(low[i]);
      }
    }
    placed.forEach((text) => offer(text.y!));
  });
}
